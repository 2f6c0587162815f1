package admission

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apiserver/pkg/admission"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// protect rejects to delete an object, of any kind, that is labelled as protected.
func protect(a admission.Attributes) error {
	obj, err := meta.Accessor(a.GetOldObject())
	if err == nil && obj.GetLabels()[policyv1alpha1.DeletionProtectedLabel] == policyv1alpha1.ProtectedAlways {
		//nolint:staticcheck // Clients match Karmada's sentence.
		return admission.NewForbidden(a, fmt.Errorf("This resource is protected; to delete it, first remove its label %s", policyv1alpha1.DeletionProtectedLabel))
	}
	return nil
}
