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

// FinishTasks brings the tasks in line with the scheduler's decision, and removes those that are over. decision is nil if
// the binding was not scheduled. rendered is the binding that the reports are about, or nil.
//
// It returns when the next grace period or toleration ends, if ever, and what state could not be preserved.
func FinishTasks(b, rendered *binding.Binding, s Input, decision *placement.Decision) (next time.Time, lost []error) {
	var kept []Task
	for _, task := range b.Spec.GracefulEvictionTasks {
		if overtaken(task, b) {
			continue
		}
		if decision != nil {
			// A move's own copy can be what a quota has no room for.
			scheduled := decision.Scheduled() || binding.IsMove(task) && overQuota(*decision)
			lost = append(lost, follow(&task, b, s, scheduled && reachesMember(b, s))...)
		}
		if abandoned(task, b, s, decision != nil) {
			continue
		}
		if task.CreationTimestamp != nil && !suppressed(task) {
			end := GraceDeadline(task)
			if s.Now.Before(end) {
				next = sooner(next, end)
			}
			if reportsOn(rendered, b, task) && replaced(task, b, s, !s.Now.Before(end)) {
				stays, until := awaited(task, s)
				if next = sooner(next, until); !stays {
					continue
				}
			}
		}
		if cluster := s.serving(task.FromCluster); cluster != nil && cluster.DeletionTimestamp != nil {
			next = sooner(next, cluster.DeletionTimestamp.Add(unjoinGrace))
		}
		kept = append(kept, task)
	}
	b.Spec.GracefulEvictionTasks = kept
	// Due has not seen the clusters that were only just chosen.
	for _, target := range b.Spec.Clusters {
		if cluster := s.member(target.Name); cluster != nil {
			_, until := expelledBy(b, cluster, s.Now)
			next = sooner(next, until)
		}
	}
	return next, lost
}

// awaited reports whether a copy that has been replaced stays for the workloads beside it, and until when if that is known.
func awaited(task Task, s Input) (stays bool, until time.Time) {
	if binding.PurgesDirectly(task) {
		return false, until
	}
	need := s.need(task.FromCluster)
	if end := task.CreationTimestamp.Add(s.Linger); need == MaybeNeeded && binding.IsMove(task) && s.Linger > 0 && s.Now.Before(end) {
		return true, end
	}
	return need == Needed, until
}

// GraceDeadline returns when a task that has a replacement stops waiting for that to be healthy.
func GraceDeadline(task Task) time.Time {
	return task.CreationTimestamp.Add(seconds(ptr.Deref(task.GracePeriodSeconds, defaultGraceSeconds)))
}

// follow starts a task's grace period, and any direct purge, when it gets a replacement. It stops the grace period
// when the task loses it.
func follow(task *Task, b *binding.Binding, s Input, replacement bool) (lost []error) {
	if !replacement {
		task.CreationTimestamp = nil
	}
	if !replacement || task.CreationTimestamp != nil {
		return nil
	}
	// Only whole seconds are stored. Rounding down would cut the grace period short.
	task.CreationTimestamp = new(metav1.NewTime(s.Now.Add(time.Second - 1)).Rfc3339Copy())
	if binding.PurgesDirectly(*task) {
		return nil
	}
	mode, preservation := ruleFor(b, *task)
	if purgesDirectly(b, *task) && !suppressed(*task) {
		task.PurgeMode = mode
	}
	if preservation != nil {
		task.PreservedLabelState, lost = preserve(preservation.Rules, s.Copies[task.FromCluster].Status)
	}
	return lost
}

// reachesMember reports whether any target can be given a copy now.
func reachesMember(b *binding.Binding, s Input) bool {
	return slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		cluster := s.member(target.Name)
		return cluster != nil && cluster.IsReady() && !binding.Suspended(b, target.Name)
	})
}

// abandoned reports whether a kept copy must go, replaced or not, because a user has said so.
func abandoned(task Task, b *binding.Binding, s Input, scheduled bool) bool {
	cluster := s.member(task.FromCluster)
	if binding.IsMove(task) {
		cluster = s.serving(task.FromCluster)
	}
	switch {
	case binding.PurgesDirectly(task):
		return s.Clusters[task.FromCluster] == nil && len(task.PreservedLabelState) == 0
	case cluster == nil:
		return true
	case task.SuppressDeletion != nil:
		// It must be out of the targets first, or the eviction would be undone instead.
		return !*task.SuppressDeletion && !HasCluster(b, task.FromCluster)
	}
	return scheduled && task.CreationTimestamp == nil && !placement.HoldsCopies(b.Spec.Placement) && !selected(b, cluster)
}

// reportsOn reports whether the Works were rendered with this task, these shares and this content. In the pass that
// changes any of them, a healthy report is about the old share.
func reportsOn(rendered, b *binding.Binding, task Task) bool {
	return rendered != nil && rendered.Spec.TemplateHash == b.Spec.TemplateHash &&
		slices.EqualFunc(rendered.Spec.Clusters, b.Spec.Clusters, func(x, y workv1alpha2.TargetCluster) bool {
			return x.Name == y.Name && x.Replicas == y.Replicas
		}) &&
		slices.ContainsFunc(rendered.Spec.GracefulEvictionTasks, func(was Task) bool {
			return was.FromCluster == task.FromCluster && was.PurgeMode == task.PurgeMode
		})
}

// replaced reports whether the targets are all healthy with their shares or, once the grace period is over, any has a
// copy at all.
func replaced(task Task, b *binding.Binding, s Input, overdue bool) bool {
	if len(b.Spec.Clusters) == 0 || binding.PurgesDirectly(task) && s.Removing.Has(task.FromCluster) {
		return false
	}
	healthy, present := true, false
	for _, target := range b.Spec.Clusters {
		if slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(t Task) bool { return t.FromCluster == target.Name && binding.IsMove(t) && !overtaken(t, b) }) {
			// It gives up replicas, perhaps because it cannot run them.
			continue
		}
		known := s.Copies[target.Name]
		// A copy that retains its replicas is healthy without having taken over any.
		short := binding.Divided(b) && known.Replicas != nil && *known.Replicas < target.Replicas
		healthy = healthy && !short && known.Current && known.Health == workv1alpha1.Healthy
		present = present || (known.Current || known.Held && binding.IsMove(task)) && known.Health != ""
	}
	return healthy || overdue && present
}
