// Package metrics holds the metrics that several of the hub's controllers share.
package metrics
