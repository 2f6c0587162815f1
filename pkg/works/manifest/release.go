package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// PlacedBy reports whether observed is that hub's copy of that template: the only thing that it may delete.
func PlacedBy(observed *unstructured.Unstructured, hubID, templateUID string) bool {
	return Managed(observed) && Label(observed, flotillav1alpha1.HubLabel) == hubID && TemplateUID(observed) == templateUID
}

// Release returns a merge patch that takes observed out of the hub's hands, and marks it as preserved. A copy
// that stays for what it holds gets that reason. One whose cluster leaves gets its origin, in case that joins again.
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
