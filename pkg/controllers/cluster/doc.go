// Package cluster manages each Cluster from its joining to its removal: its execution namespace, its taints and its
// finalizer. It runs a monitor for each Push cluster, and checks the heartbeats of each Pull cluster's agent.
package cluster
