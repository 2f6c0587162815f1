// Package queuegate decides what the queue lets the federation do with a job or a pod: whether it may be on members at
// all, and on which. A Cache holds the queue's state, and a Snapshot of it is the input of each decision.
package queuegate
