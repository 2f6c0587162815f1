package manifest

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// shape says what the member may add to a field without changing what the manifest asks for.
type shape int

const (
	// usual maps may gain keys. Usual lists may not gain items: most are replaced whole by an apply.
	usual shape = iota
	// open lists are merged by key, and are where webhooks inject.
	open
	// closed maps are replaced whole by an apply.
	closed
)

// workloadShapes holds for the core, apps and batch groups. Nothing is assumed about other schemas.
var workloadShapes = map[string]shape{
	"containers": open, "initContainers": open, "env": open, "volumes": open, "volumeMounts": open,
	"imagePullSecrets": open, "selector": closed, "nodeSelector": closed,
}

// Covers reports whether observed has every value that desired sets. It errs towards false, which costs one
// apply that changes nothing.
func Covers(observed, desired *unstructured.Unstructured) bool {
	var shapes map[string]shape
	switch desired.GroupVersionKind().Group {
	case "", "apps", "batch":
		shapes = workloadShapes
	}
	return covers(observed.Object, desired.Object, usual, shapes)
}

func covers(observed, desired any, own shape, shapes map[string]shape) bool {
	switch desired := desired.(type) {
	case nil:
		return true
	case map[string]any:
		fields, ok := observed.(map[string]any)
		if !ok && observed != nil || own == closed && len(fields) != len(desired) {
			return false
		}
		for key, value := range desired {
			if !covers(fields[key], value, shapes[key], shapes) {
				return false
			}
		}
		return true
	case []any:
		items, ok := observed.([]any)
		if !ok && observed != nil || own != open && len(items) != len(desired) {
			return false
		}
		found := 0
		for _, item := range items {
			if found < len(desired) && covers(item, desired[found], usual, shapes) {
				found++
			}
		}
		return found == len(desired)
	case float64:
		// A whole number comes back from the member as an integer.
		if whole, ok := observed.(int64); ok {
			return float64(whole) == desired
		}
	}
	return observed == desired
}

// Fingerprint identifies what applying desired could change in observed. While it is the same as just after an
// apply, another one is pointless, even if the member's admission altered the first.
func Fingerprint(observed, desired *unstructured.Unstructured) (string, error) {
	metadata := map[string]any{"uid": observed.GetUID()}
	for _, name := range []string{labels, annotations} {
		values := map[string]any{}
		for key := range section(desired, name) {
			values[key] = section(observed, name)[key]
		}
		metadata[name] = values
	}
	content := maps.Clone(observed.Object)
	content["metadata"] = metadata
	delete(content, "status")
	return digest(content)
}
