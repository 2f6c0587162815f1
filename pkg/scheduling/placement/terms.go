package placement

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// tryTerms decides under the first term of clusterAffinities that can be met, from the one in use onwards.
func tryTerms(req Request, clusters []*clusterv1alpha1.Cluster) Decision {
	if req.Placement == nil || len(req.Placement.ClusterAffinities) == 0 {
		return newPlacer(req, clusters, nil).decide()
	}
	terms := req.Placement.ClusterAffinities
	inUse := indexOfTerm(req.Placement, req.Term)
	start := max(inUse, 0)
	// A Job's shares cannot move without losing their running pods, so it leaves its term only when it has none.
	stays := len(req.Current) > 0 && (req.Job != nil || req.Colocated || req.SingleCluster || req.Finished)
	if req.Reschedule && !stays || req.AssignedCluster != "" && !slices.ContainsFunc(req.Current, func(t workv1alpha2.TargetCluster) bool { return t.Name == req.AssignedCluster }) {
		start = 0
	}

	var failure Decision
	lacksCapacity := false
	for i := start; i < len(terms); i++ {
		decision := newPlacer(req, clusters, &terms[i]).decide()
		if decision.Scheduled() || decision.Deferred {
			decision.AffinityName = terms[i].AffinityName
			return decision
		}
		lacksCapacity = lacksCapacity || decision.InsufficientCapacity
		// The failure under the term in use is the one that keeps the copies.
		if i == start || i == inUse {
			failure = decision
		}
		if i == inUse && req.Job != nil && len(decision.Clusters) > 0 {
			break
		}
	}
	if failure.InsufficientCapacity = lacksCapacity; inUse >= 0 {
		failure.AffinityName = req.Term
	}
	return failure
}

func indexOfTerm(placement *policyv1alpha1.Placement, name string) int {
	return slices.IndexFunc(placement.ClusterAffinities, func(term policyv1alpha1.ClusterAffinityTerm) bool {
		return term.AffinityName == name
	})
}

// tiers returns the affinity followed by its overflow affinities. If one is invalid, every cluster is selected.
func (p *placer) tiers() ([]affinity, error) {
	specs := []*policyv1alpha1.ClusterAffinity{p.placement.ClusterAffinity}
	if p.term != nil {
		specs[0] = &p.term.ClusterAffinity
		if p.overflows {
			for i := range p.term.OverflowAffinities {
				specs = append(specs, &p.term.OverflowAffinities[i].ClusterAffinity)
			}
		}
	}
	tiers := make([]affinity, len(specs))
	for i, spec := range specs {
		var err error
		switch tiers[i], err = parseAffinity(spec); {
		case err != nil && p.term != nil:
			return []affinity{{}}, fmt.Errorf("a labelSelector in the term %s of clusterAffinities: %w", p.term.AffinityName, err)
		case err != nil:
			return []affinity{{}}, fmt.Errorf("clusterAffinity.labelSelector: %w", err)
		}
	}
	return tiers, nil
}

// byTier groups the candidates, the primary tier first.
func byTier(candidates []*candidate) [][]*candidate {
	var tiers [][]*candidate
	for _, c := range candidates {
		for len(tiers) <= c.tier {
			tiers = append(tiers, nil)
		}
		tiers[c.tier] = append(tiers[c.tier], c)
	}
	return slices.DeleteFunc(tiers, func(tier []*candidate) bool { return len(tier) == 0 })
}

// EqualForTerm reports whether two placements differ in nothing but terms of clusterAffinities other than this one.
func EqualForTerm(term string, a, b *policyv1alpha1.Placement) bool {
	if a == nil || b == nil {
		return false
	}
	i, j := indexOfTerm(a, term), indexOfTerm(b, term)
	if i < 0 || j < 0 {
		return false
	}
	before, after := *a, *b
	before.ClusterAffinities, after.ClusterAffinities = a.ClusterAffinities[i:i+1], b.ClusterAffinities[j:j+1]
	return equality.Semantic.DeepEqual(before, after)
}

// TermOf infers which term of a placement gave these targets, for a binding that no longer records it. That is the
// first term that selects the most of them.
func TermOf(placement *policyv1alpha1.Placement, targets []workv1alpha2.TargetCluster, clusters []*clusterv1alpha1.Cluster) string {
	if placement == nil {
		return ""
	}
	name, most := "", 0
	req := Request{Placement: placement, Current: sorted(targets)}
	req.Workload = slices.ContainsFunc(targets, func(t workv1alpha2.TargetCluster) bool { return t.Replicas > 0 })
	for i, term := range placement.ClusterAffinities {
		p := newPlacer(req, clusters, &placement.ClusterAffinities[i])
		tiers, err := p.tiers()
		selected := where(p.filterAllowed(tiers), isCurrent)
		if err == nil && len(selected) > most {
			name, most = term.AffinityName, len(selected)
		}
	}
	return name
}
