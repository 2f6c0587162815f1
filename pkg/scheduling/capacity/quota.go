package capacity

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// quota is what a member's ResourceQuota has left of pods and their requests.
type quota struct {
	Scopes        []corev1.ResourceQuotaScope `json:"scopes,omitempty"`
	ScopeSelector *corev1.ScopeSelector       `json:"scopeSelector,omitempty"`
	Left          amounts                     `json:"left,omitempty"`
}

func quotaOf(q *corev1.ResourceQuota) quota {
	left := amounts{}
	for key, hard := range q.Spec.Hard {
		name := corev1.ResourceName(strings.TrimPrefix(string(key), corev1.DefaultResourceRequestsPrefix))
		if key == "count/pods" {
			name = corev1.ResourcePods
		}
		amount := amountOf(name, hard) - amountOf(name, q.Status.Used[key])
		if other, limited := left[name]; !limited || amount < other {
			left[name] = max(amount, 0)
		}
	}
	return quota{Scopes: q.Spec.Scopes, ScopeSelector: q.Spec.ScopeSelector, Left: left}
}

// quotaBudget is a quota, and how much of it remains during one decision.
type quotaBudget struct {
	quota quota
	left  amounts
}

func (c *Cluster) quotaBudgets(namespace string) []quotaBudget {
	var all []quotaBudget
	for _, q := range c.quotas[namespace] {
		all = append(all, quotaBudget{q, maps.Clone(q.Left)})
	}
	return all
}

// allowed returns how many such pods the quotas admit.
func (s *shape) allowed(quotas []quotaBudget) int64 {
	pods := int64(math.MaxInt32)
	for _, a := range quotas {
		for name, request := range s.requests {
			if left, limited := a.left[name]; limited && s.within(a.quota) {
				pods = min(pods, left/request)
			}
		}
	}
	return pods
}

func (s *shape) charge(quotas []quotaBudget, pods int64) {
	for _, a := range quotas {
		for name, request := range s.requests {
			if left, limited := a.left[name]; limited && s.within(a.quota) {
				a.left[name] = max(left-min(pods, left/request+1)*request, 0)
			}
		}
	}
}

// within reports whether a quota certainly covers such pods. The priority class is the only scope that a binding records.
func (s *shape) within(q quota) bool {
	for _, scope := range q.Scopes {
		if scope != corev1.ResourceQuotaScopePriorityClass || s.priorityClass == "" {
			return false
		}
	}
	if q.ScopeSelector == nil {
		return true
	}
	return !slices.ContainsFunc(q.ScopeSelector.MatchExpressions, func(r corev1.ScopedResourceSelectorRequirement) bool {
		matches := slices.Contains(r.Values, s.priorityClass)
		if r.Operator == corev1.ScopeSelectorOpExists || r.Operator == corev1.ScopeSelectorOpDoesNotExist {
			matches = s.priorityClass != ""
		}
		wanted := r.Operator == corev1.ScopeSelectorOpIn || r.Operator == corev1.ScopeSelectorOpExists
		return r.ScopeName != corev1.ResourceQuotaScopePriorityClass || matches != wanted
	})
}
