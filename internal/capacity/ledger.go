// Package capacity counts, node by node, how many more replicas each cluster can run.
package capacity

// Ledger holds every cluster's nodes, and the room promised to replicas that have no pod yet.
type Ledger struct{}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger { return &Ledger{} }
