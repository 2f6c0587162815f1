package dispatch

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

const (
	// workers gives each namespace one at a time, so that its Workloads get scarce capacity in their order.
	workers = 2
	// batchDelay lets the reconciles of a group's pods share one reconcile of their Workload.
	batchDelay = 20 * time.Millisecond
)

// State is what the dispatch controller shares with the propagation controller. It is built before both.
type State struct {
	*queuegate.Cache

	queue  *fairqueue.Queue
	synced chan struct{}

	listeners []func(object.Key)
	// presenceMu is held while a Presence is worked out, so that a change is either seen by it or announced after it.
	presenceMu sync.Mutex
	// awaited are the objects whose last Presence was Running.
	awaited sets.Set[object.Key]
}

// NewState returns an empty State, which a Controller fills.
func NewState() *State {
	return &State{
		Cache: queuegate.NewCache(), synced: make(chan struct{}), awaited: sets.New[object.Key](),
		queue: queued.FairQueue("dispatch", workers, 5*time.Millisecond, 30*time.Second),
	}
}

// Synced is closed once the State holds all that existed at the start.
func (s *State) Synced() <-chan struct{} { return s.synced }

// Reconciled is called after each reconcile of a template, which may be nil. It returns the templates to reconcile next.
func (s *State) Reconciled(key object.Key, template *unstructured.Unstructured) []object.Key {
	w, isQueued := s.WorkloadOf(key, template)
	if w != nil && queuegate.MayNeedMember(w) {
		s.enqueue(queuegate.WorkloadKey(w), batchDelay)
	}
	s.announce(key, isQueued)
	return s.Cache.Reconciled(key, template)
}

// PresenceChanged is called when the Presence of these templates may have changed without a reconcile. With no keys,
// that of any template may have.
func (s *State) PresenceChanged(keys ...object.Key) {
	if len(keys) == 0 {
		s.presenceMu.Lock()
		keys = s.awaited.UnsortedList()
		s.presenceMu.Unlock()
	}
	for _, key := range keys {
		s.announce(key, false)
	}
}

// EvictionGranted enqueues a key whose turn to be evicted has come, and reports true, if it is a Workload's.
func (s *State) EvictionGranted(key object.Key) bool {
	isWorkload := key == sharedKey(key)
	if isWorkload {
		s.enqueue(object.Key{Namespace: key.Namespace, Name: key.Name}, batchDelay)
	}
	return isWorkload
}

// announce calls the listeners if a template is queued or awaited.
func (s *State) announce(key object.Key, isQueued bool) {
	if !queuegate.Applies(key.GroupKind()) {
		return
	}
	s.presenceMu.Lock()
	awaited := s.awaited.Has(key)
	s.awaited.Delete(key)
	s.presenceMu.Unlock()
	if awaited || isQueued {
		for _, changed := range s.listeners {
			changed(key)
		}
	}
}

func (s *State) enqueue(key object.Key, delay time.Duration) {
	opts := priorityqueue.AddOpts{After: delay}
	if w := s.Workload(key); w != nil {
		opts.Priority = new(int(ptr.Deref(w.Spec.Priority, 0)))
	}
	s.queue.AddWithOpts(opts, key)
}
