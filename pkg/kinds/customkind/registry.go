package customkind

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	configv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/config/v1alpha1"
	_ "github.com/flotilla-federation/flotilla/pkg/kinds" // Registers the kinds.
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

// APIServiceKind is that of the objects which hand a group to another server.
var APIServiceKind = schema.GroupVersionKind{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}

type customization struct {
	spec            configv1alpha1.CustomizationSpec
	compiledScripts []compiledScript
}

func (c customization) target() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(c.spec.Target.APIVersion, c.spec.Target.Kind)
}

// Registry holds the rules of every kind, and says when they change.
type Registry struct {
	mu sync.RWMutex
	// These three are by the name of their object.
	customizations map[string]customization
	definitions    map[string]*apiextensionsv1.CustomResourceDefinition
	delegated      sets.Set[string]

	rules       map[schema.GroupVersionKind]interpreter.Rules
	subscribers map[*func(schema.GroupKind)]struct{}
}

// NewRegistry returns a Registry that knows only Kubernetes' own kinds.
func NewRegistry() *Registry {
	return &Registry{
		customizations: map[string]customization{}, definitions: map[string]*apiextensionsv1.CustomResourceDefinition{},
		delegated: sets.New[string](), rules: map[schema.GroupVersionKind]interpreter.Rules{},
		subscribers: map[*func(schema.GroupKind)]struct{}{},
	}
}

// Rules returns a kind's rules, which are the same value until they change.
func (r *Registry) Rules(kind schema.GroupVersionKind) interpreter.Rules {
	r.mu.RLock()
	rules := r.rules[kind]
	r.mu.RUnlock()
	if rules != nil {
		return rules
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rules[kind] == nil {
		r.rules[kind] = r.build(kind)
	}
	return r.rules[kind]
}

// Dependencies returns what a hub with these customizations finds that an object needs.
func Dependencies(template *unstructured.Unstructured, customizations []configv1alpha1.ResourceInterpreterCustomization) ([]interpreter.Dependency, error) {
	r := NewRegistry()
	for i := range customizations {
		r.SetCustomization(&customizations[i], false)
	}
	layers, _ := r.layers(template.GroupVersionKind(), true)
	return interpreter.Layered(nil, layers...).Dependencies(template)
}

// layers returns a kind's scripts and then its registered rules, and whether it has any script.
func (r *Registry) layers(kind schema.GroupVersionKind, ownCRD bool) ([]interpreter.Layer, bool) {
	var compiledScripts []compiledScript
	for _, name := range slices.Sorted(maps.Keys(r.customizations)) {
		if c := r.customizations[name]; c.target() == kind {
			compiledScripts = append(compiledScripts, c.compiledScripts...)
		}
	}
	layers := scripted(compiledScripts)
	if registered := interpreter.Lookup(kind.GroupKind()); ownCRD || !registered.OwnCRD {
		layers = append(layers, registered.Rules)
	}
	return layers, len(compiledScripts) > 0
}

func (r *Registry) build(kind schema.GroupVersionKind) interpreter.Rules {
	if crd, version := r.definitionOf(kind); crd != nil {
		layers, _ := r.layers(kind, crds.InstalledByFlotilla(crd))
		return interpreter.Layered(storedByCRD(version), append(layers, interpreter.Defined(version))...)
	}
	layers, customized := r.layers(kind, false)
	switch {
	case !needsNoCRD(kind) && !r.delegated.Has(kind.Version+"."+kind.Group):
		// A kind can be served before its CRD gets here. To guess would send each cluster all of its replicas.
		return interpreter.Layered(storedByType(kind), interpreter.Layer{
			Workload: func(interpreter.Fields) (*interpreter.Workload, error) {
				return nil, fmt.Errorf("the hub has not yet seen the CRD of %s", kind.GroupKind())
			},
		})
	case !customized:
		return interpreter.BuiltIn
	}
	return interpreter.Layered(storedByType(kind), layers...)
}

// definitionOf returns the CRD that has a kind in that version, or nil.
func (r *Registry) definitionOf(kind schema.GroupVersionKind) (*apiextensionsv1.CustomResourceDefinition, apiextensionsv1.CustomResourceDefinitionVersion) {
	for _, crd := range r.definitions {
		for _, version := range crd.Spec.Versions {
			if definedKind(crd).WithVersion(version.Name) == kind {
				return crd, version
			}
		}
	}
	return nil, apiextensionsv1.CustomResourceDefinitionVersion{}
}

// needsNoCRD reports whether the API server has a kind without any CRD.
func needsNoCRD(kind schema.GroupVersionKind) bool {
	return clientgoscheme.Scheme.Recognizes(kind) || kind.Group == apiextensionsv1.GroupName || kind.Group == APIServiceKind.Group ||
		!strings.Contains(kind.Group, ".")
}

// definedKind goes by the accepted name, which no two CRDs share.
func definedKind(crd *apiextensionsv1.CustomResourceDefinition) schema.GroupKind {
	return schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Status.AcceptedNames.Kind}
}

// Subscribe calls changed whenever a kind's rules have changed.
func (r *Registry) Subscribe(changed func(schema.GroupKind)) (cancel func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.subscribers[&changed] = struct{}{}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.subscribers, &changed)
	}
}

// SetCustomization records a customization, or its deletion.
func (r *Registry) SetCustomization(obj *configv1alpha1.ResourceInterpreterCustomization, deleted bool) {
	next := customization{spec: obj.Spec}
	if !deleted {
		next.compiledScripts = compile(obj)
	}
	r.change(func() func(schema.GroupVersionKind) bool {
		before, known := r.customizations[obj.Name]
		if deleted {
			delete(r.customizations, obj.Name)
		} else if known && reflect.DeepEqual(before.spec, obj.Spec) {
			return nil
		} else {
			r.customizations[obj.Name] = next
		}
		return func(kind schema.GroupVersionKind) bool { return kind == before.target() || kind == next.target() }
	})
}

// SetDefinition records a CRD, or its deletion.
func (r *Registry) SetDefinition(crd *apiextensionsv1.CustomResourceDefinition, deleted bool) {
	r.change(func() func(schema.GroupVersionKind) bool {
		before := cmp.Or(r.definitions[crd.Name], &apiextensionsv1.CustomResourceDefinition{})
		if r.definitions[crd.Name] = crd; deleted {
			delete(r.definitions, crd.Name)
		} else if before.UID == crd.UID && before.Generation == crd.Generation && definedKind(before) == definedKind(crd) {
			return nil
		}
		return func(kind schema.GroupVersionKind) bool {
			return kind.GroupKind() == definedKind(before) || kind.GroupKind() == definedKind(crd)
		}
	})
}

// SetAPIService records an APIService, or its deletion. The kinds of one that names a Service have no CRD.
func (r *Registry) SetAPIService(service *unstructured.Unstructured, deleted bool) {
	backend, _, _ := unstructured.NestedString(service.Object, "spec", "service", "name")
	name, delegated := service.GetName(), backend != "" && !deleted
	r.change(func() func(schema.GroupVersionKind) bool {
		if r.delegated.Has(name) == delegated {
			return nil
		}
		if r.delegated.Delete(name); delegated {
			r.delegated.Insert(name)
		}
		return func(kind schema.GroupVersionKind) bool { return kind.Version+"."+kind.Group == name }
	})
}

// change makes an edit, which returns the test for the kinds that it affects, or nil. Only the kinds whose rules have
// been asked for are announced.
func (r *Registry) change(edit func() func(schema.GroupVersionKind) bool) {
	changed := sets.New[schema.GroupKind]()
	r.mu.Lock()
	if affects := edit(); affects != nil {
		for kind := range r.rules {
			if affects(kind) {
				delete(r.rules, kind)
				changed.Insert(kind.GroupKind())
			}
		}
	}
	subscribers := slices.Collect(maps.Keys(r.subscribers))
	r.mu.Unlock()
	for kind := range changed {
		for _, subscriber := range subscribers {
			(*subscriber)(kind)
		}
	}
}

// Definition returns the name of the CRD that defines a kind, or nothing.
func (r *Registry) Definition(kind schema.GroupKind) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for name, crd := range r.definitions {
		if definedKind(crd) == kind {
			return name
		}
	}
	return ""
}
