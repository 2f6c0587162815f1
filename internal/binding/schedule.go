package binding

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/internal/interpreter"
	"github.com/flotilla-federation/flotilla/internal/placement"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Fleet is the world in which a binding is scheduled.
type Fleet struct {
	Clusters []*clusterv1alpha1.Cluster
	// Progress is how far each cluster's copy has run, for kinds that come to an end.
	Progress map[string]interpreter.Progress
	// Draining are clusters that may still have, or still be reported with, a copy that is no longer wanted.
	Draining sets.Set[string]
}

// Schedule sets the clusters of a binding that has accepted content, and returns the reasons.
func Schedule(b *Binding, content *Content, fleet Fleet) (placement.Decision, error) {
	applied, err := json.Marshal(b.Spec.Placement)
	if err != nil {
		return placement.Decision{}, fmt.Errorf("encoding the placement: %w", err)
	}
	request := requestOf(b, content, fleet)
	request.Replan = b.Annotations[policyv1alpha1.AppliedPlacementAnnotation] != string(applied)
	decision := placement.Decide(request, fleet.Clusters)
	if decision.Scheduled() {
		b.Annotations = merge(b.Annotations, map[string]string{policyv1alpha1.AppliedPlacementAnnotation: string(applied)})
	}
	store(b, decision)
	return decision, nil
}

// Keep only takes clusters that are leaving the fleet out of a binding that is not to be scheduled.
// Content may be nil.
func Keep(b *Binding, content *Content, fleet Fleet) {
	store(b, placement.Keep(requestOf(b, content, fleet), fleet.Clusters))
}

func requestOf(b *Binding, content *Content, fleet Fleet) placement.Request {
	request := placement.Request{
		UID: b.Spec.Resource.UID, APIVersion: b.Spec.Resource.APIVersion, Kind: b.Spec.Resource.Kind,
		Placement: b.Spec.Placement, Replicas: b.Spec.Replicas, Current: b.Spec.Clusters,
		Workload: content.Counted(),
	}
	for _, task := range b.Spec.GracefulEvictionTasks {
		request.Evicted = append(request.Evicted, task.FromCluster)
	}
	if !request.Workload || content.Workload.Job == nil {
		return request
	}
	job := content.Workload.Job
	request.Job = &placement.Job{
		Completions: job.Completions, Indexed: job.Indexed, Finished: job.Finished,
		Retired: ptr.Deref(b.Spec.Retired, workv1alpha2.PodCounts{}), Draining: fleet.Draining,
		Progress: make(map[string]placement.Progress, len(fleet.Progress)),
	}
	for cluster, progress := range fleet.Progress {
		request.Job.Progress[cluster] = placement.Progress(progress)
	}
	return request
}

func store(b *Binding, decision placement.Decision) {
	b.Spec.Clusters = decision.Clusters
	if decision.Retired != (workv1alpha2.PodCounts{}) {
		b.Spec.Retired = &decision.Retired
	}
}
