// Package capacity tracks the available capacity of each member, node by node, and reserves it for replicas that have
// no pod yet.
package capacity
