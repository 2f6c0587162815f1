package index

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// retryInterval gathers the changes to capacity into one retry.
const retryInterval = 500 * time.Millisecond

// Scheduler runs placement against what other objects have reserved: capacity, and the clusters of affinity groups.
type Scheduler struct {
	// Mutex makes one step of reading what others have reserved, deciding, and reserving. Only a decision that depends
	// on capacity or on a group needs it.
	sync.Mutex

	Capacity *capacity.Ledger
	Groups   *placement.GroupIndex

	enqueue  Enqueue
	waitlist waitlist
	dryRun   bool
}

// NewScheduler returns a Scheduler that knows no binding yet.
func NewScheduler(ledger *capacity.Ledger, enqueue Enqueue) *Scheduler {
	return &Scheduler{Capacity: ledger, Groups: placement.NewGroupIndex(), enqueue: enqueue}
}

// DryRun returns a Scheduler that decides as this one does, and reserves nothing.
func (s *Scheduler) DryRun() *Scheduler {
	return &Scheduler{Capacity: s.Capacity, Groups: s.Groups, dryRun: true}
}

// Schedule sets the binding's clusters, and reserves them until Commit tells what was stored.
func (s *Scheduler) Schedule(key object.Key, next *binding.Binding, content *binding.Content, in binding.ScheduleInput) (placement.Decision, error) {
	spec := &next.Spec
	if placement.UsesCapacity(spec) || content.Colocated() || in.SingleCluster || spec.WorkloadAffinityGroups != nil {
		s.Lock()
		defer s.Unlock()
		in = s.Complete(key, spec, in)
	}
	before := spec.Clusters
	decision, err := binding.Schedule(next, content, in)
	if err != nil || s.dryRun {
		return decision, err
	}
	if spec.WorkloadAffinityGroups != nil {
		s.Groups.Reserve(key, spec.WorkloadAffinityGroups, TargetNames(spec))
	}
	if (spec.Replicas > 0 || len(spec.Components) > 0) && !slices.Equal(before, spec.Clusters) {
		// The ledger gets a copy, since the client will decode its answer into next.
		needs := workv1alpha2.BindingSpec{ReplicaRequirements: spec.ReplicaRequirements, Components: spec.Components}
		s.Capacity.Reserve(workloadOf(key, needs.DeepCopy()), Unfinished(next))
	}
	s.waitlist.set(key, decision.InsufficientCapacity || decision.Deferred, ptr.Deref(spec.SchedulePriority, workv1alpha2.SchedulePriority{}).Priority)
	return decision, nil
}

// Try schedules a trial. It reserves nothing, and so enqueues no other object.
func (s *Scheduler) Try(key object.Key, trial *binding.Binding, content *binding.Content, in binding.ScheduleInput) placement.Decision {
	decision, err := binding.Schedule(trial, content, s.Complete(key, &trial.Spec, in))
	// The real run reports the error.
	decision.Deferred = decision.Deferred || err != nil
	return decision
}

// Complete adds what others have reserved to the input of a decision.
func (s *Scheduler) Complete(key object.Key, spec *workv1alpha2.BindingSpec, in binding.ScheduleInput) binding.ScheduleInput {
	in.AvailableReplicas = s.AvailableReplicas(workloadOf(key, spec))
	// Affinity groups were considered when a cluster was assigned.
	if in.AssignedCluster == "" {
		in.Peers = s.Groups.Peers(key, spec.WorkloadAffinityGroups)
	}
	return in
}

// AvailableReplicas asks the ledger about each cluster once at most, so that all of a decision sees the same answer.
func (s *Scheduler) AvailableReplicas(workload capacity.Workload) func(cluster string) (replicas int64, known bool) {
	measured := map[string]int64{}
	return func(cluster string) (int64, bool) {
		replicas, known := measured[cluster]
		if !known {
			if replicas, known = s.Capacity.Cluster(cluster).AvailableReplicas(workload); known {
				measured[cluster] = replicas
			}
		}
		return replicas, known
	}
}

// StopWaiting takes an object off the list of those that wait for capacity.
func (s *Scheduler) StopWaiting(key object.Key) { s.waitlist.set(key, false, 0) }

// Commit replaces an object's reservations by those of its stored binding, which may be nil.
func (s *Scheduler) Commit(key object.Key, b *binding.Binding) {
	defer s.waitlist.tried(key)
	if b == nil {
		s.Capacity.Commit(capacity.Workload{Key: key}, nil)
		s.enqueue.Backlog(s.Groups.Commit(key, nil, nil)...)
		s.StopWaiting(key)
		return
	}
	s.Capacity.Commit(workloadOf(key, &b.Spec), Unfinished(b))
	var clusters sets.Set[string]
	if b.Spec.WorkloadAffinityGroups != nil {
		clusters = TargetNames(&b.Spec)
	}
	s.enqueue.Backlog(s.Groups.Commit(key, b.Spec.WorkloadAffinityGroups, clusters)...)
}

// Run offers freed capacity to the objects that wait for some, until ctx ends. Each priority has its turn before the
// next is enqueued, since the workers would otherwise race for it.
func (s *Scheduler) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if len(s.waitlist.levels()) == 0 || !s.Capacity.Freed() {
			return
		}
		// A decision under way may have measured before the change. It is on the list by the time that it unlocks.
		s.Lock()
		levels := s.waitlist.levels()
		s.Unlock()
		for _, keys := range levels {
			done := s.waitlist.await(keys)
			s.enqueue.Backlog(keys...)
			select {
			case <-done:
			case <-ctx.Done():
				return
			}
		}
	}, retryInterval)
}

func workloadOf(key object.Key, spec *workv1alpha2.BindingSpec) capacity.Workload {
	return capacity.Workload{Key: key, Requirements: spec.ReplicaRequirements, Components: spec.Components}
}

// Unfinished returns the targets whose copy has not run to its end.
func Unfinished(b *binding.Binding) []workv1alpha2.TargetCluster {
	targets, kind := b.Spec.Clusters, binding.Key(b).GroupKind()
	for _, item := range b.Status.AggregatedStatus {
		if interpreter.ProgressOf(kind, item.Status).Finished {
			targets = slices.DeleteFunc(slices.Clone(targets), func(target workv1alpha2.TargetCluster) bool { return target.Name == item.ClusterName })
		}
	}
	return targets
}

// TargetNames returns the names in spec.clusters.
func TargetNames(spec *workv1alpha2.BindingSpec) sets.Set[string] {
	names := sets.New[string]()
	for _, target := range spec.Clusters {
		names.Insert(target.Name)
	}
	return names
}

// waitlist holds the objects that wait for capacity.
type waitlist struct {
	mu         sync.Mutex
	priorities map[object.Key]int32
	// awaited were enqueued and have not been reconciled yet. done is closed when the last one has.
	awaited sets.Set[object.Key]
	done    chan struct{}
}

func (w *waitlist) set(key object.Key, waiting bool, priority int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !waiting {
		delete(w.priorities, key)
		return
	}
	if w.priorities == nil {
		w.priorities = map[object.Key]int32{}
	}
	w.priorities[key] = priority
}

// levels returns the waiting objects by priority, the highest first.
func (w *waitlist) levels() (levels [][]object.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	byPriority := map[int32][]object.Key{}
	for key, priority := range w.priorities {
		byPriority[priority] = append(byPriority[priority], key)
	}
	for _, priority := range slices.Backward(slices.Sorted(maps.Keys(byPriority))) {
		levels = append(levels, byPriority[priority])
	}
	return levels
}

// await returns a channel that is closed when each of the objects has been tried.
func (w *waitlist) await(keys []object.Key) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited, w.done = sets.New(keys...), make(chan struct{})
	return w.done
}

func (w *waitlist) tried(key object.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaited.Has(key) && w.awaited.Delete(key).Len() == 0 {
		close(w.done)
	}
}
