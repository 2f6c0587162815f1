package capacity

import (
	"maps"
	"slices"
)

// Fork returns a Ledger in which to simulate placements. It copies each cluster from l on first use, and never changes
// l. It frees a workload's capacity only after that workload has been committed in the fork once.
func (l *Ledger) Fork() *Ledger {
	fork := NewLedger()
	fork.now, fork.base = l.now, l
	return fork
}

// initialCluster returns an empty Cluster or, in a fork, a copy of the base's.
func (l *Ledger) initialCluster(name string) *Cluster {
	c := newCluster(l.now)
	if l.base == nil {
		return c
	}
	l.base.mu.RLock()
	original := l.base.clusters[name]
	l.base.mu.RUnlock()
	if original != nil {
		original.copyTo(c)
	}
	return c
}

func (c *Cluster) copyTo(dst *Cluster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	dst.inventory = c.inventory
	dst.nodes, dst.used, dst.replicas, dst.quotas = maps.Clone(c.nodes), cloneEach(c.used), cloneEach(c.replicas), cloneEach(c.quotas)
	for key, original := range c.claims {
		copied := *original
		copied.pods = slices.Clone(original.pods)
		if dst.claims[key] = &copied; c.reserved[key] != nil {
			dst.reserved[key] = &copied
		}
	}
}

func cloneEach[M ~map[K]V, K comparable, V any](all map[string]M) map[string]M {
	cloned := make(map[string]M, len(all))
	for name, part := range all {
		cloned[name] = maps.Clone(part)
	}
	return cloned
}
