package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Budget decides on the hub's own changes to one workload.
type Budget struct {
	Ledger *Ledger
	Key    object.Key
	// Baseline is what the workload has whatever the quotas say. Only growth beyond it can be refused.
	Baseline *binding.Binding
	Usage    func(*binding.Binding) corev1.ResourceList
}

// DryRun schedules a trial, and gives it the reason QuotaExceeded if it would be refused. It takes nothing.
func (b Budget) DryRun(trial *binding.Binding, schedule func(*binding.Binding) placement.Decision) placement.Decision {
	smaller := b.AtCurrentSize(trial)
	decision := schedule(trial)
	if !decision.Scheduled() {
		return decision
	}
	refusal := b.Ledger.Check(b.Key, b.Usage(b.Baseline), b.Usage(trial))
	if refusal == nil || smaller != nil && b.DryRun(smaller, schedule).Scheduled() {
		return decision
	}
	decision.Reason, decision.Message = workv1alpha2.ReasonQuotaExceeded, refusal.Error()
	return decision
}

// AtCurrentSize returns a copy of a Divided binding that waits for more replicas, at the size that it has. Otherwise it is nil.
func (b Budget) AtCurrentSize(next *binding.Binding) *binding.Binding {
	var size int32
	for _, share := range b.Baseline.Spec.Clusters {
		size += share.Replicas
	}
	if !binding.Divided(next) || size == 0 || size >= next.Spec.Replicas {
		return nil
	}
	smaller := next.DeepCopy()
	smaller.Spec.Replicas = size
	return smaller
}

// ReserveOrRevert sets aside what next uses. If that is refused, it takes back as much of next as it must, and held reports
// whether the template is among that. decision is nil if next was not scheduled.
func (b Budget) ReserveOrRevert(next *binding.Binding, content *binding.Content, fleet binding.ScheduleInput, decision *placement.Decision) (held bool, refusal error) {
	if decision != nil && decision.Scheduled() {
		refusal = b.Ledger.Reserve(b.Key, b.Usage(next))
	} else {
		refusal = b.takeUnplaced(next)
	}
	if refusal == nil {
		return false, nil
	}
	if decision != nil {
		// An edit that fits where the workload already runs, such as a new image, need not wait for the rest.
		if RevertPlacement(next, b.Baseline, content, fleet); b.takeUnplaced(next) == nil || b.takeCapped(next, content) {
			return false, refusal
		}
	}
	RevertContent(next, b.Baseline, content, fleet)
	return true, refusal
}

// takeCapped is for a Duplicated workload that trades large pods for more small ones. Its copies keep the replicas
// that they have until those are small.
func (b Budget) takeCapped(next *binding.Binding, content *binding.Content) bool {
	charge, replicas := ChargeOf(next), ptr.Deref(ChargeOf(b.Baseline).ReplicaCap(), b.Baseline.Spec.Replicas)
	if charge.Earlier == nil || binding.Divided(next) || !content.HasReplicas() || content.Workload.Job != nil || replicas >= next.Spec.Replicas {
		return false
	}
	charge.Earlier.Replicas = &replicas
	charge.SetOn(next)
	return b.takeUnplaced(next) == nil
}

// takeUnplaced is for a binding whose evictions may be called off. Those copies resume unchecked, so an edit that
// would make them larger has to fit now.
func (b Budget) takeUnplaced(next *binding.Binding) error {
	if len(next.Spec.GracefulEvictionTasks) > 0 {
		if err := b.Ledger.Check(b.Key, b.Usage(withEvicted(b.Baseline)), b.Usage(withEvicted(next))); err != nil {
			return err
		}
	}
	return b.Ledger.Reserve(b.Key, b.Usage(next))
}

// withEvicted returns b with a share for each evicted copy that still runs.
func withEvicted(b *binding.Binding) *binding.Binding {
	whole := b.DeepCopy()
	for _, task := range b.Spec.GracefulEvictionTasks {
		target := slices.ContainsFunc(b.Spec.Clusters, func(share workv1alpha2.TargetCluster) bool { return share.Name == task.FromCluster })
		// A task with no producer only keeps the scheduler away from a cluster.
		if !target && task.Producer != "" && !binding.PurgesDirectly(task) {
			whole.Spec.Clusters = append(whole.Spec.Clusters, workv1alpha2.TargetCluster{Name: task.FromCluster, Replicas: ptr.Deref(task.Replicas, 0)})
		}
	}
	return whole
}
