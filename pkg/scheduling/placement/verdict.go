package placement

import (
	"fmt"
	"strings"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// The rules that a Verdict can name.
const (
	// RuleLifecycle rejects a cluster that is being deleted.
	RuleLifecycle = "lifecycle"
	// RuleEviction rejects a cluster that is in the binding's gracefulEvictionTasks.
	RuleEviction = "eviction"
	// RuleAffinity rejects a cluster that clusterAffinity does not select.
	RuleAffinity = "affinity"
	// RuleTopology rejects a cluster without the field or label of a spread constraint.
	RuleTopology = "topology"
	// RuleTaint rejects a cluster with a taint that is not tolerated.
	RuleTaint = "taint"
	// RuleAPI rejects a cluster that does not serve the object's kind.
	RuleAPI = "API"
	// RuleWorkloadAffinity rejects a cluster because of where the other workloads of a group are.
	RuleWorkloadAffinity = "workloadAffinity"
	// RuleCapacity gives a cluster a share, which may be none, by its available capacity.
	RuleCapacity = "capacity"
	// RuleReadiness keeps new replicas from a cluster that is not ready.
	RuleReadiness = "readiness"
	// RuleSpread rejects a cluster that does not fit the spread constraints.
	RuleSpread = "spread"
	// RuleWeight gives a cluster its share of the replicas, which may be none.
	RuleWeight = "weight"
	// RuleCopy gives a cluster the whole object.
	RuleCopy = "copy"
	// RuleJob applies to a Job whose progress limits where it can go.
	RuleJob = "job"
	// RuleSingle covers an object that goes to one cluster, however many its policy selects.
	RuleSingle = "single"
	// RuleFlavor rejects a cluster with no node of the flavor that the queue has assigned.
	RuleFlavor = "flavor"
	// RuleKept leaves a cluster as it is, or without a copy, because scheduling failed.
	RuleKept = "kept"
	// RuleHeld leaves a copy on a cluster that the placement does not allow, because it cannot be met.
	RuleHeld = "held"
)

// Verdict says why one cluster was or was not chosen.
type Verdict struct {
	Cluster string
	Chosen  bool
	Rule    string
	// Message has nothing specific to the cluster, so that equal verdicts can be grouped.
	Message string
}

// Grouped returns the verdicts as a binding stores them: one item for each reason, in the order of their first clusters.
func (d Decision) Grouped() []workv1alpha2.Verdict {
	groups := d.Groups
	index := map[Verdict]int{}
	for _, verdict := range d.Verdicts {
		cluster := verdict.Cluster
		verdict.Cluster = ""
		at, seen := index[verdict]
		if !seen {
			at, index[verdict] = len(groups), len(groups)
			groups = append(groups, workv1alpha2.Verdict{Chosen: verdict.Chosen, Rule: verdict.Rule, Message: verdict.Message})
		}
		groups[at].Clusters = append(groups[at].Clusters, cluster)
	}
	return groups
}

// Compact returns the decision with its verdicts grouped, which is small enough to cache for every object. d may be nil.
func (d *Decision) Compact() *Decision {
	if d == nil {
		return nil
	}
	compact := *d
	compact.Groups, compact.Verdicts = d.Grouped(), nil
	return &compact
}

// noFitMessage summarizes verdicts that reject every cluster.
func (d Decision) noFitMessage() string {
	const most = 8
	if len(d.Verdicts) == 0 {
		return "0/0 clusters are available: none has joined"
	}
	var reasons []string
	for i, group := range d.Grouped() {
		if i == most {
			reasons = append(reasons, "see status.verdicts for the rest")
			break
		}
		who := group.Clusters[0]
		if others := len(group.Clusters) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		reasons = append(reasons, fmt.Sprintf("%s (%s)", group.Message, who))
	}
	return fmt.Sprintf("0/%d clusters are available: %s", len(d.Verdicts), strings.Join(reasons, "; "))
}
