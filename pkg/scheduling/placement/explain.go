package placement

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Explanation is a Decision with details that are too slow to compute, or change too often to store, on every reconcile.
type Explanation struct {
	Decision
	// TermName names the term of clusterAffinities that the verdicts are about, which may be in use or have failed.
	TermName string
	// Details are by cluster.
	Details map[string]Detail
	// SkippedTerms are the terms of clusterAffinities before the one in use or, if none can be met, all but that one.
	SkippedTerms []SkippedTerm
}

// Detail holds the figures behind one Verdict.
type Detail struct {
	// Weight is the cluster's weight in staticWeightList, or 0.
	Weight int64
	// AvailableReplicas is set if the placement depends on capacity, and the cluster's capacity is known.
	AvailableReplicas *int64
	// Unmet is the part of the affinity that the cluster fails, if the Verdict does not say.
	Unmet string
}

// SkippedTerm says why a term of clusterAffinities is not in use.
type SkippedTerm struct {
	Name, Message string
}

// Explain adds the details to a decision. req must be the request as it will be once the decision is stored.
func Explain(decision Decision, req Request, clusters []*clusterv1alpha1.Cluster) Explanation {
	req.Current = sorted(req.Current)
	explained := Explanation{Decision: decision, Details: map[string]Detail{}}
	var inUse *policyv1alpha1.ClusterAffinityTerm
	if terms := req.Placement.ClusterAffinities; len(terms) > 0 {
		at := max(indexOfTerm(req.Placement, decision.AffinityName), 0)
		inUse, explained.TermName = &terms[at], terms[at].AffinityName
		for i := range terms {
			if i < at || i > at && !decision.Scheduled() {
				explained.SkippedTerms = append(explained.SkippedTerms, skippedTerm(req, clusters, &terms[i]))
			}
		}
	}

	p := newPlacer(req, clusters, inUse)
	p.decide()
	tiers, _ := p.tiers()
	usesCapacity := p.Colocated || p.SingleCluster && !p.divided() || p.Workload && byCapacity(&p.placement) || p.Components && onOneCluster(p.bounds)
	for _, c := range p.candidates {
		var detail Detail
		if len(p.weights) > 0 {
			detail.Weight = int64(c.weight)
		}
		contends := c.verdict.Chosen || slices.Contains([]string{RuleCapacity, RuleSpread, RuleSingle, RuleKept}, c.verdict.Rule)
		if usesCapacity && contends && c.ready {
			if capacity, known := p.AvailableReplicas(c.Name); known {
				detail.AvailableReplicas = &capacity
			}
		}
		if c.verdict.Rule == RuleAffinity {
			if unmet := tiers[0].unmet(c.Cluster); unmet != c.verdict.Message {
				detail.Unmet = unmet
			}
		}
		explained.Details[c.Name] = detail
	}
	return explained
}

func skippedTerm(req Request, clusters []*clusterv1alpha1.Cluster, term *policyv1alpha1.ClusterAffinityTerm) SkippedTerm {
	switch trial := newPlacer(req, clusters, term).decide(); {
	case trial.Deferred:
		return SkippedTerm{term.AffinityName, "the capacity of its clusters is not known yet"}
	case !trial.Scheduled():
		return SkippedTerm{term.AffinityName, trial.Message}
	}
	return SkippedTerm{term.AffinityName, "could be met now, but placed copies do not move to it by themselves"}
}

// unmet is like mismatch, but names the first requirement of a selector that the cluster fails.
func (a affinity) unmet(cluster *clusterv1alpha1.Cluster) string {
	if byName := (affinity{ClusterAffinity: policyv1alpha1.ClusterAffinity{Exclude: a.Exclude, ClusterNames: a.ClusterNames}}); byName.mismatch(cluster) != "" {
		return byName.mismatch(cluster)
	}
	if a.labels != nil {
		requirements, _ := a.labels.Requirements()
		for _, requirement := range requirements {
			if !requirement.Matches(labels.Set(cluster.Labels)) {
				return "it fails " + requirement.String()
			}
		}
	}
	if a.FieldSelector != nil {
		for i, requirement := range a.FieldSelector.MatchExpressions {
			if !fieldsMatch(&policyv1alpha1.FieldSelector{MatchExpressions: a.FieldSelector.MatchExpressions[i : i+1]}, cluster) {
				return fmt.Sprintf("it fails %s %s (%s)", requirement.Key, strings.ToLower(string(requirement.Operator)), strings.Join(requirement.Values, ","))
			}
		}
	}
	return ""
}
