package manifest

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// mergeRule says what the member may add to a field without changing what the manifest asks for.
type mergeRule int

const (
	// By default a map may gain keys, but a list may not gain items, since an apply replaces most lists whole.
	defaultRule mergeRule = iota
	// A mergedList is merged by key, and is where webhooks inject items.
	mergedList
	// An atomicMap is replaced whole by an apply.
	atomicMap
)

// workloadRules applies to the core, apps and batch groups. Nothing is assumed about other schemas.
var workloadRules = map[string]mergeRule{
	"containers": mergedList, "initContainers": mergedList, "env": mergedList, "volumes": mergedList, "volumeMounts": mergedList,
	"imagePullSecrets": mergedList, "selector": atomicMap, "nodeSelector": atomicMap,
}

// Covers reports whether observed has every value that desired sets. It errs towards false, which costs one
// apply that changes nothing.
func Covers(observed, desired *unstructured.Unstructured) bool {
	var rules map[string]mergeRule
	switch desired.GroupVersionKind().Group {
	case "", "apps", "batch":
		rules = workloadRules
	}
	return covers(observed.Object, desired.Object, defaultRule, rules)
}

func covers(observed, desired any, own mergeRule, rules map[string]mergeRule) bool {
	switch desired := desired.(type) {
	case nil:
		return true
	case map[string]any:
		fields, ok := observed.(map[string]any)
		if !ok && observed != nil || own == atomicMap && len(fields) != len(desired) {
			return false
		}
		for key, value := range desired {
			if !covers(fields[key], value, rules[key], rules) {
				return false
			}
		}
		return true
	case []any:
		items, ok := observed.([]any)
		if !ok && observed != nil || own != mergedList && len(items) != len(desired) {
			return false
		}
		found := 0
		for _, item := range items {
			if found < len(desired) && covers(item, desired[found], defaultRule, rules) {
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
