package interpreter

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Rules read and change the objects of one kind. No method changes its arguments.
type Rules interface {
	// WorkloadOf returns what a template asks for, or nil for a kind without replicas.
	WorkloadOf(template *unstructured.Unstructured) (*Workload, error)
	// Strip returns the part of a template that members get, as the function Strip does.
	Strip(template *unstructured.Unstructured) *unstructured.Unstructured
	// Revise returns the manifest of a divided workload, sized to one cluster's share.
	Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error)
	// Retain returns desired with the values that belong to the member taken from its copy, so that neither an apply
	// nor an update undoes them.
	Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// Reflect returns the status item of a member's copy, nil if it has none, and the copy's health. The item is JSON
	// with sorted keys and no probe times, so equal bytes mean that there is nothing new to report.
	// Reflect returns the status beside its error if only the health cannot be determined.
	Reflect(observed *unstructured.Unstructured) (*runtime.RawExtension, workv1alpha1.Health, error)
	// Aggregate returns the template's whole status. changed is false when the stored one is already right, or when
	// the kind's status is not the hub's to write. A second call on the result changes nothing.
	Aggregate(template *unstructured.Unstructured, fleet Fleet) (status map[string]any, changed bool, err error)
	// Dependencies returns the objects that must go wherever the template goes.
	Dependencies(template *unstructured.Unstructured) ([]Dependency, error)
}

// BuiltIn is the Rules of every kind that has no CRD and no customization.
var BuiltIn Rules = &layered{}

// Layer is what one source, such as a customization or a CRD, knows of a kind. Any of its functions may be nil.
type Layer struct {
	// Workload may return nil, which leaves the answer to the next layer.
	Workload     func(template Fields) (*Workload, error)
	Dependencies func(template Fields) ([]Dependency, error)
	// Strip removes what only the hub acts on.
	Strip     func(manifest Fields) Fields
	Revise    func(manifest Fields, replicas int32) (Fields, error)
	Retain    func(desired, observed Fields) (Fields, error)
	Status    func(observed Fields) (Fields, error)
	Health    func(observed Fields) (workv1alpha1.Health, error)
	Aggregate func(template Fields, fleet Fleet) (status Fields, err error)
	// Annotate adds to a status item what this layer's Aggregate needs to know of the copy.
	Annotate func(item, observed Fields) Fields

	// scalable is set for a kind with a scale subresource.
	scalable bool
}

// Stored returns a template's status as the API server would store it, or nil if the hub cannot write one.
type Stored func(status map[string]any) (map[string]any, error)

// hubMetadata describes an object's life on the hub, and means nothing on a member.
var hubMetadata = []string{
	"uid", "resourceVersion", "generation", "generateName", "creationTimestamp", "deletionTimestamp",
	"deletionGracePeriodSeconds", "managedFields", "selfLink", "ownerReferences", "finalizers",
}

// Strip returns the part of a template that members get. The top-level map and metadata are the caller's to change;
// labels, annotations and the rest may be shared with the template.
func Strip(template *unstructured.Unstructured) *unstructured.Unstructured {
	metadata := map[string]any{}
	maps.Copy(metadata, Fields(template.Object).Child("metadata"))
	for _, key := range hubMetadata {
		delete(metadata, key)
	}
	manifest := Fields(template.Object).With(metadata, "metadata")
	delete(manifest, "status")
	if strip := kindOf(template).strip; strip != nil {
		manifest = strip(manifest)
	}
	return manifest.object()
}

// union returns own, followed by the items of others that agree with none of them on all of the keys.
func union(own, others []any, keys ...string) []any {
	all := slices.Clone(own)
	for _, other := range others {
		same := func(item any) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return AsFields(item).Text(key) != AsFields(other).Text(key) })
		}
		if !slices.ContainsFunc(own, same) {
			all = append(all, other)
		}
	}
	return all
}
