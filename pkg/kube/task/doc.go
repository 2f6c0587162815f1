// Package task stops and wakes goroutines.
package task
