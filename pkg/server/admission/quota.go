package admission

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	resources "k8s.io/apiserver/pkg/quota/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
)

// Limits of one FederatedResourceQuota. Its status repeats every assigned amount twice, and must fit in etcd.
const (
	maxQuotaResources   = 64
	maxQuotaAssignments = 1000
	maxAssignedAmounts  = 5000
	maxAmountLength     = 32
)

var (
	overallPath     = specPath.Child("overall")
	assignmentsPath = specPath.Child("staticAssignments")
)

func mutateQuota(obj, old *unstructured.Unstructured) {
	keepFinalizer(obj, old, flotillav1alpha1.QuotaFinalizer)
}

func admitQuota(_ context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
	if sameSpec(obj, old) {
		return nil, nil
	}
	if problems := validateQuotaAmounts(obj); len(problems) > 0 {
		return nil, problems
	}
	spec, err := specOf[policyv1alpha1.QuotaSpec](obj)
	if err != nil {
		return nil, undecodable(err)
	}
	problems := validateAssignments(spec)
	if len(obj.GetName()) > content.LabelValueMaxLength {
		// It is the value of a label on the Works.
		problems = append(problems, field.TooLong(metadataPath.Child("name"), obj.GetName(), content.LabelValueMaxLength))
	}
	if len(spec.StaticAssignments) > 0 && object.ReservedNamespace(obj.GetNamespace()) {
		problems = append(problems, field.Forbidden(assignmentsPath, "nothing in the namespace "+obj.GetNamespace()+" goes to members"))
	}
	switch {
	case len(problems) > 0:
		return nil, problems
	case len(spec.StaticAssignments) > 0:
		return unassigned(spec), nil
	}
	return uncounted(spec.Overall), nil
}

// validateQuotaAmounts reads the spec as it was written, since decoding would not say which amount is wrong.
func validateQuotaAmounts(obj *unstructured.Unstructured) field.ErrorList {
	spec, _ := obj.Object["spec"].(map[string]any)
	assignments, _ := spec["staticAssignments"].([]any)
	if problems := tooMany(assignmentsPath, len(assignments), maxQuotaAssignments); problems != nil {
		return problems
	}
	overall, _ := spec["overall"].(map[string]any)
	problems, assigned := validateAmounts(overallPath, overall), 0
	for i, item := range assignments {
		assignment, _ := item.(map[string]any)
		hard, _ := assignment["hard"].(map[string]any)
		if assigned += len(hard); assigned > maxAssignedAmounts {
			return field.ErrorList{field.Forbidden(assignmentsPath, fmt.Sprintf("must hold at most %d amounts in all", maxAssignedAmounts))}
		}
		problems = append(problems, validateAmounts(assignmentsPath.Index(i).Child("hard"), hard)...)
	}
	return problems
}

func validateAmounts(path *field.Path, amounts map[string]any) field.ErrorList {
	problems := tooMany(path, len(amounts), maxQuotaResources)
	if problems != nil {
		return problems
	}
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		at, text := path.Key(name), fmt.Sprint(amounts[name])
		problems = append(problems, invalid(at, name, content.IsLabelKey(name))...)
		if len(text) > maxAmountLength {
			problems = append(problems, field.TooLong(at, text, maxAmountLength))
		} else if limits.CostlyQuantity(text) {
			problems = append(problems, field.Invalid(at, text, "its exponent must have at most two digits"))
		} else if amount, err := resource.ParseQuantity(text); err != nil {
			problems = append(problems, field.Invalid(at, text, err.Error()))
		} else if amount.Sign() < 0 {
			problems = append(problems, field.Invalid(at, text, "must not be negative"))
		}
	}
	return problems
}

func validateAssignments(spec *policyv1alpha1.QuotaSpec) field.ErrorList {
	var problems field.ErrorList
	var total corev1.ResourceList
	seen := sets.New[string]()
	for i, assignment := range spec.StaticAssignments {
		path, cluster := assignmentsPath.Index(i), assignment.ClusterName
		problems = append(problems, invalid(path.Child("clusterName"), cluster, validation.IsDNS1123Label(cluster))...)
		if seen.Has(cluster) {
			problems = append(problems, field.Duplicate(path.Child("clusterName"), cluster))
		}
		seen.Insert(cluster)
		for _, name := range slices.Sorted(maps.Keys(assignment.Hard)) {
			if _, listed := spec.Overall[name]; !listed {
				problems = append(problems, field.Invalid(path.Child("hard").Key(string(name)), string(name), "must also be in spec.overall"))
			}
		}
		total = resources.Add(total, assignment.Hard)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Overall)) {
		if limit, sum := spec.Overall[name], total[name]; sum.Cmp(limit) > 0 {
			problems = append(problems, field.Invalid(overallPath.Key(string(name)), limit.String(), "is less than the sum of its assignments, "+sum.String()))
		}
	}
	return problems
}

// uncounted warns of the limits that the hub cannot enforce.
func uncounted(overall corev1.ResourceList) (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(overall)) {
		if _, counted := quota.RequestName(name); !counted {
			warnings = append(warnings, overallPath.Key(string(name)).String()+
				": not enforced, as the hub counts only what pods request; members can enforce it through staticAssignments")
		}
	}
	return warnings
}

// unassigned warns of the limits that no member is given.
func unassigned(spec *policyv1alpha1.QuotaSpec) (warnings []string) {
	names := sets.KeySet(spec.Overall)
	for _, assignment := range spec.StaticAssignments {
		names = names.Difference(sets.KeySet(assignment.Hard))
	}
	for _, name := range sets.List(names) {
		warnings = append(warnings, overallPath.Key(string(name)).String()+
			": not enforced, as no assignment has it and a quota with staticAssignments is enforced only by members")
	}
	return warnings
}

// enforceQuota rejects a write of a ResourceBinding that would take its namespace past a quota.
func (p *plugin) enforceQuota(_ context.Context, a admission.Attributes) error {
	if a.GetResource().GroupResource() != workv1alpha2.GroupVersion.WithResource("resourcebindings").GroupResource() ||
		a.GetUserInfo().GetName() == user.APIServerUser || // The hub has asked the ledger before it writes.
		p.hub.Quotas.Unlimited(a.GetNamespace()) {
		return nil
	}
	_, obj, old := p.rulesFor(a)
	b, after, err := usageOf(obj)
	if err != nil {
		return apierrors.NewInvalid(a.GetKind().GroupKind(), obj.GetName(), undecodable(err))
	}
	// An old version that cannot be read counts as using nothing.
	_, before, _ := usageOf(old)
	switch err := p.hub.Quotas.Admit(b, before, after, a.IsDryRun()); {
	case err == nil:
		return nil
	case errors.Is(err, quota.ErrNotSynced):
		return apierrors.NewServiceUnavailable(err.Error())
	default:
		refusal := apierrors.NewForbidden(a.GetResource().GroupResource(), obj.GetName(), err)
		refusal.ErrStatus.Reason = metav1.StatusReason(workv1alpha2.ReasonQuotaExceeded)
		return refusal
	}
}

func usageOf(obj *unstructured.Unstructured) (*binding.Binding, corev1.ResourceList, error) {
	if obj == nil {
		return nil, nil, nil
	}
	b := &binding.Binding{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, b); err != nil {
		return nil, nil, err
	}
	return b, quota.Usage(b, aggregate.Reports{Binding: b}.Progress()), nil
}
