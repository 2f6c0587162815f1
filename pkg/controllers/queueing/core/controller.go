package core

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlcontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/queueing/scheduler"
)

const (
	// writers is the number of Workloads written at once. Their writes share etcd's syncs.
	writers      = 16
	writeTimeout = 30 * time.Second
	// conflictDelay leaves time for the watch to bring the version that a write has lost to.
	conflictDelay = 100 * time.Millisecond
)

// Options configure the queue.
type Options struct {
	// Schedule is false when someone else writes the reservations.
	Schedule bool
}

// key names an object of a known kind. Among queues, one with no namespace is a ClusterQueue.
type key = types.NamespacedName

type controller struct {
	Options
	client   client.Client
	recorder *events.Recorder
	state    *scheduler.State
	synced   []toolscache.DoneChecker

	workloads     *store[*kueue.Workload]
	clusterQueues *store[*kueue.ClusterQueue]
	localQueues   *store[*kueue.LocalQueue]
	flavors       *store[*kueue.ResourceFlavor]
	checks        *store[*kueue.AdmissionCheck]

	mu sync.Mutex
	// workloadsByQueue holds the unfinished Workloads that name a LocalQueue, or have a reservation in a ClusterQueue.
	workloadsByQueue map[key]sets.Set[key]
	// dirty are the Workloads to sync after the next cycle, so that one write can do for both.
	dirty sets.Set[key]

	// changed wakes the scheduling loop, and cycles counts its runs.
	changed chan struct{}
	cycles  atomic.Uint64

	workloadSyncs, explanations, statuses workqueue.TypedRateLimitingInterface[key]
	finalizers                            workqueue.TypedRateLimitingInterface[finalized]
	// workloadLocks keeps two workers from writing one Workload at once.
	workloadLocks keymutex.KeyMutex

	load                                            *load
	explanationLimiter, statusLimiter, eventLimiter *rate.Limiter
}

// Add registers the controller with a manager.
func Add(ctx context.Context, mgr manager.Manager, recorder *events.Recorder, opts Options) error {
	c := &controller{
		Options: opts, client: mgr.GetClient(), recorder: recorder, state: scheduler.New(),
		workloadsByQueue: map[key]sets.Set[key]{}, dirty: sets.New[key](), changed: make(chan struct{}, 1),
		workloadSyncs: newQueue[key]("queue-workloads"), explanations: newQueue[key]("queue-explanations"),
		statuses: newQueue[key]("queue-statuses"), finalizers: newQueue[finalized]("queue-finalizers"),
		workloadLocks: keymutex.NewHashed(1024),
		load:          newLoad(), explanationLimiter: rate.NewLimiter(busyWrites, 1), statusLimiter: rate.NewLimiter(busyWrites, 1),
		eventLimiter: rate.NewLimiter(busyWrites, eventBurst),
	}
	if err := c.watch(ctx, mgr.GetCache()); err != nil {
		return err
	}
	return mgr.Add(c)
}

// Start runs until ctx ends.
func (c *controller) Start(ctx context.Context) error {
	// Quota would look free, and a queue unused, until every stored reservation is known.
	if !toolscache.WaitFor(ctx, "", c.synced...) {
		return nil
	}
	c.decide()
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return runWorkers(ctx, "queue-workloads", c.workloadSyncs, writers, c.syncWorkload) })
	running.Go(func() error { return runWorkers(ctx, "queue-statuses", c.statuses, 1, c.writeStatus) })
	running.Go(func() error { return runWorkers(ctx, "queue-finalizers", c.finalizers, 1, c.finalize) })
	if c.Schedule {
		running.Go(func() error { return runWorkers(ctx, "queue-explanations", c.explanations, 1, c.explainIfStale) })
		running.Go(func() error { c.refreshExplanations(ctx); return nil })
	}
	for {
		select {
		case <-ctx.Done():
			return running.Wait()
		case <-c.changed:
			c.decide()
		}
	}
}

// wake asks for a decision.
func (c *controller) wake() { task.Notify(c.changed) }

// decide lets the scheduler act on all that has changed, and hands out the writes.
func (c *controller) decide() {
	c.mu.Lock()
	dirty := c.dirty
	c.dirty = sets.New[key]()
	c.mu.Unlock()

	if c.Schedule {
		decision := c.state.Decide()
		for _, preemption := range decision.Preemptions {
			c.workloadSyncs.Add(client.ObjectKeyFromObject(preemption.Victim))
		}
		for _, reservation := range decision.Reservations {
			c.workloadSyncs.Add(client.ObjectKeyFromObject(reservation.Workload))
			c.load.observe()
		}
	}
	for workload := range dirty {
		c.workloadSyncs.Add(workload)
	}
	changes := c.state.TakeChanges()
	for _, name := range changes.ClusterQueues {
		c.updateMetrics(name)
		c.statuses.AddAfter(key{Name: name}, statusDelay)
		if queue := c.clusterQueues.get(key{Name: name}); queue != nil {
			c.enqueueIfDeleted(queue, finalized{kindClusterQueue, name})
		}
	}
	for _, queue := range changes.LocalQueues {
		c.statuses.AddAfter(queue, statusDelay)
	}
	if c.Schedule {
		for _, workload := range changes.Unexplained {
			c.explanations.AddAfter(workload, explanationDelay)
		}
	}
	c.cycles.Add(1)
}

func newQueue[T comparable](name string) workqueue.TypedRateLimitingInterface[T] {
	return priorityqueue.New(name, func(o *priorityqueue.Opts[T]) {
		o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[T](20*time.Millisecond, 10*time.Second)
	})
}

// runWorkers calls write for each item of a queue until ctx ends.
func runWorkers[T comparable](ctx context.Context, name string, queue workqueue.TypedRateLimitingInterface[T], workers int, write func(context.Context, T) error) error {
	options := queued.Options(queue, workers)
	options.ReconciliationTimeout = writeTimeout
	options.Reconciler = reconcile.TypedFunc[T](func(limited context.Context, item T) (reconcile.Result, error) {
		err := client.IgnoreNotFound(write(limited, item))
		if apierrors.IsConflict(err) || ctx.Err() != nil {
			return reconcile.Result{RequeueAfter: conflictDelay}, nil
		} else if err != nil {
			return reconcile.Result{}, fmt.Errorf("writing %v: %w", item, err)
		}
		return reconcile.Result{}, nil
	})
	loop, err := ctrlcontroller.NewTypedUnmanaged(name, options)
	if err != nil {
		return err
	}
	return loop.Start(ctx)
}
