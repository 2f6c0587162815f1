package render

import (
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// memo holds what many of an object's Works have in common, so that it is computed once and they share its memory.
type memo struct {
	workName  func() string
	overrides func() []*override.Policy
	budget    *override.Budget
	variants  map[variant]overridden
	shares    map[shareOf]*unstructured.Unstructured
	// models are by the manifest that they were made from.
	models map[*unstructured.Unstructured]model
}

type shareOf struct {
	content               *binding.Content
	replicas, completions int32
}

// model is the manifest of one Work, with the labels and annotations that the Work had when it was built.
type model struct {
	labels, annotations map[string]string
	manifests           []workv1alpha1.Manifest
}

func (in Input) newMemo() *memo {
	return &memo{
		workName:  sync.OnceValue(in.workName),
		overrides: sync.OnceValue(func() []*override.Policy { return override.Select(in.Content.Template, in.Overrides) }),
		budget:    override.NewBudget(len(in.Clusters)), variants: map[variant]overridden{},
		shares: map[shareOf]*unstructured.Unstructured{}, models: map[*unstructured.Unstructured]model{},
	}
}

// revised returns the content at the size of a share.
func (c *memo) revised(content *binding.Content, share workv1alpha2.TargetCluster) (manifest *unstructured.Unstructured, err error) {
	key := shareOf{content, share.Replicas, ptr.Deref(share.Completions, -1)}
	if manifest = c.shares[key]; manifest == nil {
		if manifest, err = content.Rules.Revise(content.Manifest, share); err == nil {
			c.shares[key] = manifest
		}
	}
	return manifest, err
}

// fits reports whether a Work differs from the model's only in its cluster.
func (m model) fits(work *workv1alpha1.Work) bool {
	for key, value := range work.Labels {
		if own, found := m.labels[key]; !found || own != value && key != workv1alpha1.IDLabel {
			return false
		}
	}
	return m.manifests != nil && len(work.Labels) == len(m.labels) && maps.Equal(work.Annotations, m.annotations)
}

// shareAnnotations makes rendered Works with equal annotations share one map.
func shareAnnotations(works []*workv1alpha1.Work) []*workv1alpha1.Work {
	for i := 1; i < len(works); i++ {
		if maps.Equal(works[i].Annotations, works[i-1].Annotations) {
			works[i].Annotations = works[i-1].Annotations
		}
	}
	return works
}
