package aggregate

import (
	"math"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// ReplicaCounts returns the replicas that the members have chosen. It is nil unless every cluster of the binding is
// reachable and has reported on its current Work; a stored report does not count. It is also nil during an eviction,
// whose replicas may still be waiting for a cluster.
func (r Reports) ReplicaCounts() *memberhpa.Counts {
	spec := &r.Binding.Spec
	if len(spec.Clusters) == 0 || len(spec.GracefulEvictionTasks) > 0 {
		return nil
	}
	counts := &memberhpa.Counts{ByCluster: map[string]int32{}, Generation: math.MaxInt64}
	for _, target := range spec.Clusters {
		work := r.Works[target.Name]
		if !r.reachable(target.Name) || !delivered(work) {
			return nil
		}
		replicas, generation := interpreter.ReportedScale(work.Status.ManifestStatuses[0].Status)
		// The bound allows for the share of 1 that memberhpa.AdoptCounts gives to a cluster with none.
		if generation == 0 || replicas < 0 || replicas > math.MaxInt32-int32(len(spec.Clusters))-counts.Total {
			return nil
		}
		if state := spec.Rollout; state != nil && work.Annotations[flotillav1alpha1.RevisionAnnotation] != strconv.FormatInt(rollout.Latest(state).Number, 10) {
			// A copy that waits at an earlier revision keeps that one's generation, but has the scale of the latest.
			generation = rollout.Latest(state).TemplateGeneration
		}
		counts.ByCluster[target.Name] = replicas
		counts.Total += replicas
		counts.Generation = min(counts.Generation, generation)
	}
	return counts
}

func delivered(work *workv1alpha1.Work) bool {
	if work == nil || work.DeletionTimestamp != nil || ptr.Deref(work.Spec.SuspendDispatching, false) || len(work.Status.ManifestStatuses) == 0 {
		return false
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	return applied != nil && applied.Status == metav1.ConditionTrue && applied.ObservedGeneration == work.Generation
}
