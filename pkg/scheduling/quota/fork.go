package quota

import (
	"maps"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Fork returns a Ledger that decides on one namespace as this one does now, and enqueues nothing.
func (l *Ledger) Fork(namespace string) *Ledger {
	fork := NewLedger()
	fork.enqueue = func(...object.Key) {}
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.accounts[namespace]; a != nil {
		fork.edit(namespace, func(own *account) {
			own.limits, own.charges, own.stored, own.claimed = maps.Clone(a.limits), maps.Clone(a.charges), a.stored, a.claimed
		})
	}
	return fork
}
