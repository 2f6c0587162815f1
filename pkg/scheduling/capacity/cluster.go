package capacity

import (
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Node is a schedulable node.
type Node struct {
	Name        string
	Labels      map[string]string
	Taints      []corev1.Taint
	Allocatable corev1.ResourceList
}

// Pod is an unfinished pod that has a node.
type Pod struct {
	Node string
	// Requests include its pod slot.
	Requests corev1.ResourceList
	// Workload is the object that it is a replica of, or the zero Key.
	Workload object.Key
}

// Cluster tracks the available capacity of one member. It keeps totals, and nothing for each pod.
type Cluster struct {
	now func() time.Time

	mu sync.Mutex
	inventory
	claims map[object.Key]*claim
	// reserved are the claims that still wait for pods.
	reserved map[object.Key]*claim
	// freed is set by any change that may have made capacity available.
	freed bool
	// changed and peaks are nil except in a Cluster from NewRelay.
	changed chan struct{}
	peaks   map[object.Key]int64
}

type inventory struct {
	// syncedAt is when the inventory was first complete, and firstMiss when a decision first found that it was not.
	syncedAt, firstMiss time.Time
	nodes               map[string]*node
	// used is by node, also for those that take no pods.
	used map[string]amounts
	// replicas counts pods by namespace and workload.
	replicas map[string]map[object.Key]int64
	// quotas are by namespace and name.
	quotas map[string]map[string]quota
	// digest identifies the Inventory that this was decoded from, if any.
	digest string
}

type node struct {
	// Node has only a name, labels and taints.
	*corev1.Node
	allocatable amounts
}

func newCluster(now func() time.Time) *Cluster {
	c := &Cluster{now: now, claims: map[object.Key]*claim{}, reserved: map[object.Key]*claim{}}
	c.Reset()
	return c
}

// MarkSynced says that every node, pod and quota has been reported.
func (c *Cluster) MarkSynced() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	c.syncedAt, c.firstMiss, c.freed = c.now(), time.Time{}, true
}

// Reset drops all that was reported, once the member is no longer watched.
func (c *Cluster) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inventory = inventory{
		nodes: map[string]*node{}, used: map[string]amounts{},
		replicas: map[string]map[object.Key]int64{}, quotas: map[string]map[string]quota{},
	}
}

// SetNode adds or replaces a node.
func (c *Cluster) SetNode(n Node) {
	next := &node{Node: &corev1.Node{}, allocatable: amountsOf(n.Allocatable)}
	next.Name, next.Labels, next.Spec.Taints = n.Name, n.Labels, n.Taints
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	c.nodes[n.Name], c.freed = next, true
}

// RemoveNode removes a node that is gone or no longer schedulable.
func (c *Cluster) RemoveNode(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	delete(c.nodes, name)
}

// ReplacePod subtracts a pod's old state and adds its new one. Either may be nil.
func (c *Cluster) ReplacePod(before, after *Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	if before != nil {
		c.count(before, -1)
		c.freed = true
	}
	if after != nil {
		c.count(after, 1)
		// A Job's pods may be gone again by the next decision.
		if claim := c.reserved[after.Workload]; claim != nil && c.missing(after.Workload, claim) == 0 {
			c.fulfil(after.Workload, claim)
		}
	}
}

func (c *Cluster) count(pod *Pod, delta int64) {
	if c.used[pod.Node] == nil {
		c.used[pod.Node] = amounts{}
	}
	if c.used[pod.Node].add(amountsOf(pod.Requests), delta); c.used[pod.Node][corev1.ResourcePods] == 0 {
		delete(c.used, pod.Node)
	}
	if pod.Workload == (object.Key{}) {
		return
	}
	namespace := pod.Workload.Namespace
	if n := c.replicas[namespace][pod.Workload] + delta; n > 0 {
		put(c.replicas, namespace, pod.Workload, n)
		if c.peaks != nil {
			c.peaks[pod.Workload] = max(c.peaks[pod.Workload], n)
		}
	} else {
		drop(c.replicas, namespace, pod.Workload)
	}
}

// SetQuota adds or replaces a ResourceQuota, which must not be changed afterwards.
func (c *Cluster) SetQuota(q *corev1.ResourceQuota) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	put(c.quotas, q.Namespace, q.Name, quotaOf(q))
	c.freed = true
}

// RemoveQuota removes a ResourceQuota.
func (c *Cluster) RemoveQuota(namespace, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.signal()
	drop(c.quotas, namespace, name)
	c.freed = true
}

func (c *Cluster) takeFreed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sweep()
	freed := c.freed || !c.firstMiss.IsZero() && c.now().Sub(c.firstMiss) < 2*syncTimeout
	c.freed = false
	return freed
}

// free returns what each node has left.
func (c *Cluster) free() []freeNode {
	freeNodes := make([]freeNode, 0, len(c.nodes))
	for name, n := range c.nodes {
		left := maps.Clone(n.allocatable)
		left.add(c.used[name], -1)
		freeNodes = append(freeNodes, freeNode{n.Node, left})
	}
	return freeNodes
}

func put[K comparable, V any](all map[string]map[K]V, namespace string, key K, value V) {
	if all[namespace] == nil {
		all[namespace] = map[K]V{}
	}
	all[namespace][key] = value
}

func drop[K comparable, V any](all map[string]map[K]V, namespace string, key K) {
	if delete(all[namespace], key); len(all[namespace]) == 0 {
		delete(all, namespace)
	}
}
