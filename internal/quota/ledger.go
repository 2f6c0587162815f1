// Package quota keeps namespaces within their FederatedResourceQuotas.
package quota

// Ledger holds what each namespace may use, and does.
type Ledger struct{}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger { return &Ledger{} }
