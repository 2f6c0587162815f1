// Package workload reads the state of a Workload, and makes the transitions between its states.
package workload
