package propagation

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// conversions holds each kind's CRD, to tell which kinds the hub cannot convert.
type conversions struct{ byKind sync.Map }

// set returns the CRD's kind, and whether its objects may now have to go out in another version.
func (c *conversions) set(crd *apiextensionsv1.CustomResourceDefinition, deleted bool) (schema.GroupKind, bool) {
	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind}
	if deleted {
		c.byKind.Delete(kind)
		return kind, false
	}
	before, known := c.byKind.Swap(kind, crd)
	return kind, known && inert.Unconverted(before.(*apiextensionsv1.CustomResourceDefinition)) != inert.Unconverted(crd)
}

// readAsWritten takes the template in the version that its author wrote, if the hub cannot convert it to the selector's.
func (p *pass) readAsWritten() {
	crd, custom := p.kinds.conversions.byKind.Load(p.key.GroupKind())
	if !custom {
		return
	}
	definition := crd.(*apiextensionsv1.CustomResourceDefinition)
	apiVersion, err := inert.WrittenIn(definition, p.found.Newest)
	if apiVersion == "" {
		p.problem = err
		return
	}
	template := p.found.ByAPIVersion[apiVersion]
	if template == nil {
		p.templates.Want(schema.FromAPIVersionAndKind(apiVersion, p.key.Kind))
		template = p.templates.Get(p.key).ByAPIVersion[apiVersion]
	}
	if template != nil {
		// The watch of one version can be behind that of another.
		if own, _ := inert.WrittenIn(definition, template); own == apiVersion {
			p.template, p.problem = template, p.overrideOfAnotherVersion(definition, template)
			return
		}
	}
	p.problem = fmt.Errorf("waiting to read the object in %s, since the hub cannot convert it from that version; if that is no longer served, apply it in another", apiVersion)
}

// overrideOfAnotherVersion holds the copies in place of sending them without an override, whose paths may not fit this version.
func (p *pass) overrideOfAnotherVersion(crd *apiextensionsv1.CustomResourceDefinition, template *unstructured.Unstructured) error {
	candidates := p.overrides.candidates(p.key)
	applied := override.Select(template, candidates)
	for _, version := range crd.Spec.Versions {
		other := &unstructured.Unstructured{Object: maps.Clone(template.Object)}
		other.SetAPIVersion(crd.Spec.Group + "/" + version.Name)
		for _, policy := range override.Select(other, candidates) {
			if !slices.Contains(applied, policy) {
				return fmt.Errorf("%s selects the object in %s, but it was written in %s and the hub cannot convert it; use one version for both",
					override.Describe(policy), other.GetAPIVersion(), template.GetAPIVersion())
			}
		}
	}
	return nil
}
