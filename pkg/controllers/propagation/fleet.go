package propagation

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// fleet is the clusters at one moment. It never changes, so that a pass decides everything from the same view.
type fleet struct {
	byName withdrawal.Clusters
	list   []*clusterv1alpha1.Cluster
}

// with returns the fleet after an event. Its list stays in order, since placement sorts it for every object.
func (f *fleet) with(cluster *clusterv1alpha1.Cluster, deleted bool) *fleet {
	next := &fleet{byName: make(withdrawal.Clusters, len(f.byName)+1), list: slices.Clone(f.list)}
	maps.Copy(next.byName, f.byName)
	at, found := slices.BinarySearchFunc(f.list, cluster.Name, func(c *clusterv1alpha1.Cluster, name string) int { return strings.Compare(c.Name, name) })
	if found {
		delete(next.byName, cluster.Name)
		next.list = slices.Delete(next.list, at, at+1)
	}
	if !deleted {
		next.byName[cluster.Name], next.list = cluster, slices.Insert(next.list, at, cluster)
	}
	return next
}

func (c *Controller) clusterChanged(obj metav1.Object, deleted bool) {
	cluster, previous := obj.(*clusterv1alpha1.Cluster), c.fleet.Load()
	before, next := previous.byName[cluster.Name], previous.with(cluster, deleted)
	c.fleet.Store(next)

	const preserve = flotillav1alpha1.PreserveAnnotation
	switch {
	case !c.working.Load():
	case deleted || before == nil || (before.DeletionTimestamp == nil) != (cluster.DeletionTimestamp == nil),
		(failover.Outage(previous.list) == nil) != (failover.Outage(next.list) == nil):
		// Every binding has a verdict on every cluster, and an outage pauses every eviction.
		c.specQueue.AddWithOpts(backlog, append(c.placed(), c.withdrawals.Keys()...)...)
	case placement.ClusterChanged(before, cluster) || before.Annotations[preserve] != cluster.Annotations[preserve]:
		c.specQueue.AddWithOpts(backlog, c.concerned(before, cluster)...)
	}
}

// concerned returns the objects that an edit of a cluster can matter to.
func (c *Controller) concerned(before, after *clusterv1alpha1.Cluster) []object.Key {
	// A running pass may be about to store another placement, decided from the fleet as it was.
	c.mu.RLock()
	running := slices.Collect(maps.Keys(c.passes))
	c.mu.RUnlock()
	works := c.Works.Cluster(after.Name)
	return append(running, slices.DeleteFunc(append(c.placed(), c.withdrawals.Keys()...), func(key object.Key) bool {
		b := c.bindings.Get(key)
		// A rollout may wait for one of its stages to select any Cluster.
		return b != nil && works.Get(key) == nil && b.Spec.Placement != nil && !rollout.Running(b.Spec.Rollout) &&
			placement.IgnoresClusterChange(b.Spec.Placement, before, after)
	})...)
}

// Drained reports whether a cluster that is being deleted has confirmed every removal, and can get no new copy.
func (c *Controller) Drained(cluster *clusterv1alpha1.Cluster) bool {
	c.mu.RLock()
	views := append(slices.Collect(maps.Values(c.passes)), c.fleet.Load())
	c.mu.RUnlock()
	if !c.Works.IsOpen() || slices.ContainsFunc(views, func(view *fleet) bool {
		seen := view.byName[cluster.Name]
		return seen != nil && seen.DeletionTimestamp == nil
	}) {
		return false
	}
	works := c.Works.Cluster(cluster.Name)
	for _, key := range works.Keys() {
		// A retained copy has yet to be released, and listed on the Cluster.
		if work := works.Get(key); work != nil && (!confirmed(work) || work.Status.Retained != "") {
			return false
		}
	}
	return true
}
