package queuedpod

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

// notes is what the controller carries from one decision to the next. Its zero value is ready.
type notes struct {
	mu sync.Mutex
	// departed are started pods whose deletion has been seen, until a decision has taken that in. The garbage
	// collector may take them off their Workload before then.
	departed map[pods.Key]sets.Set[string]
	// warned are the warnings of the last decision.
	warned map[pods.Key]sets.Set[string]
}

func (n *notes) depart(key pods.Key, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	store(&n.departed, key, sets.New(name).Union(n.departed[key]))
}

// departures returns a set that is never changed.
func (n *notes) departures(key pods.Key) sets.Set[string] {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.departed[key]
}

func (n *notes) forget(key pods.Key, departed sets.Set[string]) {
	n.mu.Lock()
	defer n.mu.Unlock()
	store(&n.departed, key, n.departed[key].Difference(departed))
}

// swapWarnings returns those of the decision before.
func (n *notes) swapWarnings(key pods.Key, warnings sets.Set[string]) sets.Set[string] {
	n.mu.Lock()
	defer n.mu.Unlock()
	before := n.warned[key]
	store(&n.warned, key, warnings)
	return before
}

func store(all *map[pods.Key]sets.Set[string], key pods.Key, set sets.Set[string]) {
	switch {
	case len(set) == 0:
		delete(*all, key)
	case *all == nil:
		*all = map[pods.Key]sets.Set[string]{key: set}
	default:
		(*all)[key] = set
	}
}
