package failover

import (
	"slices"

	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// CancelRecovered cancels evictions whose cause is gone: that of a taint if the copy still exists, and any other while
// the workload fits nowhere else. A copy that was kept gets its share back without being restarted.
func CancelRecovered(b *binding.Binding, in Input, try ScheduleFunc) {
	recovered := func(task Task) bool {
		cluster := in.liveCluster(task.FromCluster)
		if cluster == nil || !cluster.IsReady() || in.Removing.Has(task.FromCluster) {
			return false
		}
		if taint, _ := untoleratedTaint(b, cluster, in.Now); taint != nil {
			return false
		}
		// An unhealthy copy is better than none, and can be repaired only as a target.
		return task.Producer == producerTaint ||
			task.Producer == producerApplication && (!suppressed(task) || in.Copies[task.FromCluster].Health == workv1alpha1.Healthy)
	}
	cancel := func(without func(*binding.Binding, Task, Input, ScheduleFunc) *binding.Binding) {
		for _, task := range slices.Clone(b.Spec.GracefulEvictionTasks) {
			if !recovered(task) {
				continue
			}
			if back := without(b, task, in, try); back != nil {
				b.Annotations, b.Spec.Clusters, b.Spec.GracefulEvictionTasks = back.Annotations, back.Spec.Clusters, back.Spec.GracefulEvictionTasks
			}
		}
	}
	if cancel(undoTaintEviction); !slices.ContainsFunc(b.Spec.GracefulEvictionTasks, recovered) {
		return
	}
	// If a quota rejects a workload that has targets, those may be the replacement already.
	if d := try(with(b)); d.Scheduled() || d.Deferred || overQuota(d) && len(b.Spec.Clusters) > 0 {
		return
	}
	cancel(cancelStranded)
}

// WithRestoredShares returns the stored binding plus the shares that CancelRecovered has restored in returned. Their
// pods never stopped, so no quota may reject them.
func WithRestoredShares(stored, returned *binding.Binding) *binding.Binding {
	if len(returned.Spec.GracefulEvictionTasks) == len(stored.Spec.GracefulEvictionTasks) {
		return stored
	}
	resumed := with(stored)
	resumed.Spec.GracefulEvictionTasks = slices.Clone(returned.Spec.GracefulEvictionTasks)
	for _, share := range returned.Spec.Clusters {
		if !binding.HasCluster(stored, share.Name) {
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
func withoutTask(b *binding.Binding, task Task, in Input) (back *binding.Binding, kept bool) {
	back, kept = with(b), !in.Job && !binding.PurgesDirectly(task)
	back.Spec.GracefulEvictionTasks = slices.DeleteFunc(back.Spec.GracefulEvictionTasks, func(t Task) bool { return t.FromCluster == task.FromCluster })
	if kept && !binding.HasCluster(b, task.FromCluster) {
		back.Spec.Clusters = append(back.Spec.Clusters, workv1alpha2.TargetCluster{Name: task.FromCluster, Replicas: ptr.Deref(task.Replicas, 0)})
	}
	return back, kept
}

// withoutTerm clears the term in use, because the scheduler does not go back to an earlier term of clusterAffinities by itself.
func withoutTerm(b *binding.Binding) *binding.Binding {
	earlier := with(b)
	delete(earlier.Annotations, flotillav1alpha1.AffinityTermAnnotation)
	return earlier
}

// undoTaintEviction returns the binding on the clusters that it had before a taint's task, or nil if it cannot go back.
func undoTaintEviction(b *binding.Binding, task Task, in Input, try ScheduleFunc) *binding.Binding {
	if task.Producer != producerTaint {
		return nil
	}
	back, kept := withoutTask(b, task, in)
	if !kept {
		return nil
	}
	back.Spec.Clusters = slices.DeleteFunc(back.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return target.Name != task.FromCluster && !slices.Contains(task.ClustersBeforeFailover, target.Name)
	})
	for _, candidate := range []*binding.Binding{back, withoutTerm(back)} {
		trial := with(candidate)
		if !placed(try(trial)) || !binding.HasCluster(trial, task.FromCluster) {
			continue
		}
		// A Service does not go back if its workload has moved permanently.
		if in.need(task.FromCluster) != Needed && slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
			return !binding.HasCluster(trial, target.Name) && in.need(target.Name) == Needed
		}) {
			return nil
		}
		return candidate
	}
	return nil
}

// cancelStranded returns the binding without the task, or nil if the task is all that keeps a copy.
func cancelStranded(b *binding.Binding, task Task, in Input, try ScheduleFunc) *binding.Binding {
	back, kept := withoutTask(b, task, in)
	if trial := with(back); placed(try(trial)) || binding.HasCluster(trial, task.FromCluster) && !binding.HeldClusters(trial).Has(task.FromCluster) {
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
