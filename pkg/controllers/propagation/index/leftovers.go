package index

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

// Leftover is a copy that an agent has found with no Work, and that the hub remembers letting go of.
type Leftover struct {
	leftover.Copy

	Outcome    leftover.Outcome
	ClusterUID types.UID

	// schedulable is set once a check has found its cluster so, and due once a reconcile may decide on it.
	schedulable, due bool
}

// Leftovers holds such copies until a reconcile has decided on them. Its zero value is empty.
type Leftovers struct {
	mu    sync.Mutex
	found map[object.Key]map[string]*Leftover
}

// Add records a copy on a cluster.
func (l *Leftovers) Add(cluster string, found Leftover) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := found.Key()
	if l.found == nil {
		l.found = map[object.Key]map[string]*Leftover{}
	}
	if l.found[key] == nil {
		l.found[key] = map[string]*Leftover{}
	}
	l.found[key][cluster] = &found
}

// Check returns the objects with a copy that has become due. A member that has just joined first has to be given all
// that it should have, dependencies included, so that what is wanted there is adopted in place. So a copy waits until
// two checks have found its cluster schedulable, and the queue is idle.
func (l *Leftovers) Check(clusters *Clusters, idle bool) (keys []object.Key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, copies := range l.found {
		for name, found := range copies {
			switch cluster := clusters.ByName[name]; {
			case cluster == nil || cluster.UID != found.ClusterUID:
				l.remove(key, name)
			case found.due:
			case schedulable(cluster) && found.schedulable && idle:
				found.due, keys = true, append(keys, key)
			default:
				found.schedulable = schedulable(cluster)
			}
		}
	}
	return keys
}

// schedulable reports whether a cluster's health keeps nothing from it.
func schedulable(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.IsReady() && !slices.ContainsFunc(cluster.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable
	})
}

// Due returns the copies of an object that a reconcile may decide on, by cluster.
func (l *Leftovers) Due(key object.Key) map[string]Leftover {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.found[key]) == 0 {
		return nil
	}
	due := map[string]Leftover{}
	for cluster, found := range l.found[key] {
		if found.due {
			due[cluster] = *found
		}
	}
	return due
}

// Remove forgets a copy that has been decided on.
func (l *Leftovers) Remove(key object.Key, cluster string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(key, cluster)
}

func (l *Leftovers) remove(key object.Key, cluster string) {
	if delete(l.found[key], cluster); len(l.found[key]) == 0 {
		delete(l.found, key)
	}
}
