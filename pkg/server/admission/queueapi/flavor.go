package queueapi

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

var (
	effects   = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	operators = []corev1.TolerationOperator{corev1.TolerationOpEqual, corev1.TolerationOpExists}
)

func flavor(r *validator, f *kueue.ResourceFlavor) {
	r.forbid(metav1validation.ValidateLabels(f.Spec.NodeLabels, specPath.Child("nodeLabels"))...)
	for i, taint := range f.Spec.NodeTaints {
		path := specPath.Child("nodeTaints").Index(i)
		r.forbid(metav1validation.ValidateLabelName(taint.Key, path.Child("key"))...)
		r.forbid(malformed(path.Child("value"), taint.Value, validation.IsValidLabelValue(taint.Value))...)
		if !slices.Contains(effects, taint.Effect) {
			// Clients of v1beta1 know this as Forbidden.
			r.add(!r.isV1beta1(), field.NotSupported(path.Child("effect"), taint.Effect, effects))
		}
		if slices.ContainsFunc(f.Spec.NodeTaints[:i], func(earlier corev1.Taint) bool { return earlier.MatchTaint(&taint) }) {
			r.forbid(field.Duplicate(path, taint.Key+":"+string(taint.Effect)))
		}
	}
	tolerations(r, specPath.Child("tolerations"), f.Spec.Tolerations)
}

func tolerations(r *validator, list *field.Path, items []corev1.Toleration) {
	for i, t := range items {
		path, exists := list.Index(i), t.Operator == corev1.TolerationOpExists
		if t.Key != "" {
			r.forbid(metav1validation.ValidateLabelName(t.Key, path.Child("key"))...)
		} else if !exists {
			r.invalid(field.Invalid(path.Child("operator"), t.Operator, "must be Exists if there is no key"))
		}
		if t.Operator != "" && !slices.Contains(operators, t.Operator) {
			r.invalid(field.NotSupported(path.Child("operator"), t.Operator, operators))
		}
		if exists && t.Value != "" {
			r.invalid(field.Invalid(path.Child("value"), t.Value, "must be empty with the operator Exists"))
		}
		r.forbid(malformed(path.Child("value"), t.Value, validation.IsValidLabelValue(t.Value))...)
		if t.Effect != "" && !slices.Contains(effects, t.Effect) {
			r.invalid(field.NotSupported(path.Child("effect"), t.Effect, effects))
		}
		if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
			r.invalid(field.Invalid(path.Child("effect"), t.Effect, "must be NoExecute with tolerationSeconds"))
		}
	}
}
