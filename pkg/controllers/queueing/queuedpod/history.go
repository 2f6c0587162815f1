package queuedpod

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
)

// history is what the controller remembers from one reconcile to the next. Its zero value is ready.
type history struct {
	mu sync.Mutex
	// deleted are started pods whose deletion has been seen, until a decision has taken that in. The garbage
	// collector may take them off their Workload before then.
	deleted map[pods.Key]sets.Set[string]
}

func (n *history) recordDeletion(key pods.Key, name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.deleted == nil {
		n.deleted = map[pods.Key]sets.Set[string]{}
	}
	n.deleted[key] = sets.New(name).Union(n.deleted[key])
}

// deletions returns a set that is never changed.
func (n *history) deletions(key pods.Key) sets.Set[string] {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.deleted[key]
}

func (n *history) forget(key pods.Key, deleted sets.Set[string]) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if left := n.deleted[key].Difference(deleted); len(left) > 0 {
		n.deleted[key] = left
	} else {
		delete(n.deleted, key)
	}
}
