// Package task runs a goroutine that its owner can stop and wait for.
package task
