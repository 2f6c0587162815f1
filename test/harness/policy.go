package harness

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Policy builds a propagation policy. Unless told otherwise, it copies its templates to every cluster.
type Policy struct {
	// Templates are the objects that it was made for.
	Templates []client.Object

	meta metav1.ObjectMeta
	spec policyv1alpha1.PropagationSpec
}

// PolicyFor starts a policy that selects templates by name. It is in their namespace, or cluster-wide if they have none.
func PolicyFor(templates ...client.Object) *Policy {
	name := strings.ToLower(KindOf(templates[0]).Kind) + "-" + rand.String(5)
	p := &Policy{Templates: templates, meta: metav1.ObjectMeta{Namespace: templates[0].GetNamespace(), Name: name}}
	for _, template := range templates {
		p.AlsoFor(template)
	}
	return p
}

// AlsoFor selects one more object by name.
func (p *Policy) AlsoFor(obj client.Object) *Policy {
	apiVersion, kind := KindOf(obj).ToAPIVersionAndKind()
	selector := policyv1alpha1.ResourceSelector{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	p.spec.ResourceSelectors = append(p.spec.ResourceSelectors, selector)
	return p
}

// WholeKind selects every object of the templates' kinds in their namespace.
func (p *Policy) WholeKind() *Policy {
	for i := range p.spec.ResourceSelectors {
		p.spec.ResourceSelectors[i].Name = ""
	}
	return p
}

// Labelled selects those objects of WholeKind that have a label.
func (p *Policy) Labelled(key, value string) *Policy {
	for i := range p.spec.ResourceSelectors {
		p.spec.ResourceSelectors[i].LabelSelector = &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	return p.WholeKind()
}

// Named sets the name.
func (p *Policy) Named(name string) *Policy {
	p.meta.Name = name
	return p
}

// ClusterWide makes it a ClusterPropagationPolicy.
func (p *Policy) ClusterWide() *Policy {
	p.meta.Namespace = ""
	return p
}

// Priority sets the priority.
func (p *Policy) Priority(priority int32) *Policy {
	p.spec.Priority = &priority
	return p
}

// Affinity limits the clusters.
func (p *Policy) Affinity(affinity policyv1alpha1.ClusterAffinity) *Policy {
	p.spec.Placement.ClusterAffinity = &affinity
	return p
}

// On limits the clusters by name.
func (p *Policy) On(clusters ...string) *Policy {
	return p.Affinity(policyv1alpha1.ClusterAffinity{ClusterNames: clusters})
}

// OnLabel limits the clusters by a label.
func (p *Policy) OnLabel(key, value string) *Policy {
	return p.Affinity(policyv1alpha1.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}})
}

// Spread adds a spread constraint.
func (p *Policy) Spread(by policyv1alpha1.SpreadField, least, most int) *Policy {
	constraint := policyv1alpha1.SpreadConstraint{SpreadByField: by, MinGroups: least, MaxGroups: most}
	p.spec.Placement.SpreadConstraints = append(p.spec.Placement.SpreadConstraints, constraint)
	return p
}

// Duplicated gives each cluster the full count.
func (p *Policy) Duplicated() *Policy {
	p.spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Duplicated}
	return p
}

// Divided divides replicas equally.
func (p *Policy) Divided() *Policy {
	p.spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaScheduling{ReplicaSchedulingType: policyv1alpha1.Divided}
	return p
}

// Weight divides replicas by weight, and adds that of one cluster.
func (p *Policy) Weight(cluster string, weight int64) *Policy {
	if p.spec.Placement.ReplicaScheduling == nil {
		p.Divided().spec.Placement.ReplicaScheduling.WeightPreference = &policyv1alpha1.WeightPreference{}
	}
	list := &p.spec.Placement.ReplicaScheduling.WeightPreference.StaticWeightList
	*list = append(*list, policyv1alpha1.StaticWeight{TargetCluster: policyv1alpha1.ClusterAffinity{ClusterNames: []string{cluster}}, Weight: weight})
	return p
}

// Weights gives the weights of member1, member2 and so on.
func (p *Policy) Weights(weights ...int64) *Policy {
	for i, weight := range weights {
		p.Weight("member"+strconv.Itoa(i+1), weight)
	}
	return p
}

// With changes any other part of the spec.
func (p *Policy) With(change func(*policyv1alpha1.PropagationSpec)) *Policy {
	change(&p.spec)
	return p
}

// Namespaced returns the policy as a PropagationPolicy.
func (p *Policy) Namespaced() *policyv1alpha1.PropagationPolicy {
	return &policyv1alpha1.PropagationPolicy{ObjectMeta: p.meta, Spec: *p.spec.DeepCopy()}
}

// Object returns the policy as the kind that its scope calls for.
func (p *Policy) Object() client.Object {
	if p.meta.Namespace == "" {
		return &policyv1alpha1.ClusterPropagationPolicy{ObjectMeta: p.meta, Spec: *p.spec.DeepCopy()}
	}
	return p.Namespaced()
}

// ImageOverride builds an OverridePolicy that replaces a part of every image on some clusters, or on all.
func (ns Namespace) ImageOverride(name string, part policyv1alpha1.ImageComponent, value string, clusters ...string) *policyv1alpha1.OverridePolicy {
	return &policyv1alpha1.OverridePolicy{ObjectMeta: ns.Meta(name), Spec: policyv1alpha1.OverrideSpec{OverrideRules: []policyv1alpha1.OverrideRule{{
		TargetCluster: &policyv1alpha1.ClusterAffinity{ClusterNames: clusters},
		Overriders: policyv1alpha1.Overriders{
			ImageOverrider: []policyv1alpha1.ImageOverrider{{Component: part, Operator: policyv1alpha1.OperatorReplace, Value: value}},
		},
	}}}}
}
