package memberhpa

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// Kind is the kind of an HPA, in any version.
var Kind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}

// TargetOf returns the object that an HPA scales.
func TargetOf(hpa *unstructured.Unstructured) object.Key {
	ref, _, _ := unstructured.NestedStringMap(hpa.Object, "spec", "scaleTargetRef")
	group := schema.FromAPIVersionAndKind(ref["apiVersion"], ref["kind"]).Group
	return object.Key{Group: group, Kind: ref["kind"], Namespace: hpa.GetNamespace(), Name: ref["name"]}
}

// Marks are a template's retain-replicas label, and the annotation that says the hub set it. Empty means absent.
type Marks struct {
	Label, Annotation string
}

// MarksOn returns the Marks that a template has.
func MarksOn(template *unstructured.Unstructured) Marks {
	var marks Marks
	marks.Label, _, _ = unstructured.NestedString(template.Object, "metadata", "labels", workv1alpha1.RetainReplicasLabel)
	marks.Annotation, _, _ = unstructured.NestedString(template.Object, "metadata", "annotations", flotillav1alpha1.AutoscaledAnnotation)
	return marks
}

// For returns the Marks that the template should have, given whether a propagated HPA scales it.
// A label that the user wrote stays, whatever its value.
func (m Marks) For(scaled bool) Marks {
	hubs := Marks{Label: "true", Annotation: "true"}
	switch {
	case m.Label != "" && m != hubs:
		return Marks{Label: m.Label}
	case scaled:
		return hubs
	}
	return Marks{}
}
