package manifest

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// releasedFromAnnotation is a released copy's Origin.
const releasedFromAnnotation = "flotilla.dev/released-from"

// Origin says where a copy came from.
type Origin struct {
	Hub, Template string
	// Work is the Work's id, which changes each time that the cluster joins.
	Work string
}

func (o Origin) String() string { return o.Hub + "/" + o.Template + "/" + o.Work }

// OriginOf reads the Origin from the labels and annotations of a copy or a manifest.
func OriginOf(obj metav1.Object) Origin {
	objLabels := obj.GetLabels()
	return Origin{Hub: objLabels[flotillav1alpha1.HubLabel], Template: obj.GetAnnotations()[workv1alpha1.TemplateUIDAnnotation], Work: objLabels[workv1alpha1.IDLabel]}
}

// ReleasedFrom returns the Origin that a released copy had. It is empty if any hub has taken over the object since.
func ReleasedFrom(obj metav1.Object) Origin {
	objLabels, parts := obj.GetLabels(), strings.Split(obj.GetAnnotations()[releasedFromAnnotation], "/")
	if objLabels[flotillav1alpha1.PreservedLabel] != "true" || objLabels[workv1alpha1.ManagedLabel] != "" || len(parts) != 3 {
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

// Reclaim returns a merge patch that restores a released copy's Origin and makes it managed again.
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

// PlacedBy reports whether observed is that hub's copy of that template. An agent may delete nothing else.
func PlacedBy(observed *unstructured.Unstructured, hubID, templateUID string) bool {
	return Managed(observed) && Label(observed, flotillav1alpha1.HubLabel) == hubID && TemplateUID(observed) == templateUID
}

// Release returns a merge patch that makes observed unmanaged, and marks it as preserved. A copy that is kept for its
// data gets that reason. One whose cluster is unjoined gets its Origin, in case the cluster joins again.
func Release(observed *unstructured.Unstructured, reason string, cause workv1alpha1.WithdrawalCause) ([]byte, error) {
	var retained, origin *string
	if cause == workv1alpha1.CauseUnjoin {
		origin = new(OriginOf(observed).String())
	}
	if reason != "" {
		retained = &reason
	}
	return metadataPatch(observed, map[string]any{
		labels: map[string]any{
			flotillav1alpha1.PreservedLabel: "true",
			flotillav1alpha1.HubLabel:       nil,
			workv1alpha1.ManagedLabel:       nil,
			workv1alpha1.IDLabel:            nil,
			workv1alpha2.IDLabel:            nil,
			workv1alpha2.ClusterIDLabel:     nil,
			policyv1alpha1.IDLabel:          nil,
			policyv1alpha1.ClusterIDLabel:   nil,
		},
		annotations: map[string]any{
			releasedFromAnnotation:                    origin,
			flotillav1alpha1.RetainedAnnotation:       retained,
			flotillav1alpha1.AppliedHashAnnotation:    nil,
			workv1alpha1.NamespaceAnnotation:          nil,
			workv1alpha1.NameAnnotation:               nil,
			workv1alpha1.TemplateUIDAnnotation:        nil,
			workv1alpha1.TemplateGenerationAnnotation: nil,
			workv1alpha1.ManagedLabelsAnnotation:      nil,
			workv1alpha1.ManagedAnnotationsAnnotation: nil,
			workv1alpha2.NamespaceAnnotation:          nil,
			workv1alpha2.NameAnnotation:               nil,
			workv1alpha2.ClusterNameAnnotation:        nil,
			policyv1alpha1.NamespaceAnnotation:        nil,
			policyv1alpha1.NameAnnotation:             nil,
			policyv1alpha1.ClusterNameAnnotation:      nil,
		},
	})
}
