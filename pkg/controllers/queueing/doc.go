// Package queueing holds the controllers of the hub's job queue. Their decisions are in pkg/queueing.
//
// A queued job or pod meets them in this order:
//
//   - queuedjob and queuedpod give it a Workload, and start and stop it as that says;
//   - core gives the Workload quota;
//   - dispatch gives the Workload one member, if it needs one;
//   - provisioning asks that member's autoscaler for nodes, if an admission check calls for it.
//
// queued is what they have in common.
package queueing
