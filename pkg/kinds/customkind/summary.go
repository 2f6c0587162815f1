package customkind

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
)

// ownPrefix begins the keys that an agent adds to a status item.
const ownPrefix = "flotilla"

var (
	counter = regexp.MustCompile(`(Replicas|Count|Generation)$|` +
		`^(replicas|count|generation|desired|current|updated|ready|available|pending|active|running|succeeded|failed|terminating|unknown)$`)
	conditionFields = []string{"type", "status", "reason", "message", "observedGeneration", "lastTransitionTime", "lastUpdateTime"}
)

// Summary cuts a custom kind's status items down to what a binding may show. Those who may read bindings need not be
// allowed to read the kind.
type Summary struct {
	// paths lead to the fields that are shown besides counts and conditions.
	paths [][]string
}

// Summary returns that of a kind, which also shows the fields at the asked paths. It is nil if the whole item is shown:
// for Kubernetes' kinds and the hub's own, where a script reports or merges the status, and for an empty path.
func (r *Registry) Summary(kind schema.GroupVersionKind, asked [][]string) *Summary {
	if needsNoCRD(kind) || slices.ContainsFunc(asked, func(path []string) bool { return len(path) == 0 }) {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, c := range r.customizations {
		if scripts := c.spec.Customizations; c.target() == kind && (scripts.StatusReflection != nil || scripts.StatusAggregation != nil) {
			return nil
		}
	}
	summary := &Summary{paths: slices.Concat(asked, interpreter.SummaryPaths(kind.Group))}
	switch crd, version := r.definitionOf(kind); {
	case crd != nil && crds.InstalledByFlotilla(crd):
		return nil
	case version.Subresources != nil && version.Subresources.Scale != nil:
		summary.paths = append(summary.paths, strings.Split(strings.TrimPrefix(version.Subresources.Scale.StatusReplicasPath, ".status."), "."))
	}
	return summary
}

func shown(key string, value any) bool {
	_, whole := value.(int64)
	return whole && counter.MatchString(key) || strings.HasPrefix(key, ownPrefix)
}

// Of returns what is shown of an item, which may be nil.
func (s *Summary) Of(item *runtime.RawExtension) *runtime.RawExtension {
	if s == nil {
		return item
	}
	status, err := interpreter.Member{Status: item}.Item()
	if status == nil || err != nil {
		return nil
	}
	short := maps.Clone(status)
	maps.DeleteFunc(short, func(key string, value any) bool { return !shown(key, value) })
	if all, isList := status["conditions"].([]any); isList {
		conditions := []any{}
		for _, condition := range all {
			if fields, isMap := condition.(map[string]any); isMap {
				fields = maps.Clone(fields)
				maps.DeleteFunc(fields, func(key string, _ any) bool { return !slices.Contains(conditionFields, key) })
				conditions = append(conditions, fields)
			}
		}
		short["conditions"] = conditions
	}
	for _, path := range s.paths {
		if value, found, _ := unstructured.NestedFieldNoCopy(status, path...); found {
			// It cannot fail: each step of the path is a map in the item.
			_ = unstructured.SetNestedField(short, value, path...)
		}
	}
	return encoded(short)
}

// Completed returns a stored item with what it does not show taken from the template's status. It stands in for a
// member's report, so that the template loses nothing while the hub waits for that.
func (s *Summary) Completed(item *runtime.RawExtension, template *unstructured.Unstructured) *runtime.RawExtension {
	status, err := interpreter.Member{Status: item}.Item()
	if status == nil || err != nil {
		return item
	}
	stored, _ := template.Object["status"].(map[string]any)
	stored = maps.Clone(stored)
	// The template's own are sums and merges.
	maps.DeleteFunc(stored, func(key string, value any) bool { return shown(key, value) || key == "conditions" })
	return encoded(status.FilledFrom(stored))
}

func encoded(status map[string]any) *runtime.RawExtension {
	// Values that came from JSON can be encoded.
	raw, _ := json.Marshal(status)
	return &runtime.RawExtension{Raw: raw}
}
