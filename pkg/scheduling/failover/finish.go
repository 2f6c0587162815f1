package failover

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

const defaultGraceSeconds = 600

// FinishTasks updates the tasks for the scheduler's decision, and removes those that are complete. decision is nil if
// the binding was not scheduled. rendered is the binding that the current Works were rendered from, or nil.
//
// It returns when the next grace period or toleration ends, if ever, and what state could not be preserved.
func FinishTasks(b, rendered *binding.Binding, in Input, decision *placement.Decision) (next time.Time, lost []error) {
	var kept []Task
	for _, task := range b.Spec.GracefulEvictionTasks {
		if moveObsolete(task, b) {
			continue
		}
		if decision != nil {
			// The move's old copy may itself be what exceeds the quota.
			scheduled := decision.Scheduled() || binding.IsMove(task) && overQuota(*decision)
			lost = append(lost, trackReplacement(&task, b, in, scheduled && reachesMember(b, in))...)
		}
		if deletionRequested(task, b, in, decision != nil) {
			continue
		}
		if task.CreationTimestamp != nil && !suppressed(task) {
			end := GraceDeadline(task)
			if in.Now.Before(end) {
				next = earliest(next, end)
			}
			if reportsCurrent(rendered, b, task) && replaced(task, b, in, !in.Now.Before(end)) {
				stays, until := keptForUsers(task, in)
				if next = earliest(next, until); !stays {
					continue
				}
			}
		}
		if cluster := in.serving(task.FromCluster); cluster != nil && cluster.DeletionTimestamp != nil {
			next = earliest(next, cluster.DeletionTimestamp.Add(unjoinGrace))
		}
		kept = append(kept, task)
	}
	b.Spec.GracefulEvictionTasks = kept
	// DueEvictions has not seen the clusters that were only just chosen.
	for _, target := range b.Spec.Clusters {
		if cluster := in.liveCluster(target.Name); cluster != nil {
			_, until := untoleratedTaint(b, cluster, in.Now)
			next = earliest(next, until)
		}
	}
	return next, lost
}

// keptForUsers reports whether a replaced copy stays for the workloads on its cluster, and until when if that is known.
func keptForUsers(task Task, in Input) (stays bool, until time.Time) {
	if binding.PurgesDirectly(task) {
		return false, until
	}
	need := in.need(task.FromCluster)
	if end := task.CreationTimestamp.Add(in.Linger); need == MaybeNeeded && binding.IsMove(task) && in.Linger > 0 && in.Now.Before(end) {
		return true, end
	}
	return need == Needed, until
}

// GraceDeadline returns when a task that has a replacement stops waiting for that to be healthy.
func GraceDeadline(task Task) time.Time {
	return task.CreationTimestamp.Add(seconds(ptr.Deref(task.GracePeriodSeconds, defaultGraceSeconds)))
}

// trackReplacement starts a task's grace period, and any direct purge, when it gets a replacement. It stops the grace
// period if the replacement is lost.
func trackReplacement(task *Task, b *binding.Binding, in Input, replacement bool) (lost []error) {
	if !replacement {
		task.CreationTimestamp = nil
	}
	if !replacement || task.CreationTimestamp != nil {
		return nil
	}
	// Only whole seconds are stored. Rounding down would cut the grace period short.
	task.CreationTimestamp = new(metav1.NewTime(in.Now.Add(time.Second - 1)).Rfc3339Copy())
	if binding.PurgesDirectly(*task) {
		return nil
	}
	mode, preservation := ruleFor(b, *task)
	if purgesDirectly(b, *task) && !suppressed(*task) {
		task.PurgeMode = mode
	}
	if preservation != nil {
		task.PreservedLabelState, lost = preserve(preservation.Rules, in.Copies[task.FromCluster].Status)
	}
	return lost
}

// reachesMember reports whether any target can be given a copy now.
func reachesMember(b *binding.Binding, in Input) bool {
	return slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		cluster := in.liveCluster(target.Name)
		return cluster != nil && cluster.IsReady() && !binding.Suspended(b, target.Name)
	})
}

// deletionRequested reports whether a user's action removes a kept copy, whether or not it has been replaced.
func deletionRequested(task Task, b *binding.Binding, in Input, scheduled bool) bool {
	cluster := in.liveCluster(task.FromCluster)
	if binding.IsMove(task) {
		cluster = in.serving(task.FromCluster)
	}
	switch {
	case binding.PurgesDirectly(task):
		return in.Clusters[task.FromCluster] == nil && len(task.PreservedLabelState) == 0
	case cluster == nil:
		return true
	case task.SuppressDeletion != nil:
		// It must be out of the targets first, or the eviction would be undone instead.
		return !*task.SuppressDeletion && !binding.HasCluster(b, task.FromCluster)
	}
	return scheduled && task.CreationTimestamp == nil && !placement.HoldsCopies(b.Spec.Placement) && !placement.MaySelect(b.Spec.Placement, cluster)
}

// reportsCurrent reports whether the Works were rendered with this task, these shares and this content. In the
// reconcile that changes any of them, a healthy report is still about the old share.
func reportsCurrent(rendered, b *binding.Binding, task Task) bool {
	return rendered != nil && rendered.Spec.TemplateHash == b.Spec.TemplateHash &&
		slices.EqualFunc(rendered.Spec.Clusters, b.Spec.Clusters, func(x, y workv1alpha2.TargetCluster) bool {
			return x.Name == y.Name && x.Replicas == y.Replicas
		}) &&
		binding.HasTask(rendered, task.FromCluster, func(was Task) bool { return was.PurgeMode == task.PurgeMode })
}

// replaced reports whether the targets are all healthy with their shares or, once the grace period is over, any has a
// copy at all.
func replaced(task Task, b *binding.Binding, in Input, overdue bool) bool {
	if len(b.Spec.Clusters) == 0 || binding.PurgesDirectly(task) && in.Removing.Has(task.FromCluster) {
		return false
	}
	healthy, present := true, false
	for _, target := range b.Spec.Clusters {
		if binding.HasTask(b, target.Name, func(t Task) bool { return binding.IsMove(t) && !moveObsolete(t, b) }) {
			// It gives up replicas, perhaps because it cannot run them.
			continue
		}
		known := in.Copies[target.Name]
		// A copy that retains its replicas is healthy without having taken over any.
		short := binding.Divided(b) && known.Replicas != nil && *known.Replicas < target.Replicas
		healthy = healthy && !short && known.Current && known.Health == workv1alpha1.Healthy
		present = present || (known.Current || known.Held && binding.IsMove(task)) && known.Health != ""
	}
	return healthy || overdue && present
}
