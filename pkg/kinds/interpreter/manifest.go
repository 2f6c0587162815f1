package interpreter

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// hubMetadata describes an object's life on the hub, and means nothing on a member.
var hubMetadata = []string{
	"uid", "resourceVersion", "generation", "generateName", "creationTimestamp", "deletionTimestamp",
	"deletionGracePeriodSeconds", "managedFields", "selfLink", "ownerReferences", "finalizers",
}

// Strip returns the part of a template that members get. The top-level map and metadata are the caller's to change;
// labels, annotations and the rest may be shared with the template.
func Strip(template *unstructured.Unstructured) *unstructured.Unstructured {
	metadata := map[string]any{}
	maps.Copy(metadata, fields(template.Object).child("metadata"))
	for _, key := range hubMetadata {
		delete(metadata, key)
	}
	manifest := fields(template.Object).with(metadata, "metadata")
	delete(manifest, "status")
	if strip := ruleFor(template).strip; strip != nil {
		manifest = strip(manifest)
	}
	return manifest.object()
}

func (builtIn) Strip(template *unstructured.Unstructured) *unstructured.Unstructured {
	return Strip(template)
}

func (builtIn) Revise(manifest *unstructured.Unstructured, share workv1alpha2.TargetCluster) (*unstructured.Unstructured, error) {
	if revise := ruleFor(manifest).revise; revise != nil {
		return revise(manifest.Object, share).object(), nil
	}
	return manifest, nil
}

func (builtIn) Retain(desired, observed *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if retain := ruleFor(desired).retain; retain != nil && observed != nil {
		return retain(desired.Object, observed.Object).object(), nil
	}
	return desired, nil
}

// union returns own, followed by the items of others that agree with none of them on all of the keys.
func union(own, others []any, keys ...string) []any {
	all := slices.Clone(own)
	for _, other := range others {
		same := func(item any) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return entry(item).text(key) != entry(other).text(key) })
		}
		if !slices.ContainsFunc(own, same) {
			all = append(all, other)
		}
	}
	return all
}
