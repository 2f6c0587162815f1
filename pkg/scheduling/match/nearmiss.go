package match

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// What each type of mismatch adds to a policy's distance from an object. Past maxDistance, the policy is not reported.
const (
	typoCost        = 1
	namespaceCost   = 2
	otherObjectCost = 3
	maxDistance     = 4
)

// Mismatch is a field of a policy that keeps it from selecting an object.
type Mismatch struct {
	// Field is its path in the policy.
	Field string
	// Wants is its value, and Has the object's.
	Wants, Has string
}

// NearMiss is a policy that almost selects an object.
type NearMiss struct {
	Policy *Policy
	// Mismatches are the fields that would have to change in its closest selector.
	Mismatches []Mismatch

	distance int
}

// NearMisses returns the policies that do not select the object but may have been meant to, the likeliest first.
func NearMisses(template Template, policies []*Policy) []NearMiss {
	var found []NearMiss
	for _, policy := range policies {
		closest := NearMiss{distance: maxDistance + 1}
		for i := range policy.Spec.ResourceSelectors {
			if near := measure(template, policy, i); near.distance < closest.distance {
				closest = near
			}
		}
		if len(closest.Mismatches) > 0 {
			found = append(found, closest)
		}
	}
	slices.SortFunc(found, func(a, b NearMiss) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.Policy.Namespace, b.Policy.Namespace), cmp.Compare(a.Policy.Name, b.Policy.Name))
	})
	return found
}

// measure runs the checks of precisionOf on one selector, without stopping at the first that fails.
func measure(t Template, policy *Policy, index int) NearMiss {
	near, selector := NearMiss{Policy: policy}, policy.Spec.ResourceSelectors[index]
	differs := func(distance int, field, wants, has string) {
		near.distance += distance
		near.Mismatches = append(near.Mismatches, Mismatch{Field: fmt.Sprintf("spec.resourceSelectors[%d].%s", index, field), Wants: wants, Has: has})
	}
	switch {
	case t.hasKind(selector):
	case similar(selector.Kind, t.Key.Kind):
		differs(typoCost, "kind", selector.Kind, t.Key.Kind)
	case selector.Name == t.Key.Name:
		differs(otherObjectCost, "kind", selector.Kind, t.Key.Kind)
	default:
		return NearMiss{distance: maxDistance + 1}
	}
	if !t.hasVersion(selector) {
		differs(typoCost, "apiVersion", selector.APIVersion, strings.Join(slices.Sorted(slices.Values(t.APIVersions)), ", "))
	}
	if !t.isIn(policy.Namespace) {
		// Admission gives its selectors the same namespace, so that is no second mismatch.
		near.distance += namespaceCost
		near.Mismatches = append(near.Mismatches, Mismatch{Field: "metadata.namespace", Wants: policy.Namespace, Has: t.Key.Namespace})
	} else if !t.isIn(selector.Namespace) {
		differs(namespaceCost, "namespace", selector.Namespace, t.Key.Namespace)
	}
	switch {
	case !t.hasName(selector) && similar(selector.Name, t.Key.Name):
		differs(typoCost, "name", selector.Name, t.Key.Name)
	case !t.hasName(selector):
		differs(otherObjectCost, "name", selector.Name, t.Key.Name)
	case selector.Name == "" && selector.LabelSelector != nil && !t.hasLabels(selector.LabelSelector):
		wants, has, count := unmet(selector.LabelSelector, t.Labels)
		differs(min(count*typoCost, otherObjectCost), "labelSelector", wants, has)
	case NeedsTargeting(t.Key) && !Targeted(selector):
		differs(typoCost, "labelSelector", "the whole kind", "to be selected by its name or by a label")
	}
	return near
}

// unmet returns the requirements that some labels fail, what those have under the same keys, and how many there are.
func unmet(selector *metav1.LabelSelector, all labels.Set) (wants, has string, count int) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return "an invalid selector", "", 1
	}
	requirements, _ := parsed.Requirements()
	failed, present := []string{}, labels.Set{}
	for _, requirement := range requirements {
		if requirement.Matches(all) {
			continue
		}
		failed = append(failed, requirement.String())
		if key := requirement.Key(); all.Has(key) {
			present[key] = all[key]
		}
	}
	return strings.Join(failed, ","), present.String(), len(failed)
}

// similar reports whether two names differ only by case and in one short stretch, as after a typo.
func similar(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	longest := max(len(a), len(b))
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= min(2, longest-1)
}
