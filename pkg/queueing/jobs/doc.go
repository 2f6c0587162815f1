// Package jobs decides how the queue suspends, starts and finishes a job of any kind that is registered with a Queue.
// It works on unstructured objects, so that a job keeps the fields that the hub does not know, and gains no empty ones.
package jobs
