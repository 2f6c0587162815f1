// Package dispatch connects the queue to the federation.
//
// Its controller assigns one member to each Workload that needs one: a pod group, or a Workload that has nodes
// provisioned. It records the member in the Workload's status, and the propagation controller then places the
// Workload's owners there. It also tells the job and pod controllers when members have stopped running something.
//
// The propagation controller reads a State, and this controller asks it questions through Fleet.
package dispatch
