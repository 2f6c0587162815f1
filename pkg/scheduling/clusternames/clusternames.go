package clusternames

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var specPath = field.NewPath("spec")

// List is a field that holds names of clusters.
type List struct {
	Path  *field.Path
	Names []string
}

// InAffinity returns the lists of an affinity, which may be nil.
func InAffinity(affinity *policyv1alpha1.ClusterAffinity, path *field.Path) []List {
	if affinity == nil {
		return nil
	}
	return []List{{path.Child("clusterNames"), affinity.ClusterNames}, {path.Child("exclude"), affinity.Exclude}}
}

// InPlacement returns the lists of a spec.placement.
func InPlacement(placement *policyv1alpha1.Placement) []List {
	path := specPath.Child("placement")
	lists := InAffinity(placement.ClusterAffinity, path.Child("clusterAffinity"))
	for i, term := range placement.ClusterAffinities {
		path := path.Child("clusterAffinities").Index(i)
		lists = append(lists, InAffinity(&term.ClusterAffinity, path)...)
		for j, tier := range term.OverflowAffinities {
			lists = append(lists, InAffinity(&tier.ClusterAffinity, path.Child("overflowAffinities").Index(j))...)
		}
	}
	if scheduling := placement.ReplicaScheduling; scheduling != nil && scheduling.WeightPreference != nil {
		path := path.Child("replicaScheduling", "weightPreference", "staticWeightList")
		for i, weight := range scheduling.WeightPreference.StaticWeightList {
			lists = append(lists, InAffinity(&weight.TargetCluster, path.Index(i).Child("targetCluster"))...)
		}
	}
	return lists
}

// InPolicy returns the lists of a propagation policy.
func InPolicy(spec *policyv1alpha1.PropagationSpec) []List {
	lists := InPlacement(&spec.Placement)
	if spec.Rollout != nil {
		for i, stage := range spec.Rollout.Stages {
			lists = append(lists, InAffinity(stage.Clusters, specPath.Child("rollout", "stages").Index(i).Child("clusters"))...)
		}
	}
	if suspension := spec.Suspension; suspension != nil && suspension.DispatchingOnClusters != nil {
		lists = append(lists, List{specPath.Child("suspension", "dispatchingOnClusters", "clusterNames"), suspension.DispatchingOnClusters.ClusterNames})
	}
	return lists
}

// InOverride returns the lists of an override policy.
func InOverride(spec *policyv1alpha1.OverrideSpec) []List {
	lists := InAffinity(spec.TargetCluster, specPath.Child("targetCluster"))
	for i, rule := range spec.OverrideRules {
		lists = append(lists, InAffinity(rule.TargetCluster, specPath.Child("overrideRules").Index(i).Child("targetCluster"))...)
	}
	return lists
}

// Warnings returns a message for each name that is not in existing, which must be sorted. It reports a name once, with
// the first field that has it, and only counts those past the limit.
func Warnings(lists []List, existing []string, limit int) []string {
	var sentences []string
	reported := map[string]bool{}
	for _, list := range lists {
		for _, name := range list.Names {
			if _, exists := slices.BinarySearch(existing, name); exists || reported[name] {
				continue
			}
			if reported[name] = true; len(reported) <= limit {
				sentences = append(sentences, fmt.Sprintf("%s: %s", list.Path, NotFoundMessage(name, existing)))
			}
		}
	}
	if more := len(reported) - limit; more > 0 {
		sentences = append(sentences, fmt.Sprintf("%d more of the names are not those of a Cluster", more))
	}
	return sentences
}

// NotFoundMessage says that no Cluster has a name, and which of the existing ones may have been meant.
func NotFoundMessage(name string, existing []string) string {
	text := fmt.Sprintf("no Cluster is named %.64q", name)
	// A third of a name may be wrong, up to three letters. Past that, a guess would mislead.
	nearest, least := "", min(3, max(1, len(name)/3))+1
	for _, candidate := range existing {
		if max(len(candidate)-len(name), len(name)-len(candidate)) >= least {
			continue
		}
		if edits := distance(strings.ToLower(name), candidate); edits < least {
			nearest, least = candidate, edits
		}
	}
	if nearest != "" {
		text += fmt.Sprintf(" (the nearest name is %q)", nearest)
	}
	return text
}

// distance is the edit distance between two names, with a swap of adjacent letters counted as one edit.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(last[j+1], row[j], last[j]) + 1
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
