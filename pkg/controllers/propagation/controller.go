package propagation

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	ctrlmetrics "github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

const (
	// Workers mostly wait for etcd, so several share each fsync. One namespace gets all but one.
	workers = 9
	// A kind that cannot be listed in this time is held, so that it does not keep the others from members.
	listTimeout = 30 * time.Second
	// outagePeriod only bounds how late a pause of evictions is announced. Each reconcile checks for one itself.
	outagePeriod = time.Second
)

// Config is what a Controller works with.
type Config struct {
	HubID string
	// Client reads from the API server, not from Informers.
	Client    client.Client
	Informers ctrlcache.Cache
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	Works     *workstore.Store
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

	store     *store.Store
	templates *templates.Watcher
	revisions *revisions.Store

	specQueue, statusQueue *fairqueue.Queue
	started                chan struct{}
	// withdrawn and departures remember the copies that the hub has let go of.
	withdrawn  leftover.Recent
	departures departures

	mu sync.Mutex
	// unrendered are the objects that existed at the start and have no Works yet.
	unrendered sets.Set[object.Key]
}

// New returns a Controller, which does nothing until it is started.
func New(config Config) *Controller {
	c := &Controller{Config: config, revisions: revisions.NewStore(config.Client), specQueue: newQueue(), statusQueue: newQueue(), started: make(chan struct{})}
	c.templates = templates.NewWatcher(config.Dynamic, config.Discovery, c)
	c.store = store.New(store.Config{
		HubID: config.HubID, Templates: c.templates, Works: config.Works, Capacity: config.Capacity, Usage: config.Quotas,
		EvictionRate: config.Failover.Rate, Queue: config.Queue, Enqueue: c.specQueue.AddWithOpts, EnqueueStatus: c.enqueueStatus,
	})
	config.Works.OnReport(c.reported)
	return c
}

func newQueue() *fairqueue.Queue {
	return fairqueue.New(workers, workqueue.NewTypedItemExponentialFailureRateLimiter[object.Key](5*time.Millisecond, 30*time.Second))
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
	if err := c.revisions.Load(ctx); err != nil {
		return err
	}
	for _, key := range append(c.store.Bindings.Keys(), c.store.Withdrawals.Keys()...) {
		c.store.Load(key, false)
	}
	if wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, listTimeout, true, func(context.Context) (bool, error) {
		return c.templates.Settled(), nil
	}) != nil && ctx.Err() == nil {
		klog.InfoS("Some kinds cannot be listed; their copies stay as they are until they can")
	}

	c.store.Start()
	known := c.store.WithWorks()
	if c.unrendered = sets.New(known...); len(known) == 0 {
		c.Works.Open()
	}
	// An object that has revisions may have gone while the hub was down.
	c.store.Enqueue.Backlog(append(known, c.revisions.Keys()...)...)
	close(c.started)
	running.Go(func() { c.store.Scheduler.Run(ctx) })
	running.Go(func() { c.grantEvictions(ctx) })
	running.Go(func() { wait.Until(c.checkLeftovers, leftoverInterval, ctx.Done()) })
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error { return runWorkers(working, "spec", c.specQueue, c.reconcile) })
	group.Go(func() error { return runWorkers(working, "status", c.statusQueue, c.reconcileStatus) })
	return group.Wait()
}

// runWorkers runs one reconciler until ctx ends. It retries any error with back-off, and as an edit.
func runWorkers(ctx context.Context, name string, queue *fairqueue.Queue, do func(context.Context, object.Key) error) error {
	loop, err := ctrlcontroller.NewTypedUnmanaged("propagation-"+name, ctrlcontroller.TypedOptions[object.Key]{
		MaxConcurrentReconciles: workers,
		// A panic would leave reservations and running reconciles behind, which only a restart clears.
		RecoverPanic: new(false),
		// It would log conflicts and held objects as errors. Requests keep ctx, and so its logger.
		Logger: logr.Discard(),
		NewQueue: func(string, workqueue.TypedRateLimiter[object.Key]) workqueue.TypedRateLimitingInterface[object.Key] {
			return queue
		},
		Reconciler: ctrlreconcile.TypedFunc[object.Key](func(_ context.Context, key object.Key) (ctrlreconcile.Result, error) {
			start, result := time.Now(), "success"
			err := do(ctx, key)
			switch {
			case err == nil:
			case errors.Is(err, reconcile.ErrHeld):
				result = "held"
			case reconcile.Raced(err), ctx.Err() != nil:
				result = "conflict"
			default:
				result = "error"
				klog.ErrorS(err, "Cannot propagate; will retry", "object", key, "reconciler", name)
			}
			ctrlmetrics.ObserveReconcile(name, result, start)
			return ctrlreconcile.Result{Priority: new(0)}, err
		}),
	})
	if err != nil {
		return err
	}
	return loop.Start(ctx)
}

// grantEvictions enqueues each object or Workload when its turn to be evicted comes, so that waiting costs nothing.
func (c *Controller) grantEvictions(ctx context.Context) {
	limiter, check := c.store.Evictions, time.Tick(outagePeriod)
	for paused := false; ctx.Err() == nil; {
		key, granted, again := limiter.GrantNext(time.Now())
		evictionsWaiting.Set(float64(limiter.Len()))
		if granted && (c.Queue == nil || !c.Queue.EvictionGranted(key)) {
			c.Enqueue(key)
		}
		var turn <-chan time.Time
		if !again.IsZero() {
			turn = time.After(time.Until(again))
		}
		select {
		case <-ctx.Done():
		case <-turn:
		case <-limiter.Queued:
		case <-check:
			paused = c.announceOutage(paused)
		}
	}
}

// reconcile is the spec reconciler.
func (c *Controller) reconcile(ctx context.Context, key object.Key) error {
	result := c.store.Reconcile(key, &apiServer{ctx, c.Client, c.templates, c.revisions, c.store})
	if result.Render != nil {
		c.enqueueStatus(key)
	}
	c.announce(result)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unrendered.Has(key) && c.unrendered.Delete(key).Len() == 0 {
		c.Works.Open()
	}
	return result.Err
}

// Stalled reports whether objects have waited so long without any worker taking one.
func (c *Controller) Stalled(limit time.Duration) bool {
	return c.specQueue.Stalled(limit) || c.statusQueue.Stalled(limit)
}

// Kinds returns the rules of every kind. It knows them all once the Works are open.
func (c *Controller) Kinds() *customkind.Registry { return c.store.Kinds }

// GuessClaim gives an object that is about to be created the claim that its first reconcile is likely to write.
func (c *Controller) GuessClaim(kind schema.GroupVersionKind, obj metav1.Object) {
	c.store.GuessClaim(kind, obj)
}

// Drained reports whether a cluster that is being deleted has confirmed every removal, and can get no new copy.
func (c *Controller) Drained(cluster *clusterv1alpha1.Cluster) bool { return c.store.Drained(cluster) }
