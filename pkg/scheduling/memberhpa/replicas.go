package memberhpa

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// ScaledKind is the only kind whose replica counts in the members are written back to the hub.
var ScaledKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}

// MembersDecide reports whether the members, not the template, decide the number of replicas. Either argument may be nil.
func MembersDecide(template *unstructured.Unstructured, b *binding.Binding) bool {
	return template != nil && b != nil && binding.Divided(b) && binding.ScheduledByHub(b) &&
		binding.Key(b).GroupKind() == ScaledKind && b.Spec.Resource.UID == template.GetUID() && MarksOn(template).Label == "true"
}

// Counts are the replicas that the members have chosen.
type Counts struct {
	ByCluster map[string]int32
	Total     int32
	// Generation is the oldest generation of the template that any copy was made from.
	Generation int64
}

// ShouldUpdate reports whether the total should be written to the template. It should not until an edit of the template
// has reached every member. c may be nil.
func (c *Counts) ShouldUpdate(template *unstructured.Unstructured) bool {
	if c == nil || c.Generation != template.GetGeneration() {
		return false
	}
	replicas, _, _ := unstructured.NestedInt64(template.Object, "spec", "replicas")
	return replicas != int64(c.Total)
}

// DifferFrom reports whether some cluster's share differs from what its member has chosen. c may be nil.
func (c *Counts) DifferFrom(b *binding.Binding) bool {
	return c != nil && slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return target.Replicas != c.share(target.Name)
	})
}

// share gives 1 to a member that has scaled to 0, because the scheduler drops a cluster with no share.
func (c *Counts) share(cluster string) int32 {
	return max(c.ByCluster[cluster], min(c.Total, 1))
}

// AdoptCounts prepares b, a copy of the stored binding that has just accepted its template, for the scheduler. Once the
// template has the members' total, their counts become the shares, so that scaling in drops no cluster. An increase is
// left to the scheduler, which gives a share to a cluster that had none. counts may be nil.
func AdoptCounts(b, stored *binding.Binding, counts *Counts) {
	if counts == nil || counts.Total != b.Spec.Replicas || counts.Total > stored.Spec.Replicas {
		if b.Spec.TemplateHash == stored.Spec.TemplateHash {
			// Members at 0 have a share of 1 on top of the template's count, and nobody has asked for fewer.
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
