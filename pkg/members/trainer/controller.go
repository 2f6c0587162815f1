package trainer

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

const (
	workers = 4
	// settleTime gathers the changes of many pods into one write of the status.
	settleTime = 200 * time.Millisecond
	// syncTimeout keeps a request that hangs from holding a worker.
	syncTimeout = 2 * time.Minute
)

// controller runs the jobs of one kind.
type controller struct {
	*trainer
	kind   *training.Kind
	client dynamic.NamespaceableResourceInterface
	queue  workqueue.TypedRateLimitingInterface[cache.ObjectName]

	jobCache, podCache, serviceCache cache.SharedIndexInformer

	// mu guards the map. An entry belongs to the worker that has its job.
	mu     sync.Mutex
	states map[cache.ObjectName]*jobState
}

func newController(t *trainer, kind *training.Kind) *controller {
	c := &controller{
		trainer: t, kind: kind, client: t.jobs.Resource(kind.GroupVersionResource()), states: map[cache.ObjectName]*jobState{},
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](settleTime, maxBackOff)),
	}
	c.jobCache = newInformer(t, kind.Resource, &unstructured.Unstructured{}, c.client, metav1.ListOptions{}, nil, func(before, job metav1.Object) {
		if before != nil && before.GetGeneration() == job.GetGeneration() {
			c.queue.AddAfter(cache.MetaObjectToName(job), settleTime)
		} else {
			c.queue.Add(cache.MetaObjectToName(job))
		}
	})
	ours := metav1.ListOptions{LabelSelector: training.OperatorNameLabel + "=" + kind.Operator()}
	changed := func(_, object metav1.Object) { c.queue.AddAfter(jobOf(object), settleTime) }
	c.podCache = newInformer(t, "pods", &corev1.Pod{}, t.core.Pods(metav1.NamespaceAll), ours, jobIndex(), changed)
	c.serviceCache = newInformer(t, "Services", &corev1.Service{}, t.core.Services(metav1.NamespaceAll), ours, jobIndex(), changed)
	return c
}

func (c *controller) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer c.queue.ShutDown()
	for _, informer := range []cache.SharedIndexInformer{c.jobCache, c.podCache, c.serviceCache} {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	if !cache.WaitForCacheSync(ctx.Done(), c.jobCache.HasSynced, c.podCache.HasSynced, c.serviceCache.HasSynced) {
		return
	}
	for range workers {
		running.Go(func() {
			for c.next(ctx) {
			}
		})
	}
	<-ctx.Done()
}

func (c *controller) next(ctx context.Context) bool {
	key, closed := c.queue.Get()
	if closed || ctx.Err() != nil {
		return false
	}
	defer c.queue.Done(key)
	limited, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	err := c.sync(limited, key)
	if err == nil {
		c.queue.Forget(key)
		return true
	}
	if ctx.Err() == nil && !superseded(err) {
		klog.FromContext(ctx).Error(err, "Failed to run a training job", "kind", c.kind.Name, "job", key)
	}
	c.queue.AddRateLimited(key)
	return true
}

// superseded reports whether a write lost to a change that the cache has yet to show.
func superseded(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// sync reconciles a job, unless the caches do not show the writes of its last sync yet.
func (c *controller) sync(ctx context.Context, key cache.ObjectName) error {
	cached, found, err := c.jobCache.GetStore().GetByKey(key.String())
	if err != nil || !found {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.states, key)
		return err
	}
	object := cached.(*unstructured.Unstructured)
	m := c.stateOf(key, object)

	podVersion, serviceVersion := c.podCache.GetStore().LastStoreSyncResourceVersion(), c.serviceCache.GetStore().LastStoreSyncResourceVersion()
	pods, services := labelled[*corev1.Pod](c.podCache, key), labelled[*corev1.Service](c.serviceCache, key)
	current := reached(object.GetResourceVersion(), m.job.version) && observed(m.pods, podVersion, pods) && observed(m.services, serviceVersion, services)
	if !current && time.Since(m.wrote) < cacheSyncTimeout {
		c.queue.AddAfter(key, settleTime)
		return nil
	}
	m.job, m.pods, m.services = writes{}, writes{}, writes{}
	defer func() { m.wrote = time.Now() }()

	p := &jobSync{controller: c, key: key, object: object, state: m}
	if p.job, err = training.Read(object); err != nil {
		p.recordEvents([]training.Event{c.kind.Invalid(err)})
		return nil
	}
	return p.apply(ctx, training.Decide(p.job, pods, services, time.Now()))
}

func (c *controller) stateOf(key cache.ObjectName, job metav1.Object) *jobState {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := c.states[key]
	if m == nil || m.uid != job.GetUID() {
		m = &jobState{uid: job.GetUID(), restarts: map[string]backOff{}}
		c.states[key] = m
	}
	if m.generation != job.GetGeneration() {
		m.generation = job.GetGeneration()
		m.creation = backOff{}
		clear(m.restarts)
	}
	return m
}
