// Package simulate works out what a change would do, for karmadactl plan.
//
// It lays the change over what the hub has, and reconciles the objects that this enqueues, one at a time, until none is
// left. The reconciles are the hub's own, with their writes kept in memory. Only members and Kubernetes' controllers
// are simulated.
package simulate
