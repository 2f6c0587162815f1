package plan

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// originKeys are the labels and annotations that only say where a copy came from. Some are ids that a new object has yet
// to get.
var originKeys = []string{
	corev1.LastAppliedConfigAnnotation, flotillav1alpha1.HubLabel, flotillav1alpha1.RevisionAnnotation,
	workv1alpha1.ManagedLabel, workv1alpha1.IDLabel, workv1alpha1.NamespaceAnnotation, workv1alpha1.NameAnnotation,
	workv1alpha1.TemplateUIDAnnotation, workv1alpha1.TemplateGenerationAnnotation,
	workv1alpha1.ManagedLabelsAnnotation, workv1alpha1.ManagedAnnotationsAnnotation,
	workv1alpha2.IDLabel, workv1alpha2.NamespaceAnnotation, workv1alpha2.NameAnnotation,
	workv1alpha2.ClusterIDLabel, workv1alpha2.ClusterNameAnnotation,
	policyv1alpha1.IDLabel, policyv1alpha1.NamespaceAnnotation, policyv1alpha1.NameAnnotation,
	policyv1alpha1.ClusterIDLabel, policyv1alpha1.ClusterNameAnnotation,
}

// withoutOrigin returns a manifest without the originKeys. All but the metadata stays shared with it.
func withoutOrigin(manifest *unstructured.Unstructured) map[string]any {
	without := func(values map[string]string) map[string]string {
		for _, key := range originKeys {
			delete(values, key)
		}
		if values[workv1alpha1.ConflictResolutionAnnotation] == workv1alpha1.ConflictAbort {
			delete(values, workv1alpha1.ConflictResolutionAnnotation)
		}
		if len(values) == 0 {
			return nil
		}
		return values
	}
	plain := &unstructured.Unstructured{Object: maps.Clone(manifest.Object)}
	delete(plain.Object, "metadata")
	plain.SetNamespace(manifest.GetNamespace())
	plain.SetName(manifest.GetName())
	plain.SetLabels(without(manifest.GetLabels()))
	plain.SetAnnotations(without(manifest.GetAnnotations()))
	return plain.Object
}

// IsSecret reports whether an object is a Secret.
func IsSecret(key object.Key) bool { return key.Group == "" && key.Kind == "Secret" }

// masked returns a Secret, or nil, with asterisks for its values, and the suffix on those that other has differently.
// Only what is known to be harmless stays: tools copy values into annotations, and an override can add any field.
func masked(secret, other map[string]any, suffix string) map[string]any {
	if secret == nil {
		return nil
	}
	shown := maskedMap(secret, other, suffix)
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"type"}, {"immutable"}, {"metadata", "namespace"}, {"metadata", "name"}, {"metadata", "labels"}} {
		if value, found, _ := unstructured.NestedFieldNoCopy(secret, path...); found {
			interpreter.Fields(shown).Set(value, path...)
		}
	}
	return shown
}

func maskedMap(values, other map[string]any, suffix string) map[string]any {
	shown := make(map[string]any, len(values))
	for key, value := range values {
		counterpart, both := other[key]
		if nested, isMap := value.(map[string]any); isMap {
			others, _ := counterpart.(map[string]any)
			shown[key] = maskedMap(nested, others, suffix)
		} else if shown[key] = "***"; both && !reflect.DeepEqual(value, counterpart) {
			shown[key] = "***" + suffix
		}
	}
	return shown
}

// redacted returns a message about the object that cannot quote a Secret. The hub's own never do; a script's may.
func (o *Outcome) redacted(message string) string {
	if message != "" && IsSecret(o.Key) && o.Rules != interpreter.BuiltIn {
		return "the reason is not shown, as a script that reads Secrets may have written it"
	}
	return message
}
