package memberhpa

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// ScaledKind is the only kind whose members' counts come back to the hub.
var ScaledKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}

// MembersDecide reports whether the members' counts, not the template's, say how many replicas there are.
// Either argument may be nil.
func MembersDecide(template *unstructured.Unstructured, b *binding.Binding) bool {
	return template != nil && b != nil && binding.Divided(b) && binding.ScheduledByHub(b) &&
		binding.Key(b).GroupKind() == ScaledKind && b.Spec.Resource.UID == template.GetUID() && MarksOn(template).Label == "true"
}

// Counts are the replicas that the members have chosen.
type Counts struct {
	ByCluster map[string]int32
	Total     int32
	// Generation is that of the oldest template that any of the copies was made from.
	Generation int64
}

// ShouldUpdate reports whether the total should replace the template's count. An edit first has to reach every member.
// The Counts may be nil.
func (c *Counts) ShouldUpdate(template *unstructured.Unstructured) bool {
	if c == nil || c.Generation != template.GetGeneration() {
		return false
	}
	replicas, _, _ := unstructured.NestedInt64(template.Object, "spec", "replicas")
	return replicas != int64(c.Total)
}

// DifferFrom reports whether some cluster's share is not what its member has chosen. The Counts may be nil.
func (c *Counts) DifferFrom(b *binding.Binding) bool {
	return c != nil && slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return target.Replicas != c.share(target.Name)
	})
}

// share keeps a member that is at 0 in the placement, since the scheduler drops a cluster with no share.
func (c *Counts) share(cluster string) int32 {
	return max(c.ByCluster[cluster], min(c.Total, 1))
}

// AdoptCounts prepares for the scheduler a copy of the stored binding that has just accepted its template.
// Once the template has the members' total, the shares become their counts, so that scaling in drops no cluster. An
// increase is divided first, which gives a share to a cluster that had none. The Counts may be nil.
func AdoptCounts(b, stored *binding.Binding, counts *Counts) {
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
