// Package queuedjob suspends a job that names a queue when it is created, and keeps later edits from undoing what the
// queue has written in it.
package queuedjob
