package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

const (
	// One namespace gets all of them but one.
	workers    = 5
	firstRetry = 100 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// Source holds one cluster's Works.
type Source interface {
	// Get returns the Work for an object, or nil. Its manifest is an *unstructured.Unstructured. Neither may be changed.
	Get(object.Key) *workv1alpha1.Work
	// Keys returns the objects that have a Work.
	Keys() []object.Key
	// Subscribe calls changed whenever a Work appears, changes or goes.
	Subscribe(changed func(object.Key)) (cancel func())
	// Report sets the status of a Work that Get returned, unless another has taken its place. It may only queue that.
	Report(ctx context.Context, key object.Key, work *workv1alpha1.Work, status workv1alpha1.WorkStatus) error
}

// Kinds says how each kind is read.
type Kinds interface {
	// Rules returns the same value for a kind until they change.
	Rules(schema.GroupVersionKind) interpreter.Rules
	// Subscribe calls changed whenever a kind's rules have changed, or all of its Works need another sync.
	Subscribe(changed func(schema.GroupKind)) (cancel func())
}

// Options configure an agent.
type Options struct {
	// Cluster is the member's name, for logs and metrics.
	Cluster string
	// HubID is the stamp on this hub's copies.
	HubID string
	// Member reaches the cluster.
	Member *rest.Config
	// Source must already hold every Work.
	Source Source
	// Kinds must already know every kind.
	Kinds Kinds
	// Defaulted reports whether these fields of the manifest hold only what the hub defaulted. A path is map keys,
	// with "*" for every item of a list. If it is nil, no field is dropped for a member that does not know it.
	Defaulted func(ctx context.Context, manifest *unstructured.Unstructured, path []string) (bool, error)
	// StillDue, for a Source that can lag, fails unless the hub still has this terminating Work. It is asked just
	// before a copy is deleted or released.
	StillDue func(ctx context.Context, work *workv1alpha1.Work) error
	// Unnamed tells the hub of a copy of its own that no Work names. It returns whether the hub remembers that copy,
	// and will withdraw or release it.
	Unnamed func(ctx context.Context, found leftover.Copy) (known bool, err error)
}

type agent struct {
	Options
	client         *remote.Client
	watches        *remote.Watches
	queue          queue
	backoff        workqueue.TypedRateLimiter[object.Key]
	waiting        *prerequisitePoller
	unknown        unknownFields
	unnamedTracker unnamedTracker
	metrics        clusterMetrics

	order       *order
	data        namespaceCache[dataIndex]
	leavingPods namespaceCache[[]time.Time]

	mu     sync.Mutex
	states map[object.Key]*objectState
}

// Run keeps the member in step with the Source until ctx ends. It fails only for unusable options.
func Run(ctx context.Context, opts Options) error {
	if opts.HubID == "" {
		return errors.New("an agent needs its hub's id")
	}
	client, err := remote.NewClient(opts.Member)
	if err != nil {
		return fmt.Errorf("making a client for cluster %s: %w", opts.Cluster, err)
	}
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("cluster", opts.Cluster))
	a := &agent{
		Options:        opts,
		client:         client,
		queue:          newQueue(),
		backoff:        workqueue.NewTypedItemExponentialFailureRateLimiter[object.Key](firstRetry, lastRetry),
		metrics:        metricsFor(opts.Cluster),
		unnamedTracker: unnamedTracker{broken: make(chan struct{}, 1)},
		states:         map[object.Key]*objectState{},
	}
	defer a.metrics.stop()
	a.order, a.data, a.leavingPods = newOrder(time.Now()), newNamespaceCache(a.indexData), newNamespaceCache(a.listLeavingPods)
	a.waiting = newPrerequisitePoller(client, a.queue.later)
	a.watches = &remote.Watches{
		Client: client, Selector: flotillav1alpha1.HubLabel + "=" + opts.HubID,
		Manifest: a.manifest, Changed: a.copyChanged, Listed: a.queue.later, KindChanged: a.enqueueKind, Broken: a.unnamedTracker.watchBroken,
	}

	defer opts.Source.Subscribe(a.workChanged)()
	defer opts.Kinds.Subscribe(a.enqueueKind)()
	for _, key := range opts.Source.Keys() {
		a.order.changed(key, opts.Source.Get(key), present, time.Now())
		a.queue.later(key)
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { a.work(ctx) })
	}
	running.Go(func() { a.waiting.run(ctx) })
	running.Go(func() { a.findUnnamed(ctx) })
	<-ctx.Done()
	a.queue.ShutDown()
	running.Wait()
	return nil
}

func (a *agent) work(ctx context.Context) {
	for {
		key, priority, stopped := a.queue.GetWithPriority()
		if stopped || ctx.Err() != nil {
			return
		}
		a.sync(ctx, key, priority)
		a.queue.Done(key)
	}
}

func (a *agent) manifest(key object.Key) *unstructured.Unstructured {
	if work := a.Source.Get(key); work != nil {
		return ManifestOf(work)
	}
	return nil
}

func (a *agent) workChanged(key object.Key) {
	a.order.changed(key, a.Source.Get(key), arriving, time.Now())
	a.queue.workChanged(key)
}

func (a *agent) copyChanged(key object.Key) {
	a.queue.Add(key)
	if key.IsNamespace() || key.GroupKind() == crdKind {
		a.waiting.pollSoon()
	}
}

func (a *agent) enqueueKind(kind schema.GroupKind) {
	for _, key := range a.Source.Keys() {
		if key.GroupKind() == kind {
			a.queue.later(key)
		}
	}
}
