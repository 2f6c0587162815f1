package memberhpa

import (
	"math"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// ScaledKind is the only kind whose members' counts come back to the hub.
var ScaledKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}

// MembersDecide reports whether the members' counts, not the template's, say how many replicas there are.
// Either argument may be nil.
func MembersDecide(template *unstructured.Unstructured, b *binding.Binding) bool {
	return template != nil && b != nil && binding.Divided(b) && binding.SelfScheduled(b) &&
		binding.Key(b).GroupKind() == ScaledKind && b.Spec.Resource.UID == template.GetUID() && MarksOn(template).Label == "true"
}

// Counts are the replicas that the members have chosen.
type Counts struct {
	ByCluster map[string]int32
	Total     int32
	// Generation is that of the oldest template that any of the copies was made from.
	Generation int64
}

// CountsOf returns nil unless every cluster of the binding is reachable and has reported on its present Work.
// A stored report does not count. Nor does any during an eviction, whose replicas may still be waiting for a cluster.
func CountsOf(reports aggregate.Reports) *Counts {
	spec := &reports.Binding.Spec
	if len(spec.Clusters) == 0 || len(spec.GracefulEvictionTasks) > 0 {
		return nil
	}
	counts := &Counts{ByCluster: map[string]int32{}, Generation: math.MaxInt64}
	for _, target := range spec.Clusters {
		cluster, work := reports.Clusters[target.Name], reports.Works[target.Name]
		if cluster == nil || !cluster.IsReady() || !delivered(work) {
			return nil
		}
		replicas, generation := interpreter.ReportedScale(work.Status.ManifestStatuses[0].Status)
		// The bound leaves room for the share of 1 that Follow gives to a cluster with none.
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

// Correct reports whether the total should replace the template's count. An edit first has to reach every member.
// The Counts may be nil.
func (c *Counts) Correct(template *unstructured.Unstructured) bool {
	if c == nil || c.Generation != template.GetGeneration() {
		return false
	}
	replicas, _, _ := unstructured.NestedInt64(template.Object, "spec", "replicas")
	return replicas != int64(c.Total)
}

// Differ reports whether some cluster's share is not what its member has chosen. The Counts may be nil.
func (c *Counts) Differ(b *binding.Binding) bool {
	return c != nil && slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return target.Replicas != c.share(target.Name)
	})
}

// share keeps a member that is at 0 in the placement, since the scheduler drops a cluster with no share.
func (c *Counts) share(cluster string) int32 {
	return max(c.ByCluster[cluster], min(c.Total, 1))
}

// Follow prepares for the scheduler a copy of the stored binding that has just accepted its template.
// Once the template has the members' total, the shares become their counts, so that scaling in drops no cluster. An
// increase is divided first, which gives a share to a cluster that had none. The Counts may be nil.
func Follow(b, stored *binding.Binding, counts *Counts) {
	if counts == nil || counts.Total != b.Spec.Replicas || counts.Total > stored.Spec.Replicas {
		if b.Spec.TemplateHash == stored.Spec.TemplateHash {
			// The shares of members at 0 come on top of the template's count, and nobody has asked for fewer.
			b.Spec.Replicas = max(b.Spec.Replicas, stored.Spec.Replicas)
		}
		return
	}
	b.Spec.Replicas = 0
	for i := range b.Spec.Clusters {
		target := &b.Spec.Clusters[i]
		target.Replicas = counts.share(target.Name)
		b.Spec.Replicas += target.Replicas
	}
}
