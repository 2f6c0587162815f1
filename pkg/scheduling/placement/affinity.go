package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// affinity is a ClusterAffinity with its label selector parsed. The zero value selects every cluster.
type affinity struct {
	policyv1alpha1.ClusterAffinity
	labels labels.Selector
}

func parseAffinity(spec *policyv1alpha1.ClusterAffinity) (affinity, error) {
	if spec == nil {
		return affinity{}, nil
	}
	if spec.LabelSelector == nil {
		return affinity{ClusterAffinity: *spec}, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.LabelSelector)
	if err != nil {
		return affinity{}, err
	}
	return affinity{ClusterAffinity: *spec, labels: selector}, nil
}

// mismatch says why the cluster is not selected, or returns "".
func (a affinity) mismatch(cluster *clusterv1alpha1.Cluster) string {
	switch {
	case slices.Contains(a.Exclude, cluster.Name):
		return "listed in clusterAffinity.exclude"
	case len(a.ClusterNames) > 0 && !slices.Contains(a.ClusterNames, cluster.Name):
		return "not listed in clusterAffinity.clusterNames"
	case a.labels != nil && !a.labels.Matches(labels.Set(cluster.Labels)):
		return "not selected by clusterAffinity.labelSelector"
	case a.FieldSelector != nil && !fieldsMatch(a.FieldSelector, cluster):
		return "not selected by clusterAffinity.fieldSelector"
	}
	return ""
}

func fieldsMatch(selector *policyv1alpha1.FieldSelector, cluster *clusterv1alpha1.Cluster) bool {
	for _, requirement := range selector.MatchExpressions {
		listed := slices.ContainsFunc(fieldOf(cluster, policyv1alpha1.SpreadField(requirement.Key)), func(value string) bool {
			return slices.Contains(requirement.Values, value)
		})
		if listed != (requirement.Operator == corev1.NodeSelectorOpIn) {
			return false
		}
	}
	return true
}

// fieldOf returns the cluster's values for a field: none if it is unset, and several only for zones.
func fieldOf(cluster *clusterv1alpha1.Cluster, field policyv1alpha1.SpreadField) []string {
	value := cluster.Name
	switch field {
	case policyv1alpha1.SpreadByZone:
		return cluster.Spec.Zones
	case policyv1alpha1.SpreadByRegion:
		value = cluster.Spec.Region
	case policyv1alpha1.SpreadByProvider:
		value = cluster.Spec.Provider
	}
	if value == "" {
		return nil
	}
	return []string{value}
}

// Selects reports whether an affinity selects a cluster. A nil one selects all, and an invalid one none.
func Selects(spec *policyv1alpha1.ClusterAffinity, cluster *clusterv1alpha1.Cluster) bool {
	parsed, err := parseAffinity(spec)
	return err == nil && parsed.mismatch(cluster) == ""
}

// IgnoresClusterChange reports whether a change to a cluster that has no copy cannot affect any decision or verdict
// under a placement. That is so if every affinity rejects the cluster for the same reason before and after.
func IgnoresClusterChange(placement *policyv1alpha1.Placement, before, after *clusterv1alpha1.Cluster) bool {
	return !anyAffinity(placement, func(spec *policyv1alpha1.ClusterAffinity) bool {
		parsed, err := parseAffinity(spec)
		reason := parsed.mismatch(before)
		return err != nil || reason == "" || reason != parsed.mismatch(after)
	})
}

// MaySelect reports whether any affinity of a placement, which may be nil, selects a cluster.
func MaySelect(placement *policyv1alpha1.Placement, cluster *clusterv1alpha1.Cluster) bool {
	return placement == nil || anyAffinity(placement, func(spec *policyv1alpha1.ClusterAffinity) bool { return Selects(spec, cluster) })
}

// anyAffinity reports whether any affinity of a placement, in any term or overflow tier, passes a test.
func anyAffinity(placement *policyv1alpha1.Placement, test func(*policyv1alpha1.ClusterAffinity) bool) bool {
	for i := range placement.ClusterAffinities {
		term := &placement.ClusterAffinities[i]
		if test(&term.ClusterAffinity) ||
			slices.ContainsFunc(term.OverflowAffinities, func(tier policyv1alpha1.OverflowAffinity) bool { return test(&tier.ClusterAffinity) }) {
			return true
		}
	}
	return len(placement.ClusterAffinities) == 0 && test(placement.ClusterAffinity)
}
