package interpreter

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
