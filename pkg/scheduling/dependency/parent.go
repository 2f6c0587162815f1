package dependency

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

type phase int

const (
	bound phase = iota
	// returning is a parent whose deleted binding is about to be recreated.
	returning
	// released is a parent that is gone from the hub, and whose copies stay on the members.
	released
)

// parent is what dependencies need to know of a binding.
type parent struct {
	Declaration

	key      object.Key
	phase    phase
	name, id string
	// wanted are its clusters, and own those of them that it does not have merely as a dependency.
	wanted, own sets.Set[string]
	// held are the clusters whose copy may be of an earlier version, with other needs.
	held sets.Set[string]
	// rolling is set if those include the clusters that have not rolled out.
	rolling bool
	// releasedOn are the clusters where it has left a copy running.
	releasedOn          sets.Set[string]
	requiredBy          []workv1alpha2.BindingSnapshot
	overwrite, preserve bool
}

// parentOf returns nil for a binding that affects no dependency. previous may be nil.
func parentOf(key object.Key, state State, overridden overriddenNeeds, previous *parent) *parent {
	b, releasedOn := state.Binding, state.releasedOn()
	annotation := b.Annotations[workv1alpha2.DependenciesAnnotation]
	if annotation == "" && state.Held.Len()+releasedOn.Len() == 0 {
		return nil
	}
	alone := binding.Binding{Spec: b.Spec}
	alone.Spec.RequiredBy = nil
	p := &parent{
		key: key, name: b.Name, id: b.Labels[workv1alpha2.IDLabel], releasedOn: releasedOn,
		// A job that will resume on a member keeps its PersistentVolumeClaims and other dependencies there.
		wanted: binding.WantedClusters(b).Insert(b.Spec.ResumeOn...), own: binding.WantedClusters(&alone).Insert(b.Spec.ResumeOn...),
		held: state.Held, requiredBy: b.Spec.RequiredBy,
		overwrite: b.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite,
		preserve:  ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false),
	}
	switch {
	case annotation == "":
		return p
	case previous != nil && previous.Annotation == annotation:
		if p.Declaration = previous.Declaration; slices.ContainsFunc(p.Needs, fromOverride) {
			p.Needs = slices.DeleteFunc(slices.Clone(p.Needs), fromOverride)
		}
	default:
		var err error
		if p.Declaration, err = parse(key, annotation); err != nil {
			p.held = p.wanted
		}
	}
	p.addOverridden(overridden)
	return p
}

// unbound returns what is left of a parent that has no binding, or nil.
func unbound(key object.Key, state State) *parent {
	w, releasedOn := state.Withdrawal, state.releasedOn()
	if w != nil && w.Spec.LastPlacement != nil {
		p := &parent{key: key, phase: returning, own: sets.New[string](), releasedOn: releasedOn}
		for _, target := range w.Spec.LastPlacement.Clusters {
			p.own.Insert(target.Name)
		}
		return p
	}
	if releasedOn.Len() > 0 {
		return &parent{key: key, phase: released, releasedOn: releasedOn}
	}
	return nil
}

// names returns the names under which dependencies may list it. A Withdrawal does not say which one its binding had.
func (p *parent) names() []string {
	if p.phase != bound {
		return []string{p.key.BindingName(), p.key.UniqueName()}
	}
	return []string{p.name}
}

// needs reports whether the parent depends on an object, and on which clusters. If the object's labels are unknown, any
// selector of its kind matches.
func (p *parent) needs(target Target) (clusters sets.Set[string], needed bool) {
	for _, need := range p.Needs {
		switch {
		case need.Kind.GroupKind() != target.Key.GroupKind():
		case need.Selector == nil && need.Name != target.Key.Name:
		case need.Selector != nil && !target.Unknown && !need.Selector.Matches(labels.Set(target.Labels)):
		case fromOverride(need):
			clusters, needed = clusters.Union(need.clusters), true
		default:
			return p.wanted, true
		}
	}
	return clusters, needed
}

// sameDemand reports whether two states of a parent, either of which may be nil, ask for the same in the same clusters.
func sameDemand(a, b *parent) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Annotation == b.Annotation && a.name == b.name && a.id == b.id && a.wanted.Equal(b.wanted) && sameOverridden(a, b)
}

func same(a, b *parent) bool {
	return sameDemand(a, b) && (a == nil || a.phase == b.phase && a.own.Equal(b.own) && a.held.Equal(b.held) &&
		a.releasedOn.Equal(b.releasedOn) &&
		a.overwrite == b.overwrite && a.preserve == b.preserve && equality.Semantic.DeepEqual(a.requiredBy, b.requiredBy))
}

// overriddenNeeds are the needs of a parent's overridden copies.
type overriddenNeeds struct {
	byID map[string]Need
	// unknown are the clusters whose copy could not be read.
	unknown sets.Set[string]
}

// overriddenNeedsOf may run scripts, so it must not be called under the Index's lock.
func overriddenNeedsOf(key object.Key, state State) (found overriddenNeeds) {
	if state.Binding == nil || state.Binding.Annotations[workv1alpha2.DependenciesAnnotation] == "" {
		return found
	}
	byManifest := map[*unstructured.Unstructured]sets.Set[string]{}
	for _, work := range state.Works {
		if work.Annotations[policyv1alpha1.AppliedOverridesAnnotation] == "" && work.Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation] == "" {
			continue
		}
		manifest := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
		if byManifest[manifest] == nil {
			byManifest[manifest] = sets.New[string]()
		}
		byManifest[manifest].Insert(strings.TrimPrefix(work.Namespace, clusterv1alpha1.ExecutionNamespacePrefix))
	}
	found.byID = map[string]Need{}
	for manifest, clusters := range byManifest {
		var declared Declaration
		asked, err := state.Dependencies(manifest)
		if err == nil {
			declared, err = Declare(key, asked)
		}
		if err != nil {
			found.unknown = found.unknown.Union(clusters)
		}
		for _, need := range declared.Needs {
			need.clusters = clusters.Union(found.byID[need.id()].clusters)
			found.byID[need.id()] = need
		}
	}
	return found
}

// addOverridden adds what the parent's overridden copies need and its template does not. Each such need holds only on
// the clusters whose copy has it, so a Secret that an override names for one cluster reaches no other. Nothing of this
// is stored: until the Works are rendered again, their clusters are held and keep what they have.
func (p *parent) addOverridden(overridden overriddenNeeds) {
	if len(overridden.unknown) > 0 {
		// What these copies need is unknown, so they lose nothing.
		p.held = p.held.Union(overridden.unknown)
	}
	added := overridden.byID
	if len(added) == 0 {
		return
	}
	for _, need := range p.Needs {
		delete(added, need.id())
	}
	for _, id := range slices.Sorted(maps.Keys(added)) {
		p.Needs = append(slices.Clip(p.Needs), added[id])
	}
}

func (n Need) id() string { return fmt.Sprintf("%s %q %v", n.Kind, n.Name, n.Selector) }

func fromOverride(need Need) bool { return need.clusters != nil }

// sameOverridden compares the needs of two parents whose templates need the same.
func sameOverridden(a, b *parent) bool {
	return slices.EqualFunc(a.Needs, b.Needs, func(x, y Need) bool {
		return x.clusters.Equal(y.clusters) && (!fromOverride(x) || x.id() == y.id())
	})
}
