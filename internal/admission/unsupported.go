package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// This file lists the fields that the schemas accept and the hub does not act on. One whose neglect would put
// workloads in the wrong place, or there at the wrong time, is refused. The others get a warning.

func refuseUnsupported(spec *policyv1alpha1.PropagationSpec) field.ErrorList {
	var problems field.ErrorList
	refuse := func(used bool, path *field.Path, advice string) {
		if used {
			problems = append(problems, field.Forbidden(path, "not supported by this version of the hub: "+advice))
		}
	}
	placement := specPath.Child("placement")
	refuse(len(spec.Placement.ClusterAffinities) > 0, placement.Child("clusterAffinities"), "use clusterAffinity")
	refuse(spec.Placement.WorkloadAffinity != nil, placement.Child("workloadAffinity"), "use clusterAffinity")
	refuse(aggregated(spec.Placement), placement.Child("replicaScheduling", "replicaDivisionPreference"), "use Weighted in place of Aggregated")
	refuse(dynamic(spec.Placement), placement.Child("replicaScheduling", "weightPreference", "dynamicWeight"), "use staticWeightList")
	refuse(spec.ActivationPreference != "", specPath.Child("activationPreference"), "edits of a policy take effect at once")
	refuse(len(spec.DependentOverrides) > 0, specPath.Child("dependentOverrides"), "objects would be sent without their overrides")
	return problems
}

// idle collects warnings about fields that have no effect.
type idle []string

func (i *idle) note(used bool, path, consequence string) {
	if used {
		*i = append(*i, path+" has no effect in this version of the hub: "+consequence)
	}
}

func idleInPolicy(spec *policyv1alpha1.PropagationSpec) []string {
	var warnings idle
	const dependencies = "select the ConfigMaps, Secrets and other dependencies in a policy too"
	warnings.note(spec.PropagateDeps, "spec.propagateDeps", dependencies)
	warnings.note(spec.Association, "spec.association", dependencies)
	warnings.note(spec.Preemption == policyv1alpha1.PreemptAlways, "spec.preemption", "objects stay with the policy that claimed them")
	warnings.note(spec.Failover != nil, "spec.failover", "workloads stay on a failing cluster")
	warnings.note(spec.SchedulePriority != nil, "spec.schedulePriority", "workloads are scheduled as they come")
	return warnings
}

func idleInCluster(spec *clusterv1alpha1.ClusterSpec) []string {
	var warnings idle
	evicts := slices.ContainsFunc(spec.Taints, func(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute })
	warnings.note(evicts, "eviction by a NoExecute taint in spec.taints", "it acts as NoSchedule")
	warnings.note(spec.SyncMode == clusterv1alpha1.Pull, "spec.syncMode Pull", "there is no agent, so the cluster gets no objects")
	return warnings
}

func idleInBinding(spec, old map[string]any) []string {
	var warnings idle
	newly := func(name string) bool { return filled(spec[name]) && !filled(old[name]) }
	warnings.note(newly("requiredBy"), "spec.requiredBy", "copies go to spec.clusters only")
	warnings.note(newly("gracefulEvictionTasks"), "spec.gracefulEvictionTasks", "copies go to spec.clusters only")
	warnings.note(newly("rescheduleTriggeredAt"), "spec.rescheduleTriggeredAt", "edit the policy's placement to divide afresh")
	return warnings
}

func filled(value any) bool {
	items, isList := value.([]any)
	return value != nil && (!isList || len(items) > 0)
}
