package failover

import (
	"slices"

	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// CancelRecovered calls off evictions whose cause is over: that of a taint if the copy is still there, and any other while the
// workload fits nowhere else. A copy that was kept takes up its share again, undisturbed.
func CancelRecovered(b *binding.Binding, s Input, try ScheduleFunc) {
	recovered := func(task Task) bool {
		cluster := s.member(task.FromCluster)
		if cluster == nil || !cluster.IsReady() || s.Removing.Has(task.FromCluster) {
			return false
		}
		if taint, _ := expelledBy(b, cluster, s.Now); taint != nil {
			return false
		}
		// An unhealthy copy is better than none, and can be repaired only as a target.
		return task.Producer == producerTaint ||
			task.Producer == producerApplication && (!suppressed(task) || s.Copies[task.FromCluster].Health == workv1alpha1.Healthy)
	}
	callOff := func(without func(*binding.Binding, Task, Input, ScheduleFunc) *binding.Binding) {
		for _, task := range slices.Clone(b.Spec.GracefulEvictionTasks) {
			if !recovered(task) {
				continue
			}
			if back := without(b, task, s, try); back != nil {
				b.Annotations, b.Spec.Clusters, b.Spec.GracefulEvictionTasks = back.Annotations, back.Spec.Clusters, back.Spec.GracefulEvictionTasks
			}
		}
	}
	if callOff(undone); !slices.ContainsFunc(b.Spec.GracefulEvictionTasks, recovered) {
		return
	}
	// If a quota refuses a workload that has targets, those may be the replacement already.
	if d := try(with(b)); d.Scheduled() || d.Deferred || overQuota(d) && len(b.Spec.Clusters) > 0 {
		return
	}
	callOff(calledOff)
}

// WithRestoredShares returns the stored binding with the shares that Return has given back to its successor. Their pods never
// stopped, so no quota may refuse them.
func WithRestoredShares(stored, returned *binding.Binding) *binding.Binding {
	if len(returned.Spec.GracefulEvictionTasks) == len(stored.Spec.GracefulEvictionTasks) {
		return stored
	}
	resumed := with(stored)
	resumed.Spec.GracefulEvictionTasks = slices.Clone(returned.Spec.GracefulEvictionTasks)
	for _, share := range returned.Spec.Clusters {
		if !HasCluster(stored, share.Name) {
			resumed.Spec.Clusters = append(resumed.Spec.Clusters, share)
		}
	}
	if returned.Annotations[flotillav1alpha1.AffinityTermAnnotation] == "" {
		// Under the later term, the scheduler would drop the cluster again.
		delete(resumed.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	}
	return resumed
}

// withoutTask returns a copy of the binding without the task, and whether that cluster has its share again.
func withoutTask(b *binding.Binding, task Task, s Input) (back *binding.Binding, kept bool) {
	back, kept = with(b), !s.Job && !binding.PurgesDirectly(task)
	back.Spec.GracefulEvictionTasks = slices.DeleteFunc(back.Spec.GracefulEvictionTasks, func(t Task) bool { return t.FromCluster == task.FromCluster })
	if kept && !HasCluster(b, task.FromCluster) {
		back.Spec.Clusters = append(back.Spec.Clusters, workv1alpha2.TargetCluster{Name: task.FromCluster, Replicas: ptr.Deref(task.Replicas, 0)})
	}
	return back, kept
}

// withoutTerm lets the scheduler find a cluster in an earlier term of clusterAffinities, where it does not look by itself.
func withoutTerm(b *binding.Binding) *binding.Binding {
	earlier := with(b)
	delete(earlier.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	return earlier
}

// undone returns the binding on the clusters that it had before a taint's task, or nil if it cannot go back.
func undone(b *binding.Binding, task Task, s Input, try ScheduleFunc) *binding.Binding {
	if task.Producer != producerTaint {
		return nil
	}
	back, kept := withoutTask(b, task, s)
	if !kept {
		return nil
	}
	back.Spec.Clusters = slices.DeleteFunc(back.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return target.Name != task.FromCluster && !slices.Contains(task.ClustersBeforeFailover, target.Name)
	})
	for _, candidate := range []*binding.Binding{back, withoutTerm(back)} {
		trial := with(candidate)
		if !placed(try(trial)) || !HasCluster(trial, task.FromCluster) {
			continue
		}
		// A Service does not go back without the workload that has moved for good.
		if s.need(task.FromCluster) != Needed && slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
			return !HasCluster(trial, target.Name) && s.need(target.Name) == Needed
		}) {
			return nil
		}
		return candidate
	}
	return nil
}

// calledOff returns the binding without the task, or nil if the task is all that keeps a copy.
func calledOff(b *binding.Binding, task Task, s Input, try ScheduleFunc) *binding.Binding {
	back, kept := withoutTask(b, task, s)
	if trial := with(back); placed(try(trial)) || HasCluster(trial, task.FromCluster) && !binding.HeldClusters(trial).Has(task.FromCluster) {
		return back
	}
	switch earlier := withoutTerm(back); {
	case placed(try(with(earlier))):
		return earlier
	case kept:
		return nil
	}
	return back
}
