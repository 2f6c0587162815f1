package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// FieldManager owns the fields that an agent writes.
const FieldManager = "flotilla"

const (
	labels      = "labels"
	annotations = "annotations"
)

// Label returns one label of obj.
func Label(obj *unstructured.Unstructured, key string) string {
	value, _ := section(obj, labels)[key].(string)
	return value
}

// Annotation returns one annotation of obj.
func Annotation(obj *unstructured.Unstructured, key string) string {
	value, _ := section(obj, annotations)[key].(string)
	return value
}

// Managed reports whether a hub may update obj.
func Managed(obj *unstructured.Unstructured) bool {
	return Label(obj, workv1alpha1.ManagedLabel) == "true"
}

// TemplateUID returns the UID of the template that obj was rendered from.
func TemplateUID(obj *unstructured.Unstructured) string {
	return Annotation(obj, workv1alpha1.TemplateUIDAnnotation)
}

// Hash returns the hash that WithHash put on obj.
func Hash(obj *unstructured.Unstructured) string {
	return Annotation(obj, flotillav1alpha1.AppliedHashAnnotation)
}

// WithHash returns obj annotated with a hash of its content.
func WithHash(obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	hash, err := digest(obj.Object)
	if err != nil {
		return nil, err
	}
	return &unstructured.Unstructured{Object: interpreter.Fields(obj.Object).With(hash, "metadata", annotations, flotillav1alpha1.AppliedHashAnnotation)}, nil
}

// WithPreconditions returns obj as a write that succeeds only against that version of that object.
func WithPreconditions(obj *unstructured.Unstructured, uid types.UID, resourceVersion string) *unstructured.Unstructured {
	out, _ := editable(obj)
	out.SetUID(uid)
	out.SetResourceVersion(resourceVersion)
	return out
}

// Without returns obj without the fields at path, or obj itself if it has none. A path is map keys, with "*" for every
// item of a list.
func Without(obj *unstructured.Unstructured, path []string) *unstructured.Unstructured {
	content, changed := without(obj.Object, path)
	if !changed {
		return obj
	}
	return &unstructured.Unstructured{Object: content.(map[string]any)}
}

func without(value any, path []string) (any, bool) {
	if len(path) == 0 {
		return value, false
	}
	switch value := value.(type) {
	case map[string]any:
		child, found := value[path[0]]
		if found && len(path) == 1 {
			out := maps.Clone(value)
			delete(out, path[0])
			return out, true
		}
		if child, changed := without(child, path[1:]); changed {
			out := maps.Clone(value)
			out[path[0]] = child
			return out, true
		}
	case []any:
		if path[0] != "*" {
			break
		}
		out, changed := slices.Clone(value), false
		for i := range out {
			if item, itemChanged := without(out[i], path[1:]); itemChanged {
				out[i], changed = item, true
			}
		}
		if changed {
			return out, true
		}
	}
	return value, false
}

// editable returns a copy of obj whose top-level fields and metadata fields may be replaced, and that metadata.
func editable(obj *unstructured.Unstructured) (*unstructured.Unstructured, map[string]any) {
	metadata := map[string]any{}
	maps.Copy(metadata, metadataOf(obj))
	return &unstructured.Unstructured{Object: interpreter.Fields(obj.Object).With(metadata, "metadata")}, metadata
}

func metadataOf(obj *unstructured.Unstructured) interpreter.Fields {
	return interpreter.AsFields(obj.Object["metadata"])
}

// section returns the labels or the annotations of obj without copying them.
func section(obj *unstructured.Unstructured, name string) map[string]any {
	return interpreter.AsFields(metadataOf(obj)[name])
}

// managedByHub reports whether the hub may set or remove a label or an annotation of the copy.
func managedByHub(desired, observed *unstructured.Unstructured, name, key string) bool {
	if _, set := section(desired, name)[key]; set || key == corev1.LastAppliedConfigAnnotation || key == flotillav1alpha1.PreservedLabel {
		return true
	}
	list := workv1alpha1.ManagedLabelsAnnotation
	if name == annotations {
		list = workv1alpha1.ManagedAnnotationsAnnotation
	}
	return slices.Contains(strings.Split(Annotation(observed, list), ","), key)
}

func digest(content map[string]any) (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(content); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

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
