package explain

import (
	"time"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"k8s.io/utils/ptr"
)

func (s *story) tellHolds() {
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

func (s *story) tellEvictions() {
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
