package match

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Specificity says how closely the best of the selectors picks the object: by name is more than by labels, which is
// more than by kind. It is 0 if none does.
func Specificity(template Template, selectors []policyv1alpha1.ResourceSelector) int {
	found := noMatch
	for _, selector := range selectors {
		found = max(found, precisionOf(template, selector))
	}
	return int(found)
}

// DependentOn returns the policies whose dependentOverrides name an override policy.
func (i *Index) DependentOn(override types.NamespacedName) []*Policy {
	i.mu.RLock()
	defer i.mu.RUnlock()
	var found []*Policy
	for _, policy := range i.policies {
		if policy.Namespace == override.Namespace && slices.Contains(policy.Spec.DependentOverrides, override.Name) {
			found = append(found, policy)
		}
	}
	return found
}
