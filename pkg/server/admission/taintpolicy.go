package admission

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

var conditionStatuses = []metav1.ConditionStatus{metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown}

func admitTaintPolicy(_ context.Context, _ *unstructured.Unstructured, spec *policyv1alpha1.TaintPolicySpec) (warnings []string, problems field.ErrorList) {
	if spec.TargetClusters != nil {
		problems = validateAffinity(*spec.TargetClusters, specPath.Child("targetClusters"))
	}
	if len(spec.AddOnConditions)+len(spec.RemoveOnConditions) == 0 {
		warnings = append(warnings, "the policy has no effect: it has neither spec.addOnConditions nor spec.removeOnConditions")
	}
	taints := make([]corev1.Taint, len(spec.Taints))
	for i, taint := range spec.Taints {
		taints[i] = corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect}
		if failover.IsReadinessTaint(taint) {
			warnings = append(warnings, fmt.Sprintf("spec.taints[%d] has no effect: the hub itself sets %s:%s by the Ready condition", i, taint.Key, taint.Effect))
		}
	}
	return warnings, slices.Concat(problems,
		validateConditionMatches(spec.AddOnConditions, specPath.Child("addOnConditions")),
		validateConditionMatches(spec.RemoveOnConditions, specPath.Child("removeOnConditions")),
		validateTaints(taints, specPath.Child("taints")),
	)
}

func validateConditionMatches(all []policyv1alpha1.ConditionMatch, list *field.Path) field.ErrorList {
	problems := tooMany(list, len(all), maxRequirements)
	if problems != nil {
		return problems
	}
	for i, match := range all {
		path := list.Index(i)
		if match.ConditionType == "" {
			problems = append(problems, field.Required(path.Child("conditionType"), ""))
		}
		problems = append(problems, oneOf(path.Child("operator"), match.Operator, fieldOperators)...)
		if len(match.StatusValues) == 0 {
			problems = append(problems, field.Required(path.Child("statusValues"), ""))
		}
		for j, status := range match.StatusValues {
			problems = append(problems, oneOf(path.Child("statusValues").Index(j), status, conditionStatuses)...)
		}
	}
	return problems
}
