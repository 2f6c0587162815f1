package capacity

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// allowance is what a member's ResourceQuota has left of pods and their requests.
type allowance struct {
	quota *corev1.ResourceQuota
	left  amounts
}

func (c *Cluster) allowances(namespace string) []allowance {
	var all []allowance
	for _, quota := range c.quotas[namespace] {
		left := amounts{}
		for key, hard := range quota.Spec.Hard {
			name := corev1.ResourceName(strings.TrimPrefix(string(key), corev1.DefaultResourceRequestsPrefix))
			if key == "count/pods" {
				name = corev1.ResourcePods
			}
			amount := amountOf(name, hard) - amountOf(name, quota.Status.Used[key])
			if other, limited := left[name]; !limited || amount < other {
				left[name] = max(amount, 0)
			}
		}
		all = append(all, allowance{quota, left})
	}
	return all
}

// allowed returns how many such pods the quotas admit.
func (s *shape) allowed(quotas []allowance) int64 {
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

func (s *shape) charge(quotas []allowance, pods int64) {
	for _, a := range quotas {
		for name, request := range s.requests {
			if left, limited := a.left[name]; limited && s.within(a.quota) {
				a.left[name] = max(left-min(pods, left/request+1)*request, 0)
			}
		}
	}
}

// within reports whether a quota is sure to cover such pods. Of the scopes, a binding tells only the priority class.
func (s *shape) within(quota *corev1.ResourceQuota) bool {
	for _, scope := range quota.Spec.Scopes {
		if scope != corev1.ResourceQuotaScopePriorityClass || s.priorityClass == "" {
			return false
		}
	}
	if quota.Spec.ScopeSelector == nil {
		return true
	}
	return !slices.ContainsFunc(quota.Spec.ScopeSelector.MatchExpressions, func(r corev1.ScopedResourceSelectorRequirement) bool {
		matches := slices.Contains(r.Values, s.priorityClass)
		if r.Operator == corev1.ScopeSelectorOpExists || r.Operator == corev1.ScopeSelectorOpDoesNotExist {
			matches = s.priorityClass != ""
		}
		wanted := r.Operator == corev1.ScopeSelectorOpIn || r.Operator == corev1.ScopeSelectorOpExists
		return r.ScopeName != corev1.ResourceQuotaScopePriorityClass || matches != wanted
	})
}
