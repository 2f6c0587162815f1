package store

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// MaxParentDelay bounds how long a dependency waits for the changes of its parents.
const MaxParentDelay = time.Second

// Assume puts what a write has stored into the caches, ahead of its watch event. So no reconcile acts on a version
// older than one that it wrote. Templates are left to their own cache.
func (s *Store) Assume(key object.Key, before, after reconcile.Objects) {
	assume(s.Bindings, key, before.Binding, after.Binding)
	assume(s.Withdrawals, key, before.Withdrawal, after.Withdrawal)
	assume(s.Quotas, key, before.Quota, after.Quota)
}

func assume[T interface {
	comparable
	metav1.Object
}](objects *assumecache.Cache[T], key object.Key, before, after T) {
	var none T
	switch after {
	case before:
	case none:
		objects.Delete(key, before)
	default:
		objects.Put(key, after)
	}
}

// commitResult keeps what a reconcile has left. previous is the binding that the one before it rendered.
func (s *Store) commitResult(result *reconcile.Result, previous *binding.Binding) {
	key, b := result.Key, result.Binding
	s.remember(key, result.Memory)
	for _, cluster := range result.Resolved {
		s.Leftovers.Remove(key, cluster)
	}
	if result.HasBinding() && result.Guess != (match.Claim{}) {
		s.guesses.Delete(key)
	}
	if b != nil && !reconcile.SameSpec(previous, b) {
		s.enqueueIfScaled(key, b)
	}
	if s.commit(key, b) {
		result.AddEvent(reconcile.Routine, binding.AsObject(b), "SyncScheduleResultToDependenciesSucceed", "Passed its clusters on to its dependencies.")
	}
	if !result.RequeueAt.IsZero() {
		s.Enqueue.After(result.RequeueAt.Sub(result.Now), key)
	}
}

// commit enters an object's stored binding, or nil, in every index, which frees what its reconcile has reserved. It
// reports whether the object's dependencies are to move.
func (s *Store) commit(key object.Key, b *binding.Binding) bool {
	now := s.Snapshot(key)
	moved := s.commitDependencies(&now, b)
	s.Scheduler.Commit(key, b)
	s.Enqueue.Now(s.Workloads.Update(key, b)...)
	s.Usage.Commit(key, b, s.UsageOf(&now, b))
	if key.GroupKind() == memberhpa.Kind {
		s.Autoscalers.Update(key, now.Found.Newest, binding.WantedClusters(b).Len() > 0 || b == nil && now.LastPlacement() != nil)
	}
	return moved
}

// commitDependencies updates the index, and enqueues the objects that this may concern.
func (s *Store) commitDependencies(now *reconcile.Snapshot, b *binding.Binding) (moved bool) {
	key, last := now.Key, now.Memory.Binding
	if key.Namespace == "" || b == nil && last != nil {
		// A binding that has gone keeps its say until a Withdrawal names its copies.
		return false
	}
	state, rendered := dependency.State{Binding: b, Withdrawal: now.Withdrawal}, b != nil && last == b
	if rendered {
		state.Held, state.Works = heldClusters(now.Works), now.Works
		state.Dependencies = func(sent *unstructured.Unstructured) ([]interpreter.Dependency, error) {
			return s.Kinds.Rules(sent.GroupVersionKind()).Dependencies(sent)
		}
		if !s.simulated {
			state.Rolling = func() sets.Set[string] { return s.rollingClusters(key, b) }
		}
	} else {
		state.Held = binding.WantedClusters(b)
	}
	change := s.Dependencies.Update(key, state)
	for _, need := range change.After {
		s.Templates.Want(need.Kind)
	}
	concerned := sets.New(change.Dependencies...)
	for _, need := range slices.Concat(change.Before, change.After) {
		concerned.Insert(s.Meeting(need, key.Namespace)...)
	}
	for dependent := range concerned {
		s.Enqueue.After(min(time.Duration(s.Dependencies.ParentCount(dependent))*reconcile.DelayPerParent, MaxParentDelay), dependent)
	}
	s.Enqueue.Now(change.Releasing...)
	return change.Moved && rendered
}

func heldClusters(works []*workv1alpha1.Work) sets.Set[string] {
	held := sets.New[string]()
	for _, work := range works {
		if ptr.Deref(work.Spec.SuspendDispatching, false) {
			held.Insert(workstore.ClusterOf(work))
		}
	}
	return held
}

// rollingClusters returns those that are not known to have replaced every pod of an earlier version. It reads the
// reports under the index's lock, so that a later one finds the object marked as rolling.
func (s *Store) rollingClusters(key object.Key, b *binding.Binding) sets.Set[string] {
	rolling, reports := sets.New[string](), s.reports(key, b)
	for cluster := range binding.WantedClusters(b) {
		if reports.RolloutCopy(cluster).Health != rollout.Healthy ||
			interpreter.HasEarlierPods(key.GroupKind(), reports.Works[cluster].Status.ManifestStatuses[0].Status) {
			rolling.Insert(cluster)
		}
	}
	return rolling
}

func (s *Store) reports(key object.Key, b *binding.Binding) aggregate.Reports {
	return (&reconcile.Snapshot{Works: s.config.Works.Of(key), Clusters: s.Clusters()}).Reports(b)
}
