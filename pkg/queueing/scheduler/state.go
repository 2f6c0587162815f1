package scheduler

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// State is the snapshot that decisions are made from. It is safe for concurrent use.
//
// A change of a Workload costs the logarithm of the number that wait. A change of anything else requeues the Workloads
// that it affects.
type State struct {
	mu      sync.Mutex
	flavors map[string]*kueue.ResourceFlavor
	// checks says of each whether it is active.
	checks     map[string]bool
	namespaces map[string]*namespace
	cohorts    map[string]*cohort
	queues     map[string]*clusterQueue
	entries    map[types.NamespacedName]*entry

	// dirtyCohorts are due for a round.
	dirtyCohorts  sets.Set[*cohort]
	changedQueues sets.Set[*clusterQueue]
	changedLocals sets.Set[*localQueue]
	// unexplained may lack a written reason.
	unexplained sets.Set[*entry]
}

type namespace struct {
	exists bool
	labels map[string]string
	// ranges are in the order of their names.
	ranges []*corev1.LimitRange
	locals map[string]*localQueue
}

// New returns an empty State.
func New() *State {
	return &State{
		flavors: map[string]*kueue.ResourceFlavor{}, checks: map[string]bool{}, namespaces: map[string]*namespace{},
		cohorts: map[string]*cohort{}, queues: map[string]*clusterQueue{}, entries: map[types.NamespacedName]*entry{},
		dirtyCohorts: sets.New[*cohort](), changedQueues: sets.New[*clusterQueue](), changedLocals: sets.New[*localQueue](),
		unexplained: sets.New[*entry](),
	}
}

// SetClusterQueue adds or updates a ClusterQueue. An update of its status alone costs nothing.
func (s *State) SetClusterQueue(object *kueue.ClusterQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q := s.queue(object.Name); q.object != nil && sameSpec(q.object, object) {
		q.object = object
	} else {
		s.configure(q, object)
	}
}

// RemoveClusterQueue removes a ClusterQueue.
func (s *State) RemoveClusterQueue(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.configure(s.queue(name), nil)
}

// SetLocalQueue adds or updates a LocalQueue.
func (s *State) SetLocalQueue(object *kueue.LocalQueue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.local(types.NamespacedName{Namespace: object.Namespace, Name: object.Name}); l.object != nil && sameSpec(l.object, object) {
		l.object = object
	} else {
		s.connect(l, object)
	}
}

// RemoveLocalQueue removes a LocalQueue.
func (s *State) RemoveLocalQueue(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connect(s.local(key), nil)
}

// SetFlavor adds or updates a ResourceFlavor. One that is being deleted still serves.
func (s *State) SetFlavor(f *kueue.ResourceFlavor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.flavors[f.Name]; old == nil || !reflect.DeepEqual(old.Spec, f.Spec) {
		s.flavors[f.Name] = f
		s.flavorChanged(f.Name)
	}
}

// RemoveFlavor removes a ResourceFlavor.
func (s *State) RemoveFlavor(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.flavors, name)
	s.flavorChanged(name)
}

// SetCheck adds or updates an AdmissionCheck.
func (s *State) SetCheck(c *kueue.AdmissionCheck) {
	s.mu.Lock()
	defer s.mu.Unlock()
	active := meta.IsStatusConditionTrue(c.Status.Conditions, kueue.Active)
	if was, existed := s.checks[c.Name]; !existed || was != active {
		s.checks[c.Name] = active
		s.checkChanged(c.Name)
	}
}

// RemoveCheck removes an AdmissionCheck.
func (s *State) RemoveCheck(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.checks, name)
	s.checkChanged(name)
}

// SetLimitRange adds or updates a LimitRange.
func (s *State) SetLimitRange(r *corev1.LimitRange) {
	s.changeNamespace(r.Namespace, func(ns *namespace) bool {
		i, found := ns.findRange(r.Name)
		if !found {
			ns.ranges = slices.Insert(ns.ranges, i, r)
		}
		ns.ranges[i] = r
		return true
	})
}

// RemoveLimitRange removes a LimitRange.
func (s *State) RemoveLimitRange(key types.NamespacedName) {
	s.changeNamespace(key.Namespace, func(ns *namespace) bool {
		i, found := ns.findRange(key.Name)
		if found {
			ns.ranges = slices.Delete(ns.ranges, i, i+1)
		}
		return found
	})
}

// SetNamespace adds or updates a Namespace.
func (s *State) SetNamespace(n *corev1.Namespace) {
	s.changeNamespace(n.Name, func(ns *namespace) bool {
		changed := !ns.exists || !maps.Equal(ns.labels, n.Labels)
		ns.exists, ns.labels = true, n.Labels
		return changed
	})
}

// RemoveNamespace removes a Namespace.
func (s *State) RemoveNamespace(name string) {
	s.changeNamespace(name, func(ns *namespace) bool {
		ns.exists, ns.labels = false, nil
		return true
	})
}

func sameSpec(a, b metav1.Object) bool {
	return a.GetGeneration() != 0 && a.GetGeneration() == b.GetGeneration() && a.GetUID() == b.GetUID() &&
		(a.GetDeletionTimestamp() == nil) == (b.GetDeletionTimestamp() == nil)
}

func (ns *namespace) findRange(name string) (int, bool) {
	return slices.BinarySearchFunc(ns.ranges, name, func(r *corev1.LimitRange, name string) int { return cmp.Compare(r.Name, name) })
}

func (s *State) namespace(name string) *namespace {
	if s.namespaces[name] == nil {
		s.namespaces[name] = &namespace{locals: map[string]*localQueue{}}
	}
	return s.namespaces[name]
}

func (s *State) local(key types.NamespacedName) *localQueue {
	locals := s.namespace(key.Namespace).locals
	if locals[key.Name] == nil {
		locals[key.Name] = &localQueue{key: key, waiting: sets.New[*entry](), use: map[flavorResource]localUse{}}
	}
	return locals[key.Name]
}

func (s *State) queue(name string) *clusterQueue {
	q := s.queues[name]
	if q == nil {
		q = &clusterQueue{
			name: name, locals: sets.New[*localQueue](), accounts: map[flavorResource]*account{}, classes: map[string]*class{},
			evicted: sets.New[*entry](), preemptors: sets.New[*entry](), unexplained: sets.New[*entry](),
		}
		q.cohort = &cohort{members: []*clusterQueue{q}, pools: map[flavorResource]*pool{}}
		s.queues[name] = q
	}
	return q
}
