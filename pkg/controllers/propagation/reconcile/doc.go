// Package reconcile decides what becomes of one object: its claim, its binding, its Withdrawal and its Works.
//
// It holds no API client, no queue and no clock. [Run] takes a [Snapshot] and hands each write, as a value, to a [Hub].
// The controller's Hub sends it to the API server; why, plan and the tests use [DryRun]. Writes are handed over one at
// a time, since later phases need what the API server assigns, such as a binding's UID and generation.
//
// Each file is named for its phase. Those that begin with bind are the parts of the one write of the binding, and
// queue.go has what the job queue adds to several phases.
package reconcile
