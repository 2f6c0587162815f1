package taintpolicy

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// decide returns the taints that the policies leave the cluster with, and a sentence on each change. Only the last
// word on a taint counts, so policies that disagree do not make it flap or renew its timeAdded.
func decide(cluster *clusterv1alpha1.Cluster, policies []policyv1alpha1.ClusterTaintPolicy) (taints []corev1.Taint, changes []string) {
	type verdict struct {
		taint  corev1.Taint
		add    bool
		policy string
	}
	var verdicts []verdict
	for _, policy := range slices.SortedFunc(slices.Values(policies), oldestFirst) {
		add, remove := conditionsMatch(policy.Spec.AddOnConditions, cluster), conditionsMatch(policy.Spec.RemoveOnConditions, cluster)
		if !add && !remove || policy.DeletionTimestamp != nil || !placement.Selects(policy.Spec.TargetClusters, cluster) {
			continue
		}
		for _, given := range policy.Spec.Taints {
			if failover.IsReadinessTaint(given) {
				continue
			}
			taint := corev1.Taint{Key: given.Key, Value: given.Value, Effect: given.Effect}
			verdicts = slices.DeleteFunc(verdicts, func(v verdict) bool { return v.taint.MatchTaint(&taint) })
			verdicts = append(verdicts, verdict{taint, !remove, policy.Name})
		}
	}

	taints = slices.Clone(cluster.Spec.Taints)
	for _, v := range verdicts {
		switch at := slices.IndexFunc(taints, func(t corev1.Taint) bool { return t.MatchTaint(&v.taint) }); {
		case v.add && at < 0:
			taints = append(taints, v.taint)
			changes = append(changes, "ClusterTaintPolicy "+v.policy+" added taint "+v.taint.ToString()+".")
		case !v.add && at >= 0:
			taints = slices.Delete(taints, at, at+1)
			changes = append(changes, "ClusterTaintPolicy "+v.policy+" removed taint "+v.taint.ToString()+".")
		}
	}
	return taints, changes
}

func oldestFirst(a, b policyv1alpha1.ClusterTaintPolicy) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// conditionsMatch reports whether there are matches, and the cluster passes them all.
func conditionsMatch(matches []policyv1alpha1.ConditionMatch, cluster *clusterv1alpha1.Cluster) bool {
	for _, match := range matches {
		condition := meta.FindStatusCondition(cluster.Status.Conditions, match.ConditionType)
		if condition == nil || slices.Contains(match.StatusValues, condition.Status) != (match.Operator == corev1.NodeSelectorOpIn) {
			return false
		}
	}
	return len(matches) > 0
}
