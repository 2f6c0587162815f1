package placement

import (
	"fmt"
	"slices"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// HeldSuffix follows the reason for rejecting a cluster in a verdict of RuleHeld.
const HeldSuffix = "; its copy is held until scheduling succeeds"

// HoldsCopies reports whether copies stay while a placement, which may be nil, cannot be met.
func HoldsCopies(placement *policyv1alpha1.Placement) bool {
	return placement == nil || placement.WhenUnschedulable != policyv1alpha1.UnschedulableDelete
}

// HeldClusters returns the clusters that keep a copy only because the placement cannot be met.
func (d Decision) HeldClusters() []string {
	var held []string
	for _, verdict := range d.Verdicts {
		if verdict.Rule == RuleHeld {
			held = append(held, verdict.Cluster)
		}
	}
	return held
}

// hold restores the copies that a decision would remove with nothing to replace them. A typo in a policy, or a label
// lost from a cluster, cannot be told apart from the intent to have no copies.
func (r Request) hold(d Decision) Decision {
	// A Job's remaining shares have taken up the parallelism of those that it lost.
	if !HoldsCopies(r.Placement) || len(d.Clusters) > 0 && (d.Scheduled() || r.Job != nil) {
		return d
	}
	for i, verdict := range d.Verdicts {
		at, current := slices.BinarySearchFunc(r.Current, workv1alpha2.TargetCluster{Name: verdict.Cluster}, byName)
		if !current || verdict.Chosen || !slices.Contains([]string{RuleAffinity, RuleTopology, RuleReadiness}, verdict.Rule) {
			continue
		}
		d.Clusters = append(d.Clusters, r.Current[at])
		d.Verdicts[i] = Verdict{verdict.Cluster, true, RuleHeld, verdict.Message + HeldSuffix}
		if d.Scheduled() {
			// Only a finished workload is scheduled successfully with no cluster.
			d.Verdicts[i].Rule, d.Verdicts[i].Message = RuleKept, verdict.Message+"; keeps the last copy, which has finished"
		}
	}
	slices.SortFunc(d.Clusters, byName)
	d.Retired = r.retire(d.Clusters)
	switch held := d.HeldClusters(); {
	case len(held) == 1:
		d.Message += fmt.Sprintf("; the copy on %s is held where it is", held[0])
	case len(held) > 1:
		d.Message += fmt.Sprintf("; the copies on %s and %d more are held where they are", held[0], len(held)-1)
	}
	return d
}
