package customkind

import (
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Description is all that one kind's rules are made from, in a form that can be sent to an agent.
type Description struct {
	Target metav1.GroupVersionKind `json:"target"`
	// Customizations are by name.
	Customizations map[string]configv1alpha1.CustomizationSpec `json:"customizations,omitempty"`
	// Definition is the kind's CRD, with only this version and only the schema of its status.
	Definition *apiextensionsv1.CustomResourceDefinition `json:"definition,omitempty"`
	// Delegated is set if an APIService hands the kind to another server.
	Delegated bool `json:"delegated,omitempty"`
}

// Describe returns a kind's Description, which must not be changed. Subscribers are called when it is out of date.
func (r *Registry) Describe(kind schema.GroupVersionKind) Description {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rules[kind] == nil {
		r.rules[kind] = r.build(kind)
	}
	d := Description{
		Target: metav1.GroupVersionKind(kind), Customizations: map[string]configv1alpha1.CustomizationSpec{},
		Delegated: r.delegated.Has(kind.Version + "." + kind.Group),
	}
	for name, c := range r.customizations {
		if c.target() == kind {
			d.Customizations[name] = c.spec
		}
	}
	if crd, version := r.definitionOf(kind); crd != nil {
		d.Definition = statusOnly(crd, version)
	}
	return d
}

func statusOnly(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) *apiextensionsv1.CustomResourceDefinition {
	short := apiextensionsv1.CustomResourceDefinitionVersion{Name: version.Name, Subresources: version.Subresources}
	if version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
		root := *version.Schema.OpenAPIV3Schema
		root.Properties = maps.Clone(root.Properties)
		maps.DeleteFunc(root.Properties, func(name string, _ apiextensionsv1.JSONSchemaProps) bool { return name != "status" })
		short.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: crd.Name, Labels: crd.Labels},
		Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: crd.Spec.Group, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{short}},
		Status:     apiextensionsv1.CustomResourceDefinitionStatus{AcceptedNames: crd.Status.AcceptedNames},
	}
}

// Rules returns the rules that the describing Registry has.
func (d Description) Rules() interpreter.Rules {
	r := NewRegistry()
	for name, spec := range d.Customizations {
		r.SetCustomization(&configv1alpha1.ResourceInterpreterCustomization{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, false)
	}
	if d.Definition != nil {
		r.SetDefinition(d.Definition, false)
	}
	if d.Delegated {
		r.delegated.Insert(d.Target.Version + "." + d.Target.Group)
	}
	return r.Rules(schema.GroupVersionKind(d.Target))
}
