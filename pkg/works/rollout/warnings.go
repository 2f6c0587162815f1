package rollout

import (
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/clusternames"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// EmptyStageWarning says why a rollout waits at a stage: it selects no Cluster, or excludes a name that no Cluster has.
// Otherwise it returns "".
func EmptyStageWarning(stage policyv1alpha1.RolloutStage, clusters []*clusterv1alpha1.Cluster) string {
	if stage.Clusters == nil {
		return ""
	}
	var names []string
	for _, cluster := range clusters {
		if placement.Selects(stage.Clusters, cluster) {
			return unknownExclusion(stage, clusters)
		}
		names = append(names, cluster.Name)
	}
	why := "the stage selects no Cluster"
	if at := slices.IndexFunc(stage.Clusters.ClusterNames, func(name string) bool { return !slices.Contains(names, name) }); at >= 0 {
		why += ": " + clusternames.NotFoundMessage(stage.Clusters.ClusterNames[at], names)
	}
	return why
}

// unknownExclusion says that a stage excludes a name which no Cluster has, or nothing. If that is a misspelling, the
// stage selects the very cluster that it was to spare.
func unknownExclusion(stage policyv1alpha1.RolloutStage, clusters []*clusterv1alpha1.Cluster) string {
	if stage.Clusters == nil || len(stage.Clusters.Exclude) == 0 {
		return ""
	}
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cluster.Name
	}
	for _, name := range stage.Clusters.Exclude {
		if !slices.Contains(names, name) {
			return "the stage's exclude may be misspelt: " + clusternames.NotFoundMessage(name, names)
		}
	}
	return ""
}
