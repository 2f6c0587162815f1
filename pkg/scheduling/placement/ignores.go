package placement

import (
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// IgnoresClusterChange reports whether an edit of a cluster that has no copy leaves every decision under a placement as it is,
// verdicts included: no affinity selects the cluster before or after, and for the same reason.
func IgnoresClusterChange(placement *policyv1alpha1.Placement, before, after *clusterv1alpha1.Cluster) bool {
	ignores := func(spec *policyv1alpha1.ClusterAffinity) bool {
		parsed, err := parseAffinity(spec)
		objection := parsed.objection(before)
		return err == nil && objection != "" && objection == parsed.objection(after)
	}
	if len(placement.ClusterAffinities) == 0 {
		return ignores(placement.ClusterAffinity)
	}
	for _, term := range placement.ClusterAffinities {
		if !ignores(&term.ClusterAffinity) {
			return false
		}
		for _, overflow := range term.OverflowAffinities {
			if !ignores(&overflow.ClusterAffinity) {
				return false
			}
		}
	}
	return true
}
