package scheduler

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// mismatch says why a pod cannot run on a flavor's nodes, or nothing. Of what the pod selects, only the label keys of
// the flavor's resource group count.
func mismatch(pod *corev1.PodSpec, flavor *kueue.ResourceFlavor, keys sets.Set[string]) string {
	repels := func(t *corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	}
	tolerations := slices.Concat(pod.Tolerations, flavor.Spec.Tolerations)
	if taint, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, flavor.Spec.NodeTaints, tolerations, repels, true); found {
		return fmt.Sprintf("does not tolerate the taint %s of flavor %s", taint.ToString(), flavor.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		if value, set := flavor.Spec.NodeLabels[key]; keys.Has(key) && (!set || value != pod.NodeSelector[key]) {
			return fmt.Sprintf("selects nodes with %s=%s, which flavor %s does not have", key, pod.NodeSelector[key], flavor.Name)
		}
	}
	if terms := requiredTerms(pod, keys); len(terms) > 0 {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: flavor.Spec.NodeLabels}}
		switch matches, err := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms}).Match(node); {
		case err != nil:
			return fmt.Sprintf("has a node affinity that is not valid (%.200s)", err)
		case !matches:
			return fmt.Sprintf("has a node affinity that flavor %s does not match", flavor.Name)
		}
	}
	return ""
}

// requiredTerms returns a pod's required node affinity cut down to some keys, or nil if that allows any node.
func requiredTerms(pod *corev1.PodSpec, keys sets.Set[string]) []corev1.NodeSelectorTerm {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var terms []corev1.NodeSelectorTerm
	for _, term := range pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		guaranteed := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool { return !keys.Has(r.Key) })
		if len(guaranteed) == 0 {
			return nil
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: guaranteed})
	}
	return terms
}
