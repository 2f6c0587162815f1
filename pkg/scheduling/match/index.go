package match

import (
	"cmp"
	"maps"
	"slices"
	"sync"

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

// Scopes returns key patterns for the objects that selectors can match. An empty kind, namespace or name matches any.
func Scopes(namespace string, selectors []policyv1alpha1.ResourceSelector) []object.Key {
	if len(selectors) == 0 {
		return []object.Key{{Namespace: namespace}}
	}
	var scopes []object.Key
	for _, selector := range selectors {
		scopes = append(scopes, object.Key{
			Group: KindOf(selector).Group, Kind: selector.Kind, Namespace: cmp.Or(namespace, selector.Namespace), Name: selector.Name,
		})
	}
	return scopes
}

// EnclosingScopes returns the scopes that match an object.
func EnclosingScopes(key object.Key) [6]object.Key {
	return [...]object.Key{
		key, {Group: key.Group, Kind: key.Kind, Name: key.Name},
		{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace}, {Group: key.Group, Kind: key.Kind},
		{Namespace: key.Namespace}, {},
	}
}

// ScopeIndex finds the policies that may select an object without a scan. It is safe for concurrent use.
type ScopeIndex[P any] struct {
	scopesOf func(*P) []object.Key

	mu       sync.RWMutex
	policies map[types.NamespacedName]*P
	byScope  map[object.Key]sets.Set[*P]
}

// NewScopeIndex returns an empty index. scopesOf must return nothing for nil.
func NewScopeIndex[P any](scopesOf func(*P) []object.Key) *ScopeIndex[P] {
	return &ScopeIndex[P]{scopesOf: scopesOf, policies: map[types.NamespacedName]*P{}, byScope: map[object.Key]sets.Set[*P]{}}
}

// Set stores the policy of a name, or forgets it when policy is nil. It returns the one that was there.
func (i *ScopeIndex[P]) Set(name types.NamespacedName, policy *P) *P {
	i.mu.Lock()
	defer i.mu.Unlock()
	previous := i.policies[name]
	for _, scope := range i.scopesOf(previous) {
		if delete(i.byScope[scope], previous); len(i.byScope[scope]) == 0 {
			delete(i.byScope, scope)
		}
	}
	for _, scope := range i.scopesOf(policy) {
		if i.byScope[scope] == nil {
			i.byScope[scope] = sets.New[*P]()
		}
		i.byScope[scope].Insert(policy)
	}
	if i.policies[name] = policy; policy == nil {
		delete(i.policies, name)
	}
	return previous
}

// Get returns the policy of a name, or nil.
func (i *ScopeIndex[P]) Get(name types.NamespacedName) *P {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.policies[name]
}

// All returns every policy, in no order.
func (i *ScopeIndex[P]) All() []*P {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return slices.Collect(maps.Values(i.policies))
}

// Candidates returns the policies with a scope that matches the object.
func (i *ScopeIndex[P]) Candidates(key object.Key) []*P {
	i.mu.RLock()
	defer i.mu.RUnlock()
	found := sets.New[*P]()
	for _, scope := range EnclosingScopes(key) {
		maps.Copy(found, i.byScope[scope])
	}
	return found.UnsortedList()
}
