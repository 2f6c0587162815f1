package match

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Policy is either kind of propagation policy. One with no namespace is a ClusterPropagationPolicy.
type Policy = policyv1alpha1.PropagationPolicy

// Template is what matching needs to know of an object.
type Template struct {
	Key    object.Key
	Labels map[string]string
	// APIVersions are those in which the hub serves the object.
	APIVersions []string
	// Claim is the policy that holds it now, if any.
	Claim Claim
}

// Match is a policy that selects an object.
type Match struct {
	Policy *Policy
	// APIVersion is that of the best selector. Members get the object in this version.
	APIVersion string
	// Preempts is set if the policy takes the object from one that still selects it.
	Preempts bool

	precision precision
}

type precision int

const (
	noMatch precision = iota
	byKind
	byLabels
	byName
)

// Choose returns the policy that the object belongs to, or nil. A claim is sticky: its policy wins for as long as
// it selects the object, unless a stronger one preempts.
func Choose(template Template, policies []*Policy) *Match {
	matches := Rank(template, policies)
	if len(matches) == 0 {
		return nil
	}
	holder := slices.IndexFunc(matches, func(m Match) bool { return ClaimBy(m.Policy) == template.Claim })
	if holder < 0 {
		return &matches[0]
	}
	for i, challenger := range matches[:holder] {
		if preempts(challenger.Policy, matches[holder].Policy) {
			matches[i].Preempts = true
			return &matches[i]
		}
	}
	return &matches[holder]
}

// preempts reports whether a policy takes an object from one that ranks below it.
func preempts(challenger, holder *Policy) bool {
	return challenger.Spec.Preemption == policyv1alpha1.PreemptAlways &&
		(challenger.Namespace != holder.Namespace || priority(challenger) > priority(holder))
}

func priority(policy *Policy) int32 {
	return ptr.Deref(policy.Spec.Priority, 0)
}

// Rank returns the policies that select the object, the strongest first.
func Rank(template Template, policies []*Policy) []Match {
	if excluded(template) {
		return nil
	}
	var matches []Match
	for _, policy := range policies {
		if match := best(template, policy); match.precision != noMatch {
			matches = append(matches, match)
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		order, _ := compare(a, b)
		return order
	})
	return matches
}

// excluded reports whether no policy may select the object.
func excluded(template Template) bool {
	_, hidden := template.Labels[policyv1alpha1.ClaimedByLabel]
	return hidden || object.Reserved(template.Key, template.Labels)
}

// criterion is what ranks one match above another.
type criterion int

const (
	onScope criterion = iota
	onPriority
	onPrecision
	onName
)

// compare puts the stronger match first, and says what decided.
func compare(a, b Match) (int, criterion) {
	// Matching policies are in the object's namespace or in none, so this puts namespaced ones first.
	if order := cmp.Compare(b.Policy.Namespace, a.Policy.Namespace); order != 0 {
		return order, onScope
	}
	if order := cmp.Compare(priority(b.Policy), priority(a.Policy)); order != 0 {
		return order, onPriority
	}
	if order := cmp.Compare(b.precision, a.precision); order != 0 {
		return order, onPrecision
	}
	return cmp.Compare(a.Policy.Name, b.Policy.Name), onName
}

// KindOf returns the kind that a selector names.
func KindOf(selector policyv1alpha1.ResourceSelector) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(selector.APIVersion, selector.Kind)
}

func best(template Template, policy *Policy) Match {
	match := Match{Policy: policy}
	if !template.isIn(policy.Namespace) {
		return match
	}
	for _, selector := range policy.Spec.ResourceSelectors {
		if found := precisionOf(template, selector); found > match.precision && (Targeted(selector) || !NeedsTargeting(template.Key)) {
			match.precision, match.APIVersion = found, selector.APIVersion
		}
	}
	return match
}

// NeedsTargeting reports whether a selector for a whole kind skips an object. That is so for a kube-* namespace and the
// objects in it, and for Helm's record of a release, which holds all of its values.
func NeedsTargeting(key object.Key) bool {
	return object.ReservedNamespace(key.Namespace) || key.IsNamespace() && object.ReservedNamespace(key.Name) ||
		key.Group == "" && key.Kind == "Secret" && strings.HasPrefix(key.Name, "sh.helm.release.v1.")
}

// Targeted reports whether a selector asks for a name, or for a label that an object must have.
func Targeted(selector policyv1alpha1.ResourceSelector) bool {
	by := ptr.Deref(selector.LabelSelector, metav1.LabelSelector{})
	return selector.Name != "" || len(by.MatchLabels) > 0 || slices.ContainsFunc(by.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists
	})
}

func precisionOf(template Template, selector policyv1alpha1.ResourceSelector) precision {
	switch {
	case !template.hasKind(selector), !template.hasVersion(selector), !template.isIn(selector.Namespace), !template.hasName(selector):
		return noMatch
	case selector.Name != "":
		return byName
	case selector.LabelSelector == nil:
		return byKind
	case template.hasLabels(selector.LabelSelector):
		return byLabels
	}
	return noMatch
}

func (t Template) hasKind(selector policyv1alpha1.ResourceSelector) bool {
	return selector.Kind == t.Key.Kind
}

func (t Template) hasVersion(selector policyv1alpha1.ResourceSelector) bool {
	return slices.Contains(t.APIVersions, selector.APIVersion)
}

// isIn treats an empty namespace as any.
func (t Template) isIn(namespace string) bool {
	return namespace == "" || namespace == t.Key.Namespace
}

func (t Template) hasName(selector policyv1alpha1.ResourceSelector) bool {
	return selector.Name == "" || selector.Name == t.Key.Name
}

func (t Template) hasLabels(selector *metav1.LabelSelector) bool {
	// Most of a namespace's policies fail here, which saves parsing their selectors.
	for key, value := range selector.MatchLabels {
		if own, found := t.Labels[key]; !found || own != value {
			return false
		}
	}
	// Admission rejects an invalid selector. One that got past it selects nothing.
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(t.Labels))
}
