package explain

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/internal/apis/review"
	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/failover"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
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
	if b != nil && !binding.SelfScheduled(b) {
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
		eviction := review.Eviction{Cluster: task.FromCluster, Reason: task.Reason, Message: task.Message}
		switch {
		case binding.PurgesDirectly(task):
			eviction.Awaits = "the copy goes before its replacement is made"
		case ptr.Deref(task.SuppressDeletion, false):
			eviction.Awaits = "the copy stays until the task's suppressDeletion is set to false"
		case task.CreationTimestamp == nil:
			eviction.Awaits = "the copy stays until a replacement can be scheduled"
		default:
			eviction.Awaits = "the copy goes once its replacement is healthy, or at " + failover.GraceEnd(task).UTC().Format(time.RFC3339)
		}
		s.Evictions = append(s.Evictions, eviction)
	}
}

func (s *story) tellRollout() {
	if s.Binding == nil || s.Binding.Spec.Rollout == nil {
		return
	}
	state := s.Binding.Spec.Rollout
	s.Rollout = &review.RolloutStanding{Phase: state.Phase, Message: state.Message, Stable: state.Stable, Stage: state.Stage}
	if stored := meta.FindStatusCondition(s.Binding.Status.Conditions, workv1alpha2.ConditionRolledOut); stored != nil && stored.ObservedGeneration == s.Binding.Generation {
		s.Rollout.Message = cmp.Or(state.Message, stored.Message)
	}
	stages, revisions := map[string]string{}, map[string]int64{}
	for _, stage := range state.Stages {
		s.Rollout.Stages = append(s.Rollout.Stages, stage.Name)
		for _, name := range stage.Clusters {
			stages[name] = stage.Name
		}
	}
	for _, revision := range state.Revisions {
		s.Rollout.Revision = revision.Number
		for _, name := range revision.Clusters {
			revisions[name] = revision.Number
		}
	}
	for i, cluster := range s.Clusters {
		if cluster.Chosen {
			item := &s.Clusters[i]
			item.Stage, item.Revision = stages[cluster.Name], cmp.Or(revisions[cluster.Name], state.Stable)
		}
	}
}
