package intern

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Shared returns an object equal to fresh that uses the values of known wherever the two agree, so that memory holds
// them once. It changes neither, and neither may be changed afterwards. known may be nil.
func Shared(fresh, known *unstructured.Unstructured) *unstructured.Unstructured {
	if known == nil {
		return fresh
	}
	content, _ := shared(fresh.Object, known.Object)
	return &unstructured.Unstructured{Object: content.(map[string]any)}
}

func shared(fresh, known any) (result any, equal bool) {
	switch value := fresh.(type) {
	case map[string]any:
		fields, ok := known.(map[string]any)
		if !ok || value == nil || fields == nil {
			return fresh, false
		}
		mixed, equal := maps.Clone(value), len(value) == len(fields)
		for key, field := range value {
			other, same := fields[key]
			if same {
				mixed[key], same = shared(field, other)
			}
			equal = equal && same
		}
		if !equal {
			return mixed, false
		}
	case []any:
		items, ok := known.([]any)
		if !ok || value == nil || items == nil {
			return fresh, false
		}
		mixed, equal := slices.Clone(value), len(value) == len(items)
		for i := range min(len(value), len(items)) {
			var same bool
			mixed[i], same = shared(value[i], items[i])
			equal = equal && same
		}
		if !equal {
			return mixed, false
		}
	default:
		if fresh != known {
			return fresh, false
		}
	}
	return known, true
}
