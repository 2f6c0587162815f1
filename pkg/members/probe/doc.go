// Package probe connects to a member cluster and observes its health, APIs and resources.
package probe
