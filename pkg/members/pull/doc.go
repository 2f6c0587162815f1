// Package pull is the member's end of the pull protocol. It sends heartbeats to the hub, keeps a cache of the cluster's
// Works, and runs on that cache the same monitor and agent that the hub runs for a Push cluster.
package pull
