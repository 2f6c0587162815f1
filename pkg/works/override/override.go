package override

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Policy is either kind of override policy. One with no namespace is a ClusterOverridePolicy.
type Policy = policyv1alpha1.OverridePolicy

// Identity holds the pointers to what no override may change.
var Identity = []string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}

const failurePrefix = "cannot apply the override "

// Target is the copy that is being made.
type Target struct {
	Cluster *clusterv1alpha1.Cluster
	// Divided means that the copy is one share of the workload.
	Divided bool
	// Budget, if set, is shared with the object's other copies.
	Budget *Budget
}

// Applied is a rule that was applied.
type Applied struct {
	Policy     *Policy                    `json:"-"`
	PolicyName string                     `json:"policyName"`
	Overriders *policyv1alpha1.Overriders `json:"overriders"`
	// Index is its place among the policy's rules.
	Index int `json:"-"`
}

// field names the rule within its policy.
func (a Applied) field() string {
	if len(a.Policy.Spec.OverrideRules) == 0 {
		return "spec"
	}
	return fmt.Sprintf("spec.overrideRules[%d]", a.Index)
}

// administrative are the kinds by which a namespace's owner is confined. Admission lets a policy name a kind only if
// its author may write that kind, so a confined policy that names none must not reach these.
var administrative = []schema.GroupKind{
	{Group: rbacv1.GroupName, Kind: "Role"}, {Group: rbacv1.GroupName, Kind: "RoleBinding"}, {Kind: "ResourceQuota"}, {Kind: "LimitRange"},
}

// Select returns the policies that select a template, in the order in which they apply: cluster-wide ones first, and
// within a kind from the least specific to the most, then by name.
func Select(template *unstructured.Unstructured, candidates []*Policy) []*Policy {
	if len(candidates) == 0 {
		return nil
	}
	subject := match.Template{Key: object.KeyOf(template), Labels: template.GetLabels(), APIVersions: []string{template.GetAPIVersion()}}
	specificity := map[*Policy]int{}
	var selected []*Policy
	for _, policy := range candidates {
		found := match.Specificity(subject, policy.Spec.ResourceSelectors)
		all := len(policy.Spec.ResourceSelectors) == 0 && (Mark(policy) != ConfinedAnnotation || !slices.Contains(administrative, subject.Key.GroupKind()))
		if (found > 0 || all) && (policy.Namespace == "" || policy.Namespace == subject.Key.Namespace) {
			// Having no selector ranks with selecting the whole kind.
			specificity[policy], selected = max(found, 1), append(selected, policy)
		}
	}
	slices.SortFunc(selected, func(a, b *Policy) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(specificity[a], specificity[b]), cmp.Compare(a.Name, b.Name))
	})
	return selected
}

// Rules are those of some policies that are for one cluster, in order.
type Rules struct {
	Applied []Applied
	// ID is the same for clusters that get the same rules of the same policies.
	ID string
}

// Matching returns the rules of the selected policies that are for the target.
func Matching(selected []*Policy, target Target) (Rules, error) {
	var applied []Applied
	var id []byte
	for at, policy := range selected {
		rules := rulesOf(policy)
		for i := range rules {
			if !target.Budget.spend(testCost(rules[i].TargetCluster)) {
				return Rules{}, errTooManyCopies
			}
			if placement.Selects(rules[i].TargetCluster, target.Cluster) {
				applied = append(applied, Applied{Policy: policy, PolicyName: policy.Name, Overriders: &rules[i].Overriders, Index: i})
				id = binary.AppendUvarint(binary.AppendUvarint(id, uint64(at)), uint64(i))
			}
		}
	}
	return Rules{applied, string(id)}, nil
}

// Policies returns those that the rules are from.
func (r Rules) Policies() []*Policy {
	var policies []*Policy
	for _, rule := range r.Applied {
		policies = append(policies, rule.Policy)
	}
	return slices.Compact(policies)
}

// Apply returns the manifest as the rules change it. With none, that is the manifest itself.
func (r Rules) Apply(manifest *unstructured.Unstructured, target Target) (*unstructured.Unstructured, error) {
	if len(r.Applied) == 0 {
		return manifest, nil
	}
	left := allowance(maxText)
	defer func() { target.Budget.spend(maxText - int(left)) }()
	edited := draft{original: manifest, target: target, content: manifest.Object, left: &left, removed: map[location][]any{}}
	// before is the copy as the present policy got it.
	before := edited
	for i, rule := range r.Applied {
		edited.wide = rule.Policy.Namespace == ""
		if err := edited.apply(rule.Overriders); err != nil {
			return nil, fmt.Errorf("%sin %s, %s.overriders.%w", failurePrefix, Describe(rule.Policy), rule.field(), err)
		}
		if i+1 < len(r.Applied) && r.Applied[i+1].Policy == rule.Policy {
			continue
		}
		if Mark(rule.Policy) == ConfinedAnnotation {
			if err := r.checkUndone(rule.Policy, &before, &edited); err != nil {
				return nil, err
			}
		}
		before = edited
	}
	return &unstructured.Unstructured{Object: edited.content}, nil
}

// Apply returns the manifest as the selected policies change it for the target, and the rules that did so.
func Apply(manifest *unstructured.Unstructured, selected []*Policy, target Target) (*unstructured.Unstructured, []Applied, error) {
	rules, err := Matching(selected, target)
	if err == nil {
		manifest, err = rules.Apply(manifest, target)
	}
	if err != nil {
		return nil, nil, err
	}
	return manifest, rules.Applied, nil
}

// Rejection returns the error for a copy that must not be sent as these policies have left it.
func Rejection(policies []*Policy, why string) error {
	const listed = 3
	var names []string
	for _, policy := range policies[:min(len(policies), listed)] {
		names = append(names, Describe(policy))
	}
	if len(policies) > listed {
		names = append(names, fmt.Sprintf("%d more", len(policies)-listed))
	}
	return fmt.Errorf("%sin %s: %s", failurePrefix, strings.Join(names, " and "), why)
}

// IsFailure reports whether a message is that of an error from Apply or Rejection.
func IsFailure(message string) bool {
	return strings.HasPrefix(message, failurePrefix)
}

// Describe gives the form used in messages: "OverridePolicy shop/mirror".
func Describe(policy *Policy) string {
	if policy.Namespace == "" {
		return "ClusterOverridePolicy " + policy.Name
	}
	return "OverridePolicy " + policy.Namespace + "/" + policy.Name
}

// rulesOf reads the older form as one rule.
func rulesOf(policy *Policy) []policyv1alpha1.OverrideRule {
	spec := &policy.Spec
	if len(spec.OverrideRules) > 0 || Count(&spec.Overriders) == 0 {
		return spec.OverrideRules
	}
	return []policyv1alpha1.OverrideRule{{TargetCluster: spec.TargetCluster, Overriders: spec.Overriders}}
}

// check says why a member must not get the draft.
func (d *draft) check() error {
	for _, path := range Identity {
		was, _ := get(d.original.Object, path)
		if is, _ := get(d.content, path); !reflect.DeepEqual(was, is) {
			return fmt.Errorf("it changes %s, which identifies the object", path)
		}
	}
	for _, path := range []string{labelsPath, annotationsPath} {
		value, _ := get(d.content, path)
		values, isMap := value.(map[string]any)
		if err := d.left.spend(len(values)); err != nil {
			return err
		}
		for _, item := range values {
			_, isText := item.(string)
			isMap = isMap && isText
		}
		if value != nil && !isMap {
			return fmt.Errorf("it leaves something other than strings in %s", path)
		}
	}
	if d.target.Divided && d.kind() == (schema.GroupKind{Group: "batch", Kind: "Job"}) {
		share, _, _ := unstructured.NestedInt64(d.original.Object, "spec", "completions")
		if count, _, _ := unstructured.NestedInt64(d.content, "spec", "completions"); count < share {
			return errors.New("it lowers /spec/completions below the cluster's share, so the divided Job could never complete")
		}
	}
	return nil
}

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
