package rollout

import (
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/clusternames"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// EmptyStageWarning says that a stage selects no Cluster, and why if it can. It is empty if the stage selects one.
func EmptyStageWarning(stage policyv1alpha1.RolloutStage, clusters []*clusterv1alpha1.Cluster) string {
	if stage.Clusters == nil {
		return ""
	}
	var names []string
	for _, cluster := range clusters {
		if placement.Selects(stage.Clusters, cluster) {
			return ""
		}
		names = append(names, cluster.Name)
	}
	why := "the stage selects no Cluster"
	if at := slices.IndexFunc(stage.Clusters.ClusterNames, func(name string) bool { return !slices.Contains(names, name) }); at >= 0 {
		why += ": " + clusternames.NotFoundMessage(stage.Clusters.ClusterNames[at], names)
	}
	return why
}
