package explain

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

func (s *builder) addHolds() {
	hold := func(when bool, reason string) {
		if when {
			s.Holds = append(s.Holds, reason)
		}
	}
	b := s.Binding
	if b == nil && s.Withheld.Winner {
		// A problem may quote the policy, and there is no binding that would too.
		hold(s.Problem != "" || s.Dormant, "the reason is in a policy that you may not read")
		return
	}
	hold(s.Problem != "", s.Problem)
	hold(s.Dormant, "the policy is Lazy, and takes effect when the object next changes")
	hold(s.Failover != "", s.Failover)
	hold(s.Conflict != "", s.Conflict)
	if b != nil && !binding.ScheduledByHub(b) {
		suspended := b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Scheduling, false)
		hold(suspended, "scheduling is suspended by spec.suspension.scheduling of the binding "+b.Name)
		hold(!suspended, "its clusters are left to the scheduler "+b.Spec.SchedulerName)
	}
}

func (s *builder) addEvictions() {
	if s.Binding == nil {
		return
	}
	for _, task := range s.Binding.Spec.GracefulEvictionTasks {
		eviction := reviewv1alpha1.Eviction{Cluster: task.FromCluster, Reason: task.Reason, Message: task.Message}
		switch {
		case binding.PurgesDirectly(task):
			eviction.Awaits = "the copy goes before its replacement is made"
		case ptr.Deref(task.SuppressDeletion, false):
			eviction.Awaits = "the copy stays until the task's suppressDeletion is set to false"
		case task.CreationTimestamp == nil:
			eviction.Awaits = "the copy stays until a replacement can be scheduled"
		case binding.IsMove(task) && binding.HasCluster(s.Binding, task.FromCluster):
			eviction.Awaits = "the copy keeps its replicas until they are healthy elsewhere, or until " + failover.GraceDeadline(task).UTC().Format(time.RFC3339)
		case failover.KeptForWorkloads(task):
			eviction.Awaits = "the copy goes once it has a replacement, and the workloads that may use it have left"
		default:
			eviction.Awaits = "the copy goes once its replacement is healthy, or at " + failover.GraceDeadline(task).UTC().Format(time.RFC3339)
			if failover.StaysWhileNeeded(s.Binding) {
				eviction.Awaits += ", but not before the workloads that may use it"
			}
		}
		s.Evictions = append(s.Evictions, eviction)
	}
}

func (s *builder) addRollout() {
	if s.Binding == nil || s.Binding.Spec.Rollout == nil {
		return
	}
	state := s.Binding.Spec.Rollout
	s.Rollout = &reviewv1alpha1.RolloutStanding{
		Phase: state.Phase, Message: rollout.Describe(state), Revision: rollout.Latest(state).Number, Stable: state.Stable, Stage: state.Stage,
	}
	stages, assigned := map[string]string{}, rollout.AssignedRevisions(state)
	for _, stage := range state.Stages {
		s.Rollout.Stages = append(s.Rollout.Stages, stage.Name)
		for _, name := range stage.Clusters {
			stages[name] = stage.Name
		}
	}
	for i, cluster := range s.Clusters {
		if cluster.Chosen {
			s.Clusters[i].Stage, s.Clusters[i].Revision = stages[cluster.Name], assigned(cluster.Name)
		}
	}
}

// WorkloadReference names a Workload.
func WorkloadReference(namespace, name string) Reference {
	return Reference{APIVersion: kueue.GroupVersion.String(), Kind: "Workload", Namespace: namespace, Name: name}
}

func (s *builder) addQueue() {
	states := map[queuegate.State]string{queuegate.NotAdmitted: "Waiting", queuegate.Stopping: "Waiting", queuegate.Admitted: "Admitted", queuegate.Finished: "Finished"}
	if s.Verdict.State == queuegate.Unqueued {
		return
	}
	standing, w := &reviewv1alpha1.QueueStanding{State: states[s.Verdict.State]}, s.Workload
	if s.Queue = standing; w != nil && !s.mayRead(WorkloadReference(w.Namespace, w.Name)) {
		s.Withheld.Workload = true
		return
	}
	if standing.Message = s.Verdict.Message; w == nil {
		return
	}
	standing.Workload, standing.LocalQueue, standing.Priority = w.Name, w.Spec.QueueName, ptr.Deref(w.Spec.Priority, 0)
	if admission := w.Status.Admission; admission != nil {
		flavors := sets.New[string]()
		for _, assignment := range admission.PodSetAssignments {
			flavors.Insert(slices.Collect(maps.Values(assignment.Flavors))...)
		}
		standing.ClusterQueue, standing.Flavors = admission.ClusterQueue, sets.List(flavors)
	}
	if workload.Finished(w) {
		return
	}
	if quota := meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved); quota != nil && !workload.Reserved(w) {
		standing.Obstacles = append(standing.Obstacles, join("no quota", quota.Message))
	}
	if workload.Evicted(w) {
		evicted := meta.FindStatusCondition(w.Status.Conditions, kueue.Evicted)
		standing.Obstacles = append(standing.Obstacles, join("evicted", evicted.Reason, evicted.Message))
	}
	for _, check := range w.Status.AdmissionChecks {
		if check.State != kueue.CheckReady {
			standing.Obstacles = append(standing.Obstacles, join("admission check "+check.Name, string(check.State), check.Message))
		}
	}
}
