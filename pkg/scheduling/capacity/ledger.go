package capacity

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

const (
	// reservationTTL ends a reservation whose pods never appear, or cannot be attributed to its workload.
	reservationTTL = 2 * time.Minute
	// syncTimeout is how long decisions wait for a cluster to sync. After that it counts as full, so that one cluster
	// cannot block scheduling.
	syncTimeout = 30 * time.Second
)

// Workload is what a binding asks of each of its clusters. The Ledger keeps its parts, which must not be changed.
type Workload struct {
	Key object.Key
	// Requirements are those of each replica, unless there are Components.
	Requirements *workv1alpha2.ReplicaRequirements
	Components   []workv1alpha2.Component
}

// pods returns the pods of a share, or of all components.
func (w Workload) pods(replicas int32) []batch {
	if len(w.Components) == 0 {
		pods := batch{count: int64(replicas)}
		if w.Requirements != nil {
			pods.needs = &w.Requirements.PodRequirements
		}
		return []batch{pods}
	}
	pods := make([]batch, len(w.Components))
	for i, component := range w.Components {
		pods[i] = batch{needs: component.ReplicaRequirements, count: int64(max(component.Replicas, 0))}
	}
	return pods
}

// Ledger holds every cluster's nodes, and the capacity reserved for replicas that have no pod yet. Calls for one
// workload must not be concurrent. The caller has to make deciding and reserving atomic.
type Ledger struct {
	now func() time.Time
	// base is nil except in a Fork.
	base *Ledger

	mu       sync.RWMutex
	clusters map[string]*Cluster
	// claimed holds the clusters on which each workload has a claim.
	claimed map[object.Key][]*Cluster
}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger {
	return &Ledger{now: time.Now, clusters: map[string]*Cluster{}, claimed: map[object.Key][]*Cluster{}}
}

// Cluster returns one cluster's part of the Ledger.
func (l *Ledger) Cluster(name string) *Cluster {
	l.mu.RLock()
	c := l.clusters[name]
	l.mu.RUnlock()
	if c != nil {
		return c
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.clusters[name] == nil {
		l.clusters[name] = l.initialCluster(name)
	}
	return l.clusters[name]
}

// Reserve reserves capacity for a placement that is about to be stored. It frees none, since the write may fail.
func (l *Ledger) Reserve(w Workload, targets []workv1alpha2.TargetCluster) {
	l.record(w, targets, false)
}

// Commit sets a workload's claims to its stored placement.
func (l *Ledger) Commit(w Workload, targets []workv1alpha2.TargetCluster) {
	l.record(w, targets, true)
}

func (l *Ledger) record(w Workload, targets []workv1alpha2.TargetCluster, stored bool) {
	l.mu.RLock()
	before := l.claimed[w.Key]
	l.mu.RUnlock()

	var after []*Cluster
	for _, target := range targets {
		if target.Replicas > 0 || len(w.Components) > 0 {
			c := l.Cluster(target.Name)
			c.claim(w.Key, w.pods(target.Replicas), stored)
			after = append(after, c)
		}
	}
	for _, c := range before {
		switch {
		case slices.Contains(after, c):
		case stored:
			c.release(w.Key)
		default:
			after = append(after, c)
		}
	}
	if slices.Equal(before, after) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.claimed[w.Key] = after; after == nil {
		delete(l.claimed, w.Key)
	}
}

// Freed reports whether any cluster may have more available capacity than at the previous call.
func (l *Ledger) Freed() bool {
	l.mu.RLock()
	clusters := slices.Collect(maps.Values(l.clusters))
	l.mu.RUnlock()
	freed := false
	for _, c := range clusters {
		freed = c.takeFreed() || freed
	}
	return freed
}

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
