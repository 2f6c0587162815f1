package capacity

import (
	"maps"
	"slices"
)

// Fork returns a Ledger in which to try placements. It copies each cluster from l when that is first asked for, and
// never changes l. It gives back a workload's room only after that workload has been settled in it once.
func (l *Ledger) Fork() *Ledger {
	fork := NewLedger()
	fork.now, fork.base = l.now, l
	return fork
}

// first returns what the Ledger starts from for a cluster.
func (l *Ledger) first(name string) *Cluster {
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

func (c *Cluster) copyTo(twin *Cluster) {
	c.mu.Lock()
	defer c.mu.Unlock()
	twin.inventory = c.inventory
	twin.nodes, twin.used, twin.replicas, twin.quotas = maps.Clone(c.nodes), cloneEach(c.used), cloneEach(c.replicas), cloneEach(c.quotas)
	for key, original := range c.claims {
		copied := *original
		copied.pods = slices.Clone(original.pods)
		if twin.claims[key] = &copied; c.reserved[key] != nil {
			twin.reserved[key] = &copied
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
