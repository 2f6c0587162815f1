// Package aggregate turns the agents' reports into the status of a binding and of its template, and into the inputs of
// failover, rollouts and autoscaling.
package aggregate
