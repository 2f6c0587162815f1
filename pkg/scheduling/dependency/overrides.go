package dependency

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// addOverridden adds what the parent's overridden copies need and its template does not. Each such need holds only on
// the clusters whose copy has it, so a Secret that an override names for one cluster reaches no other. Nothing of this
// is stored: until the Works are rendered again, their clusters are held and keep what they have.
func (p *parent) addOverridden(state State) {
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
	added := map[string]Need{}
	for manifest, clusters := range byManifest {
		var declared Declaration
		asked, err := state.Dependencies(manifest)
		if err == nil {
			declared, err = Declare(p.key, asked)
		}
		if err != nil {
			// What these copies need is unknown, so they lose nothing.
			p.held = p.held.Union(clusters)
		}
		for _, need := range declared.Needs {
			need.clusters = clusters.Union(added[need.id()].clusters)
			added[need.id()] = need
		}
	}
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
