package propagation

import (
	"fmt"
	"slices"
	"sync"

	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// scheduler gives placement what it needs to know of the rest of the fleet.
type scheduler struct {
	c *Controller
	// deciding makes one step of reading what others have taken, deciding, and taking. Only a decision that depends
	// on capacity or on a group needs it.
	deciding sync.Mutex
	groups   *placement.GroupIndex
	waitlist *waitlist

	mu sync.Mutex
	// classes holds the value of each PriorityClass, and ranked the class that each object asks for.
	classes map[string]int32
	ranked  map[object.Key]string
}

func newScheduler(c *Controller) *scheduler {
	return &scheduler{c: c, groups: placement.NewGroupIndex(), waitlist: newWaitlist(), classes: map[string]int32{}, ranked: map[object.Key]string{}}
}

func (s *scheduler) hooks() hooks {
	return hooks{watches: watches{&schedulingv1.PriorityClass{}: s.classChanged}, bound: s.bound, run: s.retryWaiting}
}

// prepare adds the priority and the affinity groups to a binding that has just accepted its template.
// The pass may have no policy.
func (s *scheduler) prepare(p *pass, next *binding.Binding) error {
	next.Spec.WorkloadAffinityGroups = binding.AffinityGroups(next, p.template)
	if p.policy == nil || p.dormant {
		return nil
	}
	wanted := p.policy.Spec.SchedulePriority
	if next.Spec.SchedulePriority = nil; wanted == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ranked[p.key] = wanted.PriorityClassName
	value, exists := s.classes[wanted.PriorityClassName]
	if !exists {
		return fmt.Errorf("the PriorityClass %q of the policy's schedulePriority does not exist on the hub", wanted.PriorityClassName)
	}
	next.Spec.SchedulePriority = &workv1alpha2.SchedulePriority{Priority: value}
	return nil
}

func (s *scheduler) classChanged(obj metav1.Object, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.classes[obj.GetName()] = obj.(*schedulingv1.PriorityClass).Value; deleted {
		delete(s.classes, obj.GetName())
	}
	for key, class := range s.ranked {
		if class == obj.GetName() {
			s.c.specQueue.Add(key)
		}
	}
}

// schedule sets the binding's clusters, and holds them for it until bound tells what was stored.
func (s *scheduler) schedule(p *pass, next *binding.Binding, fleet binding.ScheduleInput) (placement.Decision, error) {
	spec := &next.Spec
	if placement.UsesCapacity(spec) || p.content.Colocated() || fleet.SingleCluster || spec.WorkloadAffinityGroups != nil {
		s.deciding.Lock()
		defer s.deciding.Unlock()
		fleet.Peers, fleet.AvailableReplicas = s.groups.Peers(p.key, spec.WorkloadAffinityGroups), s.measure(workloadOf(p.key, spec))
	}
	if fleet.AssignedCluster != "" {
		// They had their say when the member was chosen.
		fleet.Peers = placement.Peers{}
	}
	before := spec.Clusters
	decision, err := binding.Schedule(next, p.content, fleet)
	if err != nil {
		return decision, err
	}
	if spec.WorkloadAffinityGroups != nil {
		s.groups.Reserve(p.key, spec.WorkloadAffinityGroups, clustersOf(spec))
	}
	if (spec.Replicas > 0 || len(spec.Components) > 0) && !slices.Equal(before, spec.Clusters) {
		// The ledger gets a copy, since the client will decode its answer into next.
		needs := workv1alpha2.BindingSpec{ReplicaRequirements: spec.ReplicaRequirements, Components: spec.Components}
		s.c.Capacity.Reserve(workloadOf(p.key, needs.DeepCopy()), unfinished(next))
	}
	s.waitlist.set(p.key, decision.InsufficientCapacity || decision.Deferred, ptr.Deref(spec.SchedulePriority, workv1alpha2.SchedulePriority{}).Priority)
	return decision, nil
}

// measure asks the ledger about each cluster once at most, so that all of a decision sees the same answer.
func (s *scheduler) measure(workload capacity.Workload) func(string) (int64, bool) {
	measured := map[string]int64{}
	return func(cluster string) (int64, bool) {
		room, known := measured[cluster]
		if !known {
			if room, known = s.c.Capacity.Cluster(cluster).AvailableReplicas(workload); known {
				measured[cluster] = room
			}
		}
		return room, known
	}
}

// bound makes what is held for an object that of its stored binding.
func (s *scheduler) bound(key object.Key, b *binding.Binding) {
	defer s.waitlist.tried(key)
	if b == nil {
		s.c.Capacity.Commit(capacity.Workload{Key: key}, nil)
		s.wake(s.groups.Commit(key, nil, nil))
		s.waitlist.set(key, false, 0)
		s.forgetClass(key)
		return
	}
	s.c.Capacity.Commit(workloadOf(key, &b.Spec), unfinished(b))
	var clusters sets.Set[string]
	if b.Spec.WorkloadAffinityGroups != nil {
		clusters = clustersOf(&b.Spec)
	}
	s.wake(s.groups.Commit(key, b.Spec.WorkloadAffinityGroups, clusters))
}

// forgetClass is for an object with no binding. One that still exists may be waiting for its class.
func (s *scheduler) forgetClass(key object.Key) {
	s.mu.Lock()
	_, ranked := s.ranked[key]
	s.mu.Unlock()
	if ranked && len(s.c.templates.Get(key).ByAPIVersion) == 0 {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.ranked, key)
	}
}

func (s *scheduler) wake(peers []object.Key) {
	if len(peers) > 0 {
		s.c.specQueue.AddWithOpts(backlog, peers...)
	}
}

func workloadOf(key object.Key, spec *workv1alpha2.BindingSpec) capacity.Workload {
	return capacity.Workload{Key: key, Requirements: spec.ReplicaRequirements, Components: spec.Components}
}

// unfinished returns the targets whose copy has not run to its end.
func unfinished(b *binding.Binding) []workv1alpha2.TargetCluster {
	targets, kind := b.Spec.Clusters, binding.Key(b).GroupKind()
	for _, item := range b.Status.AggregatedStatus {
		if interpreter.ProgressOf(kind, item.Status).Finished {
			targets = slices.DeleteFunc(slices.Clone(targets), func(target workv1alpha2.TargetCluster) bool { return target.Name == item.ClusterName })
		}
	}
	return targets
}

func clustersOf(spec *workv1alpha2.BindingSpec) sets.Set[string] {
	clusters := sets.New[string]()
	for _, target := range spec.Clusters {
		clusters.Insert(target.Name)
	}
	return clusters
}
