// Package metric declares a metric and registers it for /metrics in one call.
package metric
