package capacity

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// AvailableReplicas returns how many replicas of a workload the cluster can run in total: those that it runs, plus
// those that fit alongside every other pod and reservation. For components it counts whole sets.
func (c *Cluster) AvailableReplicas(w Workload) (replicas int64, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncedAt.IsZero() {
		return 0, c.syncOverdue()
	}
	c.sweep()
	nodes, quotas := c.free(), c.quotaBudgets(w.Key.Namespace)
	c.subtractReservations(w.Key, nodes, quotas)

	running := c.running(w.Key)
	if claim := c.claims[w.Key]; claim != nil && !interpreter.Lookup(w.Key.GroupKind()).OwnsPods {
		running = max(running, claim.observed)
	}
	pods := w.pods(1)
	if len(w.Components) == 0 {
		shape := pods[0].compiled().shape
		return running + min(shape.fits(nodes), shape.allowed(quotas)), true
	}
	if running >= countOf(pods) {
		return max(fittingSets(pods, nodes, quotas), 1), true
	}
	return fittingSets(pods, nodes, quotas), true
}

// HasNode reports whether a node that takes pods has all of these labels.
func (c *Cluster) HasNode(wanted map[string]string) (found, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.syncedAt.IsZero() {
		return false, c.syncOverdue()
	}
	selector := labels.SelectorFromValidatedSet(wanted)
	for _, n := range c.nodes {
		if selector.Matches(labels.Set(n.Labels)) {
			return true, true
		}
	}
	return false, true
}

// syncOverdue reports whether decisions have waited long enough for a cluster that is not synced.
func (c *Cluster) syncOverdue() bool {
	if c.firstMiss.IsZero() {
		c.firstMiss = c.now()
	}
	return c.now().Sub(c.firstMiss) >= syncTimeout
}

// subtractReservations takes the reservations of all other workloads out of the nodes and of the quotas that they share.
func (c *Cluster) subtractReservations(own object.Key, nodes []freeNode, quotas []quotaBudget) {
	var reserved []batch
	alike := map[string]int{}
	for key, claim := range c.reserved {
		if key == own {
			continue
		}
		for _, pods := range c.pendingPods(key, claim) {
			if key.Namespace == own.Namespace {
				pods.shape.charge(quotas, pods.count)
			}
			// A burst of placements has few shapes, and each shape costs a walk over the nodes.
			if at, seen := alike[pods.shape.id]; seen {
				reserved[at].count += pods.count
			} else {
				alike[pods.shape.id], reserved = len(reserved), append(reserved, pods)
			}
		}
	}
	hardestFirst(reserved, nodes)
	for _, pods := range reserved {
		pods.shape.occupy(nodes, pods.count)
	}
}

// fittingSets returns 0 unless one whole set of components fits, and otherwise an upper limit on how many do.
func fittingSets(components []batch, nodes []freeNode, quotas []quotaBudget) int64 {
	most := int64(math.MaxInt32)
	for i := range components {
		if pods := components[i].compiled(); pods.count > 0 {
			most = min(most, min(pods.shape.fits(nodes), pods.shape.allowed(quotas))/pods.count)
		}
	}
	hardestFirst(components, nodes)
	for _, pods := range components {
		if pods.shape.allowed(quotas) < pods.count || pods.shape.occupy(nodes, pods.count) > 0 {
			return 0
		}
		pods.shape.charge(quotas, pods.count)
	}
	return most
}

// hardestFirst orders pods so that those with the least choice of nodes get the first pick.
func hardestFirst(batches []batch, nodes []freeNode) {
	fits := make(map[*shape]int64, len(batches))
	for _, pods := range batches {
		fits[pods.shape] = pods.shape.fits(nodes)
	}
	slices.SortFunc(batches, func(a, b batch) int {
		return cmp.Or(cmp.Compare(fits[a.shape], fits[b.shape]), cmp.Compare(a.shape.id, b.shape.id))
	})
}

// CountNodes returns how many nodes allow a pod with this claim, which may be nil. It is 0 until the cluster is synced.
func (c *Cluster) CountNodes(claim *workv1alpha2.NodeClaim) (count int64) {
	pod, slot := shapeOf(workv1alpha2.PodRequirements{NodeClaim: claim}), amounts{corev1.ResourcePods: 1}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		count += pod.fitsOn(freeNode{node: n.Node, left: slot})
	}
	return count
}
