package override

import (
	"fmt"
	"maps"
	"sync"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// A policy is stored once, but what it adds is held in memory for every copy that it makes different.
const (
	// FreeBytes of each such copy are not counted: its Work takes as much by itself.
	FreeBytes = 16 << 10
	// A namespace has maxMemory, and memoryPerCluster more for each cluster of the fleet.
	maxMemory        = 32 << 20
	memoryPerCluster = 256 << 10
)

// OverMemoryLimit is the reason for a copy that a Ledger rejects.
var OverMemoryLimit = fmt.Sprintf("the namespace's overrides may add at most %d MiB to all of its copies, and %d KiB more for each cluster",
	maxMemory>>20, memoryPerCluster>>10)

// Ledger holds what each namespace's own overrides add to its copies. It is safe for concurrent use.
type Ledger struct {
	mu       sync.Mutex
	accounts map[string]*account
}

type account struct {
	total int
	used  map[object.Key]int
	// rejected holds, for each object that was rejected, the total at which it would fit.
	rejected map[object.Key]int
}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger { return &Ledger{accounts: map[string]*account{}} }

// Fork returns a Ledger that starts as this one is now.
func (l *Ledger) Fork() *Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	fork := NewLedger()
	for namespace, a := range l.accounts {
		fork.accounts[namespace] = &account{a.total, maps.Clone(a.used), map[object.Key]int{}}
	}
	return fork
}

// Take raises an object's part to so many bytes, if its namespace has them in a fleet of that size.
func (l *Ledger) Take(key object.Key, bytes, clusters int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[key.Namespace]
	if a == nil {
		a = &account{used: map[object.Key]int{}, rejected: map[object.Key]int{}}
		l.accounts[key.Namespace] = a
	}
	more := bytes - a.used[key]
	if more <= 0 {
		return true
	}
	if excess := a.total + more - maxMemory - clusters*memoryPerCluster; excess > 0 {
		// It fits once the total is down to this.
		a.rejected[key] = max(a.rejected[key], a.total-excess)
		return false
	}
	a.used[key], a.total = bytes, a.total+more
	return true
}

// Settle lowers an object's part to what its Works now hold, and returns the objects that were rejected and may now fit.
// rejected is whether the object itself still is.
func (l *Ledger) Settle(key object.Key, bytes int, rejected bool) (retry []object.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[key.Namespace]
	if a == nil {
		return nil
	}
	freed := a.used[key] - bytes
	if a.used[key], a.total = bytes, a.total-freed; bytes == 0 {
		delete(a.used, key)
	}
	if !rejected {
		delete(a.rejected, key)
	}
	if freed > 0 {
		maps.DeleteFunc(a.rejected, func(waiting object.Key, fitsAt int) bool {
			if a.total <= fitsAt {
				retry = append(retry, waiting)
			}
			return a.total <= fitsAt
		})
	}
	if len(a.used)+len(a.rejected) == 0 {
		delete(l.accounts, key.Namespace)
	}
	return retry
}
