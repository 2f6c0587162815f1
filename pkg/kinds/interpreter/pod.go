package interpreter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

var podKind = Kind{
	GroupKind: schema.GroupKind{Kind: "Pod"},
	PodSets:   func(Fields) []PodSet { return []PodSet{{Name: kueue.DefaultPodSet, Count: 1}} },
	OwnsPods:  true,
	Progress:  podProgress,
	workload:  podWorkload,
	strip:     stripPod,
	retain:    retainPod,
	reflect:   reflecting(completePodItem),
	aggregate: aggregating(aggregatePod),
}

func podWorkload(template Fields) (*Workload, error) {
	workload, err := newWorkload(template, 1, "spec")
	if err == nil {
		workload.Finished = runsOnce(template) && podItem{Phase: corev1.PodPhase(template.Text("status", "phase"))}.finished()
	}
	return workload, err
}

// runsOnce reports whether a pod is queued, and so has given up its quota when it ends.
func runsOnce(pod Fields) bool {
	return pod.Text("metadata", "annotations", flotillav1alpha1.QueuedAnnotation) == "true"
}

// Retriable reports whether a template is a Pod that is not queued, and has not succeeded.
func Retriable(template *unstructured.Unstructured) bool {
	pod := Fields(template.Object)
	return template.GroupVersionKind().GroupKind() == podKind.GroupKind && !runsOnce(pod) && pod.Text("status", "phase") != string(corev1.PodSucceeded)
}

// stripPod removes what a member would reject at creation: ephemeral containers, and values that its admission derives
// from its own PriorityClasses and RuntimeClasses.
func stripPod(manifest Fields) Fields {
	for _, key := range []string{"priority", "preemptionPolicy", "overhead", "ephemeralContainers"} {
		manifest = manifest.Without("spec", key)
	}
	return manifest
}

// retainPod keeps whatever the member's admission and scheduler filled in, since almost none of a pod's spec can change.
func retainPod(desired, observed Fields) Fields {
	want, have := desired.Child("spec"), observed.Child("spec")
	spec := want.FilledFrom(have)
	for _, key := range []string{"nodeName", "serviceAccountName", "serviceAccount", "volumes"} {
		spec = spec.WithFrom(have, key)
	}
	for _, key := range []string{"containers", "initContainers"} {
		spec = spec.WithList(retainContainers(want.List(key), have.List(key)), key)
	}
	// Tolerations can only be added, and scheduling gates only removed.
	spec = spec.WithList(union(want.List("tolerations"), have.List("tolerations"), "key", "operator", "value", "effect"), "tolerations")
	gates := slices.DeleteFunc(slices.Clone(want.List("schedulingGates")), func(gate any) bool {
		return named(have.List("schedulingGates"), AsFields(gate).Text("name")) == nil
	})
	return desired.With(map[string]any(spec.WithList(gates, "schedulingGates")), "spec")
}

// retainContainers keeps the member's order, and the containers that it injected.
func retainContainers(desired, observed []any) []any {
	containers := make([]any, len(observed))
	for i, item := range observed {
		have := AsFields(item)
		containers[i] = map[string]any(named(desired, have.Text("name")).FilledFrom(have).WithFrom(have, "volumeMounts"))
	}
	return union(containers, desired, "name")
}
