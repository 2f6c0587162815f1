// Package admission defaults and validates the federation's kinds inside the hub's API server.
package admission
