package propagation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// Queue is the hub's job queue as propagation sees it. dispatch.State implements it.
type Queue interface {
	store.Queue
	// Synced is closed once the store.Queue can be relied on.
	Synced() <-chan struct{}
	// PresenceChanged is called when Presence may have changed without a reconcile: for these keys, or else for any.
	PresenceChanged(keys ...object.Key)
	// EvictionGranted enqueues a key whose turn to be evicted has come, and reports true, if it is a Workload's.
	EvictionGranted(key object.Key) bool
}

// Started implements dispatch.Fleet.
func (c *Controller) Started() <-chan struct{} { return c.started }

// Clusters implements dispatch.Fleet.
func (c *Controller) Clusters() []*clusterv1alpha1.Cluster { return c.store.Clusters().List }

// Enqueue implements dispatch.Fleet.
func (c *Controller) Enqueue(keys ...object.Key) { c.store.Enqueue.Now(keys...) }

// EnqueueOwners implements dispatch.Fleet.
func (c *Controller) EnqueueOwners(urgent bool, keys ...object.Key) {
	c.store.EnqueueOwners(urgent, keys...)
}

// WatchKinds implements dispatch.Fleet.
func (c *Controller) WatchKinds(kinds ...schema.GroupVersionKind) {
	for _, kind := range kinds {
		c.templates.Want(kind)
	}
}

// Decide implements dispatch.Fleet.
func (c *Controller) Decide(needs capacity.Workload, lead *binding.Binding, decide func(func(string) (int64, bool), placement.Peers)) {
	scheduler := c.store.Scheduler
	scheduler.Lock()
	defer scheduler.Unlock()
	decide(scheduler.AvailableReplicas(needs), scheduler.Groups.Peers(binding.Key(lead), lead.Spec.WorkloadAffinityGroups))
}

// RequestEviction implements dispatch.Fleet.
func (c *Controller) RequestEviction(key object.Key) bool { return c.store.Evictions.Acquire(key) }

// ReleaseEviction implements dispatch.Fleet.
func (c *Controller) ReleaseEviction(key object.Key) { c.store.Evictions.Forget(key) }

// Owner implements dispatch.Fleet.
func (c *Controller) Owner(key object.Key, member string) queuegate.OwnerStatus {
	return reconcile.Owner(c.store.Snapshot(key), &c.store.Ledgers, member)
}

// Presence implements dispatch.Fleet.
func (c *Controller) Presence(key object.Key, asked metav1.Object) queueing.Presence {
	return c.store.Presence(key, asked)
}
