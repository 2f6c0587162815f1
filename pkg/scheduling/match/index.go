package match

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Index holds the propagation policies.
type Index struct{ *ScopeIndex[Policy] }

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{NewScopeIndex(ScopesOf)}
}

// ScopesOf returns the Scopes of a policy, or none for nil.
func ScopesOf(policy *Policy) []object.Key {
	if policy == nil {
		return nil
	}
	return Scopes(policy.Namespace, policy.Spec.ResourceSelectors)
}

// Has reports whether the policy that wrote a claim still exists.
func (i *Index) Has(claim Claim) bool {
	policy := i.Get(types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name})
	return policy != nil && ClaimBy(policy) == claim
}

// Kinds returns every kind that some policy selects.
func (i *Index) Kinds() sets.Set[schema.GroupVersionKind] {
	i.mu.RLock()
	defer i.mu.RUnlock()
	kinds := sets.New[schema.GroupVersionKind]()
	for _, policy := range i.policies {
		for _, selector := range policy.Spec.ResourceSelectors {
			kinds.Insert(KindOf(selector))
		}
	}
	return kinds
}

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
