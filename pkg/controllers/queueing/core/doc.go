// Package core gives quota to Workloads, and keeps the status of queues.
//
// Watches feed the scheduler's state, one loop decides, and workers write. Writes are what limits the rate of
// admission, so all that only informs (why a Workload waits, the counts of a queue, Events) is throttled under load.
package core
