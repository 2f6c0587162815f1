// Package app is the command-line client of a hub.
package app
