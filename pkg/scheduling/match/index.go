package match

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Index holds the propagation policies.
type Index struct{ *ScopeIndex[Policy] }

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{NewScopeIndex(ScopesOf)}
}

// ScopesOf returns the objects that a policy can reach: none for nil.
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
