package interpreter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

var podRule = rule{
	workload:  podWorkload,
	strip:     stripPod,
	retain:    retainPod,
	reflect:   reflecting(completePodItem),
	progress:  podProgress,
	aggregate: aggregating(aggregatePod),
}

func podWorkload(template fields) (*Workload, error) {
	workload, err := newWorkload(template, 1, "spec")
	if err == nil {
		workload.Finished = runsOnce(template) && podItem{Phase: corev1.PodPhase(template.text("status", "phase"))}.finished()
	}
	return workload, err
}

// runsOnce reports whether a pod is queued, and so has given up its quota when it ends.
func runsOnce(pod fields) bool {
	return pod.text("metadata", "annotations", flotillav1alpha1.QueuedAnnotation) == "true"
}

// Retriable reports whether a template is a Pod that is not queued, and has not succeeded.
func Retriable(template *unstructured.Unstructured) bool {
	pod := fields(template.Object)
	return template.GroupVersionKind().GroupKind() == schema.GroupKind{Kind: "Pod"} &&
		!runsOnce(pod) && pod.text("status", "phase") != string(corev1.PodSucceeded)
}

// stripPod removes what a member would refuse at creation: ephemeral containers, and values that its admission
// derives from its own PriorityClasses and RuntimeClasses.
func stripPod(manifest fields) fields {
	for _, key := range []string{"priority", "preemptionPolicy", "overhead", "ephemeralContainers"} {
		manifest = manifest.without("spec", key)
	}
	return manifest
}

// retainPod keeps whatever the member's admission and scheduler filled in, since almost none of a pod's spec can change.
func retainPod(desired, observed fields) fields {
	want, have := desired.child("spec"), observed.child("spec")
	spec := want.filledFrom(have)
	for _, key := range []string{"nodeName", "serviceAccountName", "serviceAccount", "volumes"} {
		spec = spec.taking(have, key)
	}
	for _, key := range []string{"containers", "initContainers"} {
		spec = spec.withList(retainContainers(want.list(key), have.list(key)), key)
	}
	// Tolerations can only be added, and scheduling gates only removed.
	spec = spec.withList(union(want.list("tolerations"), have.list("tolerations"), "key", "operator", "value", "effect"), "tolerations")
	gates := slices.DeleteFunc(slices.Clone(want.list("schedulingGates")), func(gate any) bool {
		return named(have.list("schedulingGates"), entry(gate).text("name")) == nil
	})
	return desired.with(map[string]any(spec.withList(gates, "schedulingGates")), "spec")
}

// retainContainers keeps the member's order, and the containers that it injected.
func retainContainers(desired, observed []any) []any {
	containers := make([]any, len(observed))
	for i, item := range observed {
		have := entry(item)
		containers[i] = map[string]any(named(desired, have.text("name")).filledFrom(have).taking(have, "volumeMounts"))
	}
	return union(containers, desired, "name")
}
