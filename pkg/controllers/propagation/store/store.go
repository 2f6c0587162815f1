package store

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Works are where a Store publishes: a workstore.Store, or the overlay of a plan.
type Works interface {
	Of(object.Key) []*workv1alpha1.Work
	Publish(object.Key, []*workv1alpha1.Work)
	Cluster(name string) *workstore.View
	IsOpen() bool
}

// Queue is the state of the hub's job queue. Its methods are those of a queuegate.Cache.
type Queue interface {
	Snapshot(key object.Key, template *unstructured.Unstructured, get queuegate.TemplateGetter) queuegate.Snapshot
	KindsInUse() []schema.GroupVersionKind
	// Reconciled is called when a reconcile has ended, with no lock held. It returns the templates to enqueue.
	Reconciled(key object.Key, template *unstructured.Unstructured) []object.Key
}

// Config is what a Store works with.
type Config struct {
	HubID        string
	Templates    templates.Reader
	Works        Works
	Capacity     *capacity.Ledger
	Usage        *quota.Ledger
	EvictionRate float64
	// Queue is nil if the hub has none.
	Queue Queue
	// Enqueue asks for reconciles, and EnqueueStatus for a write of status.
	Enqueue       index.Enqueue
	EnqueueStatus func(object.Key)
}

// Store is safe for concurrent use, but one object must have only one reconcile at a time.
type Store struct {
	reconcile.Ledgers

	Enqueue   index.Enqueue
	Leftovers index.Leftovers

	config    Config
	simulated bool
	clusters  atomic.Pointer[index.Clusters]
	restored  atomic.Pointer[restored]
	// started is set before the first reconcile. Until then every object waits for one, whatever changes.
	started atomic.Pointer[time.Time]
	// guesses holds the claims that admission has put on new objects.
	guesses *cache.Expiring
	// overrideBytes holds what overrides add to each namespace's copies.
	overrideBytes *override.Ledger

	mu     sync.RWMutex
	memory map[object.Key]reconcile.Memory
	// running holds the clusters that each running reconcile works from.
	running map[object.Key]*index.Clusters
	// startTime holds how long each namespace's overridden objects have taken to render before the Works were open.
	startTime map[string]time.Duration
}

// restored is the mark of a restore.
type restored struct {
	hold restore.Hold
	at   time.Time
}

// New returns an empty Store.
func New(config Config) *Store {
	enqueue := func(opts priorityqueue.AddOpts, keys ...object.Key) {
		if !config.Works.IsOpen() {
			// What the first lists find goes behind any later edit.
			opts.Priority = new(index.BacklogPriority)
		}
		if len(keys) > 0 {
			config.Enqueue(opts, keys...)
		}
	}
	s := &Store{
		Ledgers: reconcile.Ledgers{
			Templates:       config.Templates,
			Bindings:        assumecache.New[*binding.Binding](),
			Withdrawals:     assumecache.New[*flotillav1alpha1.Withdrawal](),
			Quotas:          assumecache.New[*quota.Quota](),
			PriorityClasses: assumecache.New[*schedulingv1.PriorityClass](),
			Definitions:     assumecache.New[*apiextensionsv1.CustomResourceDefinition](),
			Policies:        match.NewIndex(),
			Overrides:       override.NewIndex(),
			Kinds:           customkind.NewRegistry(),
			Dependencies:    dependency.NewIndex(),
			Workloads:       failover.NewWorkloadIndex(),
			Autoscalers:     index.NewAutoscalers(enqueue),
			Orphaning:       cache.NewExpiring(),
			Scheduler:       index.NewScheduler(config.Capacity, enqueue),
			Usage:           config.Usage,
			Evictions:       failover.NewEvictionLimiter(config.EvictionRate),
		},
		Enqueue: enqueue, config: config, guesses: cache.NewExpiring(), overrideBytes: override.NewLedger(),
		memory: map[object.Key]reconcile.Memory{}, running: map[object.Key]*index.Clusters{}, startTime: map[string]time.Duration{},
	}
	s.clusters.Store(&index.Clusters{})
	s.restored.Store(&restored{})
	s.Kinds.Subscribe(s.enqueueKind)
	return s
}

// Fork returns a Store for a plan. It starts with what this one has not learnt from its Watches, and is to be filled
// from those like any other. queue is used only if this Store has one.
func (s *Store) Fork(draft templates.Reader, works Works, queue Queue, enqueue index.Enqueue) *Store {
	config := s.config
	config.Templates, config.Works, config.Enqueue, config.EnqueueStatus = draft, works, enqueue, func(object.Key) {}
	if config.Capacity, config.Usage = config.Capacity.Fork(), quota.NewLedger(); config.Queue != nil {
		config.Queue = queue
	}
	fork := New(config)
	fork.simulated, fork.overrideBytes = true, s.overrideBytes.Fork()
	fork.clusters.Store(s.Clusters())
	fork.restored.Store(s.restored.Load())
	return fork
}

// Load enters an object's stored binding in the indexes, before its first reconcile. rendered says that its Works are
// known to be of that binding.
func (s *Store) Load(key object.Key, rendered bool) {
	b := s.Bindings.Get(key)
	if rendered {
		s.remember(key, reconcile.Memory{Binding: b})
	}
	s.commit(key, b)
}

// Start declares that the handlers have seen all that exists, and that reconciles are about to begin.
func (s *Store) Start() {
	s.started.Store(new(time.Now()))
	s.Usage.MarkSynced(func(keys ...object.Key) { s.Enqueue.After(usageDelay, keys...) })
}

// Clusters returns the clusters as they are now.
func (s *Store) Clusters() *index.Clusters { return s.clusters.Load() }

// SetClusters replaces the clusters, and enqueues nothing.
func (s *Store) SetClusters(clusters *index.Clusters) { s.clusters.Store(clusters) }

// Memory returns what the last reconcile of an object has left.
func (s *Store) Memory(key object.Key) reconcile.Memory {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.memory[key]
}

func (s *Store) remember(key object.Key, memory reconcile.Memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory[key] = memory; memory.Binding == nil && memory.Overrides == 0 {
		delete(s.memory, key)
	}
}

// WithWorks returns the objects that can have Works.
func (s *Store) WithWorks() []object.Key {
	return slices.Concat(s.Bindings.Keys(), s.Unbound(), s.Withdrawals.Keys())
}

// KeysOf returns the objects of a kind, with those that only a binding still names.
func (s *Store) KeysOf(kind schema.GroupKind) []object.Key {
	bound := slices.DeleteFunc(s.Bindings.Keys(), func(key object.Key) bool { return key.GroupKind() != kind })
	return sets.New(bound...).Insert(s.Templates.Keys(kind)...).UnsortedList()
}

// KindsInUse returns the kinds of template that have to be watched.
func (s *Store) KindsInUse() sets.Set[schema.GroupVersionKind] {
	kinds := s.Policies.Kinds().Insert(NamespaceKind).Insert(s.Dependencies.Kinds()...)
	for _, key := range s.Bindings.Keys() {
		if b := s.Bindings.Get(key); b != nil {
			kinds.Insert(reconcile.KindOf(b.Spec.Resource))
		}
	}
	for _, key := range s.Withdrawals.Keys() {
		if w := s.Withdrawals.Get(key); reconcile.FollowsTemplate(w) {
			kinds.Insert(reconcile.KindOf(w.Spec.Resource))
		}
	}
	if s.config.Queue != nil {
		kinds.Insert(s.config.Queue.KindsInUse()...)
	}
	return kinds
}
