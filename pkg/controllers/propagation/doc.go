// Package propagation carries each object along the flow: it claims, schedules, binds, renders and reports.
//
// One reconciler, keyed by the object, owns its claim, its binding's spec, its Withdrawal and its Works, so none of
// them can race with another. A second one writes status, later and less often.
//
// This package has the workers and every request to the API server. The rest is below it, each importing only those before it:
//
//   - templates and revisions keep the objects of any kind, and the content of rollouts.
//   - index has what the reconciles of different objects share.
//   - reconcile decides on one object, from a snapshot, in numbered phases.
//   - store has the caches. It takes snapshots, publishes Works and enqueues the objects that a change concerns.
//   - simulate runs a second store in memory, for a plan.
package propagation
