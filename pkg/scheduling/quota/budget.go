package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Budget checks the hub's own changes to one workload against its namespace's quotas.
type Budget struct {
	Ledger *Ledger
	Key    object.Key
	// Baseline is what the workload keeps whatever the quotas say. Only growth beyond it can be rejected.
	Baseline *binding.Binding
	Usage    func(*binding.Binding) corev1.ResourceList
}

// DryRun schedules a trial binding, and gives it the reason QuotaExceeded if it would be rejected. It reserves nothing.
func (b Budget) DryRun(trial *binding.Binding, schedule func(*binding.Binding) placement.Decision) placement.Decision {
	smaller := b.AtCurrentSize(trial)
	decision := schedule(trial)
	if !decision.Scheduled() {
		return decision
	}
	rejection := b.Ledger.Check(b.Key, b.Usage(b.Baseline), b.Usage(trial))
	if rejection == nil || smaller != nil && b.DryRun(smaller, schedule).Scheduled() {
		return decision
	}
	decision.Reason, decision.Message = workv1alpha2.ReasonQuotaExceeded, rejection.Error()
	return decision
}

// AtCurrentSize returns a copy of a Divided binding that is scaling up, at its current size. Otherwise it returns nil.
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

// ReserveOrRevert reserves the usage of next. If a quota rejects that, it reverts as much of next as it must, and held
// reports whether that includes the new template. decision is nil if next was not scheduled.
func (b Budget) ReserveOrRevert(next *binding.Binding, content *binding.Content, in binding.ScheduleInput, decision *placement.Decision) (held bool, rejection error) {
	if decision != nil && decision.Scheduled() {
		rejection = b.Ledger.Reserve(b.Key, b.Usage(next))
	} else {
		rejection = b.reserveUnplaced(next)
	}
	if rejection == nil {
		return false, nil
	}
	if decision != nil {
		// An edit that fits where the workload already runs, such as a new image, need not wait for the rest.
		if revertPlacement(next, b.Baseline, content, in); b.reserveUnplaced(next) == nil || b.reserveCapped(next, content) {
			return false, rejection
		}
	}
	revertContent(next, b.Baseline, content, in)
	return true, rejection
}

// reserveCapped is for a Duplicated workload that changes from large pods to more small ones. Its copies keep their
// current replica count until their pods have been replaced.
func (b Budget) reserveCapped(next *binding.Binding, content *binding.Content) bool {
	charge, replicas := ChargeOf(next), ptr.Deref(ChargeOf(b.Baseline).ReplicaCap(), b.Baseline.Spec.Replicas)
	if charge.Earlier == nil || binding.Divided(next) || !content.HasReplicas() || content.Workload.Job != nil || replicas >= next.Spec.Replicas {
		return false
	}
	charge.Earlier.Replicas = &replicas
	charge.SetOn(next)
	return b.reserveUnplaced(next) == nil
}

// reserveUnplaced is for a binding whose evictions may be cancelled. Those copies resume unchecked, so an edit that
// would make them larger has to fit now.
func (b Budget) reserveUnplaced(next *binding.Binding) error {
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
		// A task with no producer only keeps the scheduler away from a cluster.
		if !binding.HasCluster(b, task.FromCluster) && task.Producer != "" && !binding.PurgesDirectly(task) {
			whole.Spec.Clusters = append(whole.Spec.Clusters, workv1alpha2.TargetCluster{Name: task.FromCluster, Replicas: ptr.Deref(task.Replicas, 0)})
		}
	}
	return whole
}

// rule is the rule in the verdict on a cluster that only a quota rejects.
const rule = "quota"

// revertPlacement undoes the scheduling of next. It stays on the clusters of before, except those that it must leave.
func revertPlacement(next, before *binding.Binding, content *binding.Content, in binding.ScheduleInput) {
	keepClusters(next, before, content, in)
	if binding.Divided(next) {
		return
	}
	for i, share := range next.Spec.Clusters {
		if share.Completions == nil {
			next.Spec.Clusters[i].Replicas = next.Spec.Replicas
		}
	}
}

// revertContent does the same, and also undoes the acceptance of the template, which holds the copies if it changed.
func revertContent(next, before *binding.Binding, content *binding.Content, in binding.ScheduleInput) {
	spec, old := &next.Spec, before.Spec.DeepCopy()
	spec.TemplateHash, spec.Rollout, spec.WorkloadAffinityGroups = old.TemplateHash, old.Rollout, old.WorkloadAffinityGroups
	spec.Replicas, spec.ReplicaRequirements, spec.Components = old.Replicas, old.ReplicaRequirements, old.Components
	if old.Resource.Name != "" {
		spec.Resource = old.Resource
	}
	if binding.Divided(before) && !binding.Divided(next) {
		// Otherwise each cluster would get the whole count.
		spec.Placement = old.Placement
	}
	keepAnnotation(next, before, workv1alpha2.DependenciesAnnotation)
	keepAnnotation(next, before, ChargeAnnotation)
	keepClusters(next, before, content, in)
}

func keepClusters(next, before *binding.Binding, content *binding.Content, in binding.ScheduleInput) {
	old := before.Spec.DeepCopy()
	next.Spec.Clusters, next.Spec.Retired = old.Clusters, old.Retired
	keepAnnotation(next, before, policyv1alpha1.AppliedPlacementAnnotation)
	keepAnnotation(next, before, flotillav1alpha1.AffinityTermAnnotation)
	keepAnnotation(next, before, flotillav1alpha1.RescheduledAnnotation)
	binding.KeepClusters(next, content, in)
}

func keepAnnotation(next, before *binding.Binding, key string) {
	delete(next.Annotations, key)
	if value := before.Annotations[key]; value != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
}

// RejectedDecision returns the decision to report when a quota has rejected one. kept is the binding as it will be stored.
func RejectedDecision(decision placement.Decision, kept *binding.Binding, rejection error) placement.Decision {
	rejected := placement.Decision{
		Clusters: kept.Spec.Clusters, Reason: workv1alpha2.ReasonQuotaExceeded, Message: rejection.Error(),
		AffinityName: kept.Annotations[flotillav1alpha1.AffinityTermAnnotation], Verdicts: slices.Clone(decision.Verdicts),
		Retired: ptr.Deref(kept.Spec.Retired, workv1alpha2.PodCounts{}),
	}
	for i, verdict := range rejected.Verdicts {
		switch {
		case binding.HasCluster(kept, verdict.Cluster):
			verdict.Chosen, verdict.Rule, verdict.Message = true, placement.RuleKept, "keeps what it has, as the change would exceed a quota"
		case verdict.Chosen:
			verdict.Chosen, verdict.Rule, verdict.Message = false, rule, "would be chosen, but the change would exceed a quota"
		}
		rejected.Verdicts[i] = verdict
	}
	return rejected
}
