package manifest

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// releasedFromAnnotation is a released copy's Origin.
const releasedFromAnnotation = "flotilla.dev/released-from"

// Origin says where a copy came from.
type Origin struct {
	Hub, Template string
	// Work differs from one joining of the cluster to the next.
	Work string
}

func (o Origin) String() string { return o.Hub + "/" + o.Template + "/" + o.Work }

// OriginOf reads the stamp of a copy or a manifest.
func OriginOf(obj metav1.Object) Origin {
	marks := obj.GetLabels()
	return Origin{Hub: marks[flotillav1alpha1.HubLabel], Template: obj.GetAnnotations()[workv1alpha1.TemplateUIDAnnotation], Work: marks[workv1alpha1.IDLabel]}
}

// ReleasedFrom returns the stamp that a released copy had. It is empty if any hub has taken the object since.
func ReleasedFrom(obj metav1.Object) Origin {
	marks, parts := obj.GetLabels(), strings.Split(obj.GetAnnotations()[releasedFromAnnotation], "/")
	if marks[flotillav1alpha1.PreservedLabel] != "true" || marks[workv1alpha1.ManagedLabel] != "" || len(parts) != 3 {
		return Origin{}
	}
	return Origin{Hub: parts[0], Template: parts[1], Work: parts[2]}
}

// LeftBehind reports whether observed is a copy of the same hub and template that was released before the cluster
// joined again.
func LeftBehind(observed *unstructured.Unstructured, now Origin) bool {
	was := ReleasedFrom(observed)
	return was.Work != "" && was.Hub == now.Hub && was.Template == now.Template && was.Work != now.Work
}

// Reclaim returns a merge patch that gives a released copy its stamp back.
func Reclaim(observed *unstructured.Unstructured) ([]byte, error) {
	was := ReleasedFrom(observed)
	return metadataPatch(observed, map[string]any{
		labels: map[string]any{
			flotillav1alpha1.PreservedLabel: nil,
			flotillav1alpha1.HubLabel:       was.Hub,
			workv1alpha1.ManagedLabel:       "true",
			workv1alpha1.IDLabel:            was.Work,
		},
		annotations: map[string]any{
			releasedFromAnnotation:                 nil,
			flotillav1alpha1.RetainedAnnotation:    nil,
			flotillav1alpha1.AppliedHashAnnotation: "reclaimed",
			workv1alpha1.TemplateUIDAnnotation:     was.Template,
		},
	})
}
