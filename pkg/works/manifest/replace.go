package manifest

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Replacement returns desired as a whole-object update of observed. The member keeps its finalizers, its owner
// references, and the labels and annotations that the hub neither sets nor used to set.
func Replacement(desired, observed *unstructured.Unstructured) *unstructured.Unstructured {
	out, metadata := editable(desired)
	for _, name := range []string{"uid", "resourceVersion", "finalizers", "ownerReferences"} {
		if value, found := metadataOf(observed)[name]; found {
			metadata[name] = value
		}
	}
	for _, name := range []string{labels, annotations} {
		values := map[string]any{}
		for key, value := range section(observed, name) {
			if !managedByHub(desired, observed, name, key) {
				values[key] = value
			}
		}
		maps.Copy(values, section(desired, name))
		metadata[name] = values
	}
	// A kind with no status subresource would lose its status.
	if status, found := observed.Object["status"]; found {
		out.Object["status"] = status
	}
	return out
}
