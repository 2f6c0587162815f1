package override

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/object"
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

// Scopes returns the objects that a policy can reach: none for nil. An empty kind, namespace or name stands for any.
func Scopes(policy *Policy) []object.Key {
	if policy == nil {
		return nil
	}
	if len(policy.Spec.ResourceSelectors) == 0 {
		return []object.Key{{Namespace: policy.Namespace}}
	}
	var scopes []object.Key
	for _, selector := range policy.Spec.ResourceSelectors {
		scopes = append(scopes, object.Key{
			Group: match.KindOf(selector).Group, Kind: selector.Kind, Namespace: cmp.Or(policy.Namespace, selector.Namespace), Name: selector.Name,
		})
	}
	return scopes
}

// Enclosing returns the scopes that hold an object.
func Enclosing(key object.Key) [6]object.Key {
	return [...]object.Key{
		key, {Group: key.Group, Kind: key.Kind, Name: key.Name},
		{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace}, {Group: key.Group, Kind: key.Kind},
		{Namespace: key.Namespace}, {},
	}
}

// Set stores the policy of a name, or forgets it when policy is nil. It returns the one that was there.
func (i *Index) Set(name types.NamespacedName, policy *Policy) *Policy {
	i.mu.Lock()
	defer i.mu.Unlock()
	previous := i.policies[name]
	for _, scope := range Scopes(previous) {
		if delete(i.byScope[scope], previous); len(i.byScope[scope]) == 0 {
			delete(i.byScope, scope)
		}
	}
	for _, scope := range Scopes(policy) {
		if i.byScope[scope] == nil {
			i.byScope[scope] = sets.New[*Policy]()
		}
		i.byScope[scope].Insert(policy)
	}
	if i.policies[name] = policy; policy == nil {
		delete(i.policies, name)
	}
	return previous
}

// Has reports whether a policy exists.
func (i *Index) Has(name types.NamespacedName) bool {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.policies[name] != nil
}

// Candidates returns the policies with a scope that holds the object.
func (i *Index) Candidates(key object.Key) []*Policy {
	i.mu.RLock()
	defer i.mu.RUnlock()
	var found []*Policy
	for _, scope := range Enclosing(key) {
		for policy := range i.byScope[scope] {
			if !slices.Contains(found, policy) {
				found = append(found, policy)
			}
		}
	}
	return found
}
