// Package monitor probes one member, writes its Cluster's status, and runs its agent while it is Ready. The hub runs a
// Monitor for each Push cluster, and a pull agent runs the same one inside its member.
package monitor
