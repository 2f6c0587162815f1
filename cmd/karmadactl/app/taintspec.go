package app

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// taintEdit is what a taint command asks for. A removal with no effect means every effect.
type taintEdit struct {
	add, remove []corev1.Taint
}

// parseTaintEdit reads KEY[=VALUE]:EFFECT, KEY[=VALUE]:EFFECT- and KEY-.
func parseTaintEdit(specs []string) (taintEdit, error) {
	var edit taintEdit
	for _, spec := range specs {
		text, removal := strings.CutSuffix(spec, "-")
		taint, err := parseTaint(text, removal)
		if err != nil {
			return taintEdit{}, fmt.Errorf("invalid taint %q: %w", spec, err)
		}
		if slices.ContainsFunc(edit.add, covers(taint)) ||
			!removal && slices.ContainsFunc(edit.remove, func(removed corev1.Taint) bool { return covers(removed)(taint) }) {
			return taintEdit{}, fmt.Errorf("taint %q is named twice", taint.Key)
		}
		if removal {
			edit.remove = append(edit.remove, taint)
		} else {
			edit.add = append(edit.add, taint)
		}
	}
	return edit, nil
}

func parseTaint(text string, removal bool) (corev1.Taint, error) {
	pair, effect, hasEffect := strings.Cut(text, ":")
	key, value, _ := strings.Cut(pair, "=")
	taint := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
	if problems := validation.IsQualifiedName(key); len(problems) > 0 {
		return taint, fmt.Errorf("its key: %s", problems[0])
	}
	if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
		return taint, fmt.Errorf("its value: %s", problems[0])
	}
	switch {
	case taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute:
	case removal && (!hasEffect || taint.Effect == corev1.TaintEffectPreferNoSchedule):
	default:
		return taint, fmt.Errorf("it must end in :%s or :%s", corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
	}
	return taint, nil
}

// covers matches the taints with the pattern's key, and its effect if it has one.
func covers(pattern corev1.Taint) func(corev1.Taint) bool {
	return func(taint corev1.Taint) bool {
		return taint.Key == pattern.Key && (pattern.Effect == "" || taint.Effect == pattern.Effect)
	}
}

// apply returns the edited taints. One that is already as asked keeps its timeAdded.
func (e taintEdit) apply(taints []corev1.Taint, overwrite bool) ([]corev1.Taint, error) {
	for _, pattern := range e.remove {
		if !slices.ContainsFunc(taints, covers(pattern)) {
			return nil, fmt.Errorf("it has no taint %s", pattern.ToString())
		}
	}
	taints = slices.Clone(taints)
	for _, pattern := range e.remove {
		taints = slices.DeleteFunc(taints, covers(pattern))
	}
	for _, taint := range e.add {
		switch i := slices.IndexFunc(taints, covers(taint)); {
		case i < 0:
			taints = append(taints, taint)
		case !overwrite:
			return nil, fmt.Errorf("it already has the taint %s, and --overwrite is not set", taints[i].ToString())
		case taints[i].Value != taint.Value:
			taints[i] = taint
		}
	}
	return taints, nil
}
