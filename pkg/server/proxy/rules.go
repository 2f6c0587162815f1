package proxy

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// rulesFor returns the rules that allow impersonating these callers and no one else. They are also the only record
// of the callers: each one's rules start with one for users.
func rulesFor(callers []caller) []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	allow := func(resource string, names ...string) {
		// A rule with no names would allow all.
		if len(names) > 0 {
			rules = append(rules, rbacv1.PolicyRule{
				Verbs: []string{"impersonate"}, APIGroups: []string{""}, Resources: []string{resource}, ResourceNames: names,
			})
		}
	}
	for _, who := range callers {
		allow("users", who.name)
		if _, account, err := serviceaccount.SplitUsername(who.name); err == nil {
			allow("serviceaccounts", account)
		}
		allow("groups", who.groups...)
	}
	return rules
}

// callersOf is the inverse of rulesFor.
func callersOf(rules []rbacv1.PolicyRule) []caller {
	var callers []caller
	for _, rule := range rules {
		switch {
		case slices.Equal(rule.Resources, []string{"users"}) && len(rule.ResourceNames) == 1:
			callers = append(callers, caller{name: rule.ResourceNames[0]})
		case slices.Equal(rule.Resources, []string{"groups"}) && len(callers) > 0:
			callers[len(callers)-1].groups = rule.ResourceNames
		}
	}
	return callers
}

// Limits on a member's role, which has to fit into one object.
const (
	maxCallers   = 1000
	maxNameBytes = 512 << 10
)

// withCaller adds a caller, unless it is there. Past the limits, those that were added first are dropped. They come back
// with a later request.
func withCaller(callers []caller, who caller) []caller {
	if key := who.key(); slices.ContainsFunc(callers, func(other caller) bool { return other.key() == key }) {
		return callers
	}
	first, size := len(callers), len(who.key())
	for first > 0 && len(callers)-first+1 < maxCallers {
		if size += len(callers[first-1].key()); size > maxNameBytes {
			break
		}
		first--
	}
	return append(slices.Clone(callers[first:]), who)
}
