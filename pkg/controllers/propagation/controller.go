// Package propagation carries each object along the flow: it claims, schedules, binds, renders and reports.
//
// One reconciler, keyed by the object, owns its claim, its binding's spec, its Withdrawal and its Works, so none of
// them can race with another. A second one writes status, later and less often.
package propagation

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	// Workers mostly wait for etcd, so several share each fsync. One namespace gets all but one.
	workers = 9
	// A kind that cannot be listed in this time is held, so that it does not keep the others from members.
	listTimeout = 30 * time.Second
)

// backlog is the priority of work that nobody is waiting for, so that new edits overtake it.
var backlog = priorityqueue.AddOpts{Priority: new(-1)}

// WorkStore is a works.Store, or the Works of a shadow.
type WorkStore interface {
	Of(object.Key) []*workv1alpha1.Work
	Each(object.Key) iter.Seq2[string, *workv1alpha1.Work]
	Publish(object.Key, []*workv1alpha1.Work)
	Cluster(name string) *workstore.View
	OnReport(func(key object.Key, before, after *workv1alpha1.Work))
	Open()
	Opened() <-chan struct{}
	IsOpen() bool
}

// Config is what a Controller works with.
type Config struct {
	HubID string
	// Client reads from the API server, not from Informers.
	Client    client.Client
	Informers ctrlcache.Cache
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	Works     WorkStore
	Recorder  *events.Recorder
	Capacity  *capacity.Ledger
	Quotas    *quota.Ledger
	Failover  failover.Options
	// Queue is nil if the hub has none.
	Queue Queue
}

// Controller propagates every object.
type Controller struct {
	Config

	// shadow is set on a Controller that only works out a plan. It must leave no trace: no metric and no log line.
	shadow bool

	templates   templates.Source
	policies    *match.Index
	bindings    *assumecache.Cache[*binding.Binding]
	withdrawals *assumecache.Cache[*flotillav1alpha1.Withdrawal]
	fleet       atomic.Pointer[fleet]
	// working is set before the first pass. Until then every object waits for one, whatever changes.
	working atomic.Bool
	started chan struct{}
	// orphaning holds the UIDs of templates seen being deleted without their dependents.
	orphaning *cache.Expiring
	restored  restoreMark
	stamps    stamps

	kinds        *kinds
	overrides    *overrides
	dependencies *dependencies
	scheduler    *scheduler
	evictions    *evictions
	quotas       *quotas
	autoscalers  *autoscalers
	rollouts     *rollouts
	leftovers    *leftovers
	features     []hooks

	specQueue, statusQueue priorityqueue.PriorityQueue[object.Key]

	mu       sync.RWMutex
	outcomes map[object.Key]*outcome
	// passes holds the fleet that each running pass works from.
	passes map[object.Key]*fleet
	// unrendered are the objects that existed at the start and have no Works yet.
	unrendered sets.Set[object.Key]
}

// New returns a Controller, which does nothing until it is started.
func New(config Config) *Controller { return assemble(config, false) }

func assemble(config Config, shadow bool) *Controller {
	c := &Controller{
		Config:      config,
		shadow:      shadow,
		started:     make(chan struct{}),
		policies:    match.NewIndex(),
		bindings:    assumecache.New[*binding.Binding](),
		withdrawals: assumecache.New[*flotillav1alpha1.Withdrawal](),
		orphaning:   cache.NewExpiring(),
		stamps:      stamps{cache.NewExpiring()},
		outcomes:    map[object.Key]*outcome{},
		passes:      map[object.Key]*fleet{},
	}
	c.specQueue, c.statusQueue = c.newQueue(), c.newQueue()
	c.templates = templates.NewWatcher(config.Dynamic, config.Discovery, c)
	c.fleet.Store(&fleet{})
	c.kinds, c.overrides, c.dependencies = newKinds(c), newOverrides(c), newDependencies(c)
	c.scheduler, c.evictions, c.quotas = newScheduler(c), newEvictions(c), newQuotas(c)
	c.autoscalers, c.rollouts = newAutoscalers(c), newRollouts(c)
	c.features = []hooks{
		c.kinds.hooks(), c.overrides.hooks(), c.dependencies.hooks(), c.scheduler.hooks(), c.evictions.hooks(),
		c.quotas.hooks(), c.autoscalers.hooks(), c.rollouts.hooks(), c.stamps.hooks(),
	}
	c.leftovers = newLeftovers(c)
	c.features = append(c.features, c.leftovers.hooks())
	if config.Queue != nil {
		c.features = append(c.features, hooks{kinds: config.Queue.KindsInUse})
	}
	config.Works.OnReport(c.reported)
	return c
}

// Start runs until ctx ends.
func (c *Controller) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer c.specQueue.ShutDown()
	defer c.statusQueue.ShutDown()

	measureQueue("spec", c.specQueue)
	measureQueue("status", c.statusQueue)
	running.Go(func() { c.templates.Run(ctx) })
	if err := c.watch(ctx); err != nil {
		return err
	}
	for _, key := range append(c.bindings.Keys(), c.withdrawals.Keys()...) {
		c.bound(key, c.bindings.Get(key))
	}
	if wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, listTimeout, true, func(context.Context) (bool, error) {
		return c.templates.Settled(), nil
	}) != nil && ctx.Err() == nil {
		klog.InfoS("Some kinds cannot be listed; their copies stay as they are until they can")
	}

	c.working.Store(true)
	known := append(c.placed(), c.withdrawals.Keys()...)
	c.unrendered = sets.New(known...)
	if len(known) == 0 {
		c.Works.Open()
	}
	c.specQueue.AddWithOpts(backlog, known...)
	close(c.started)
	for range workers {
		running.Go(func() { work(ctx, "spec", c.specQueue, c.reconcile) })
		running.Go(func() { work(ctx, "status", c.statusQueue, c.reconcileStatus) })
	}
	for _, feature := range c.features {
		if feature.run != nil {
			running.Go(func() { feature.run(ctx) })
		}
	}
	<-ctx.Done()
	return nil
}

// placed returns the objects that can have live Works.
func (c *Controller) placed() []object.Key {
	// Each cluster has a reserved namespace, so with those the work of a fleet's changes would grow as its square.
	namespaces := slices.DeleteFunc(c.templates.Keys(namespaceKind.GroupKind()), func(key object.Key) bool { return object.Reserved(key, nil) })
	keys := append(c.bindings.Keys(), namespaces...)
	for _, feature := range c.features {
		if feature.unbound != nil {
			keys = append(keys, feature.unbound()...)
		}
	}
	return keys
}

// Stalled reports whether objects have waited so long without any worker taking one.
func (c *Controller) Stalled(limit time.Duration) bool {
	return c.specQueue.(*fairqueue.Queue).Stalled(limit) || c.statusQueue.(*fairqueue.Queue).Stalled(limit)
}

func (c *Controller) newQueue() priorityqueue.PriorityQueue[object.Key] {
	if c.shadow {
		return &agenda{}
	}
	return fairqueue.New(workers, workqueue.NewTypedItemExponentialFailureRateLimiter[object.Key](5*time.Millisecond, 30*time.Second))
}

func work(ctx context.Context, name string, queue priorityqueue.PriorityQueue[object.Key], reconcile func(context.Context, object.Key) error) {
	for {
		key, shutdown := queue.Get()
		if shutdown {
			return
		}
		start, result := time.Now(), "success"
		switch err := reconcile(ctx, key); {
		case err == nil:
			queue.Forget(key)
		case errors.Is(err, errHeld):
			result = "held"
			queue.AddRateLimited(key)
		case raced(err), ctx.Err() != nil:
			result = "conflict"
			queue.AddRateLimited(key)
		default:
			result = "error"
			klog.ErrorS(err, "Cannot propagate; will retry", "object", key, "reconciler", name)
			queue.AddRateLimited(key)
		}
		metrics.ObserveReconcile(name, result, start)
		queue.Done(key)
	}
}

// raced reports whether a write only lost to another, whose event is on its way.
func raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}
