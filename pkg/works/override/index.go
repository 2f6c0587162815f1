package override

import (
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// Index holds the override policies.
type Index = match.ScopeIndex[Policy]

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return match.NewScopeIndex(Scopes)
}

// Scopes returns the objects that a policy can reach: none for nil.
func Scopes(policy *Policy) []object.Key {
	if policy == nil {
		return nil
	}
	return match.Scopes(policy.Namespace, policy.Spec.ResourceSelectors)
}
