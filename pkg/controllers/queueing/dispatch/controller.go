package dispatch

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// Fleet is what dispatch needs of the propagation controller. Only Started and the Enqueue and Watch methods are
// called before it has started.
type Fleet interface {
	// Started is closed once the Fleet's caches are filled.
	Started() <-chan struct{}
	Clusters() []*clusterv1alpha1.Cluster
	// Owner describes a job or pod of a Workload that has this member, or none.
	Owner(key object.Key, member string) queuegate.OwnerStatus
	// Presence is that of queueing.Fleet. It may be called at any time.
	Presence(key object.Key, template metav1.Object) queueing.Presence

	// Enqueue asks for a reconcile of templates. EnqueueOwners leaves out those that no policy can select.
	Enqueue(keys ...object.Key)
	EnqueueOwners(urgent bool, keys ...object.Key)
	// WatchKinds starts the watches of these kinds of template.
	WatchKinds(kinds ...schema.GroupVersionKind)

	// Decide calls decide with the available capacity for needs and the peers of lead, while no other decision that
	// depends on either is being made.
	Decide(needs capacity.Workload, lead *binding.Binding, decide func(available func(cluster string) (int64, bool), peers placement.Peers))
	// RequestEviction reports whether the rate limit lets key begin an eviction. If not, State.EvictionGranted tells when.
	RequestEviction(key object.Key) bool
	// ReleaseEviction gives up a place or a turn that RequestEviction gave.
	ReleaseEviction(key object.Key)
}

// Controller assigns members to Workloads, and implements queueing.Fleet.
type Controller struct {
	State *State
	Fleet Fleet
	// Rendered is closed once every object has its Works. Until then every Presence is Running.
	Rendered  <-chan struct{}
	Client    client.Client
	Informers cache.Cache
	Capacity  *capacity.Ledger
	Recorder  *events.Recorder
}

// Start runs until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	synced, err := assumecache.Subscribe(ctx, c.Informers, assumecache.On(c.workloadChanged), assumecache.On(c.flavorChanged))
	if err != nil || !toolscache.WaitFor(ctx, "", synced...) {
		return cmp.Or(err, ctx.Err())
	}
	close(c.State.synced)
	go func() {
		select {
		case <-c.Rendered:
			c.State.PresenceChanged()
		case <-ctx.Done():
		}
	}()
	select {
	case <-c.Fleet.Started():
	case <-ctx.Done():
		return nil
	}
	// Groups that have a member get their capacity back before any other looks for some.
	for _, key := range c.State.WorkloadKeys() {
		c.settleCapacity(key)
	}
	options := queued.Options[object.Key](c.State.queue, workers)
	options.Reconciler = c
	loop, err := controller.NewTypedUnmanaged("dispatch", options)
	if err != nil {
		return err
	}
	return loop.Start(ctx)
}

func (c *Controller) workloadChanged(w *kueue.Workload, deleted bool) {
	c.store(w, deleted)
	if requests, changed := c.State.UpdateRoute(w, deleted); changed {
		c.Fleet.WatchKinds(c.State.KindsInUse()...)
		c.Fleet.Enqueue(requests...)
	}
}

// store takes a Workload from the watch or from a write.
func (c *Controller) store(w *kueue.Workload, deleted bool) {
	owners, dispatch := c.State.UpdateWorkload(w, deleted)
	c.Fleet.EnqueueOwners(true, owners...)
	if dispatch {
		c.State.enqueue(queuegate.WorkloadKey(w), batchDelay)
	}
}

func (c *Controller) flavorChanged(flavor *kueue.ResourceFlavor, deleted bool) {
	c.Fleet.EnqueueOwners(false, c.State.UpdateFlavor(flavor, deleted)...)
}

// Reconcile implements reconcile.TypedReconciler.
func (c *Controller) Reconcile(ctx context.Context, key object.Key) (reconcile.Result, error) {
	start, result := time.Now(), "success"
	defer func() { metrics.ObserveReconcile("members", result, start) }()
	defer c.settleCapacity(key)
	err := c.assignMember(ctx, key)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), ctx.Err() != nil:
		// The event of the write that won is on its way, and enqueues the Workload again.
		result, err = "conflict", nil
	case err != nil:
		result = "error"
	}
	return reconcile.Result{}, err
}

// Presence implements queueing.Fleet.
func (c *Controller) Presence(key object.Key, template metav1.Object) queueing.Presence {
	c.State.presenceMu.Lock()
	defer c.State.presenceMu.Unlock()
	presence := c.Fleet.Presence(key, template)
	if presence == queueing.Running {
		c.State.awaited.Insert(key)
	}
	return presence
}

// OnPresence implements queueing.Fleet.
func (c *Controller) OnPresence(changed func(object.Key)) {
	c.State.listeners = append(c.State.listeners, changed)
}
