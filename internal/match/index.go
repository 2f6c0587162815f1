package match

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/internal/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Index finds the policies that may select an object without a scan. It is safe for concurrent use.
type Index struct {
	mu       sync.RWMutex
	policies map[types.NamespacedName]*Policy
	byScope  map[object.Key]sets.Set[*Policy]
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{policies: map[types.NamespacedName]*Policy{}, byScope: map[object.Key]sets.Set[*Policy]{}}
}

// Scope returns the objects that a selector can reach. An empty namespace or name stands for any.
func Scope(policy *Policy, selector policyv1alpha1.ResourceSelector) object.Key {
	scope := object.Key{Group: KindOf(selector).Group, Kind: selector.Kind, Namespace: policy.Namespace, Name: selector.Name}
	if scope.Namespace == "" {
		scope.Namespace = selector.Namespace
	}
	return scope
}

// Set stores the policy of a name, or forgets it when policy is nil. It returns the one that was there.
func (i *Index) Set(name types.NamespacedName, policy *Policy) *Policy {
	i.mu.Lock()
	defer i.mu.Unlock()
	previous := i.policies[name]
	if previous != nil {
		delete(i.policies, name)
		for _, selector := range previous.Spec.ResourceSelectors {
			scope := Scope(previous, selector)
			if delete(i.byScope[scope], previous); len(i.byScope[scope]) == 0 {
				delete(i.byScope, scope)
			}
		}
	}
	if policy != nil {
		i.policies[name] = policy
		for _, selector := range policy.Spec.ResourceSelectors {
			scope := Scope(policy, selector)
			if i.byScope[scope] == nil {
				i.byScope[scope] = sets.New[*Policy]()
			}
			i.byScope[scope].Insert(policy)
		}
	}
	return previous
}

// Candidates returns the policies with a selector whose scope holds the object.
func (i *Index) Candidates(key object.Key) []*Policy {
	i.mu.RLock()
	defer i.mu.RUnlock()
	found := sets.New[*Policy]()
	for _, namespace := range []string{key.Namespace, ""} {
		for _, name := range []string{key.Name, ""} {
			maps.Copy(found, i.byScope[object.Key{Group: key.Group, Kind: key.Kind, Namespace: namespace, Name: name}])
		}
	}
	return slices.Collect(maps.Keys(found))
}

// Has reports whether the policy that wrote a claim still exists.
func (i *Index) Has(claim Claim) bool {
	i.mu.RLock()
	defer i.mu.RUnlock()
	policy := i.policies[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}]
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
