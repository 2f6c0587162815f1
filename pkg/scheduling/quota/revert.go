package quota

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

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
