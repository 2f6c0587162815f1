package interpreter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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

type podItem struct {
	TemplateGeneration int64           `json:"resourceTemplateGeneration,omitempty"`
	Phase              corev1.PodPhase `json:"phase,omitempty"`
	// Conditions holds Ready alone.
	Conditions []condition     `json:"conditions,omitempty"`
	Containers []containerItem `json:"containerStatuses,omitempty"`
}

type containerItem struct {
	Name  string                `json:"name"`
	Ready bool                  `json:"ready"`
	State corev1.ContainerState `json:"state"`
}

func (p podItem) about(generation int64) bool { return p.TemplateGeneration == generation }

func (p podItem) rolledOut() bool {
	return p.Phase == corev1.PodRunning && trueCondition(p.Conditions, corev1.PodReady) != nil
}

func (p podItem) finished() bool {
	return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
}

func completePodItem(item *podItem, observed Fields) (healthy bool) {
	item.TemplateGeneration = templateGeneration(observed)
	item.Conditions = slices.DeleteFunc(item.Conditions, func(c condition) bool { return c.Type != string(corev1.PodReady) })
	return item.Phase == corev1.PodSucceeded || item.rolledOut()
}

func podProgress(status *runtime.RawExtension) Progress {
	item, err := readItem[podItem](status)
	return Progress{Finished: err == nil && item.finished()}
}

func aggregatePod(status *corev1.PodStatus, template Fields, reports []report[podItem], fleet Fleet) {
	if status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed && len(reports) == 0 && runsOnce(template) {
		return
	}
	if len(template.List("spec", "schedulingGates")) == 0 {
		// The API server adds this condition for a scheduler to replace, and the hub has none. kubectl shows it as the status.
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonSchedulingGated })
	}
	var phases []corev1.PodPhase
	var containers []corev1.ContainerStatus
	for _, member := range reports {
		phases = append(phases, member.item.Phase)
		for _, container := range member.item.Containers {
			containers = append(containers, containerStatus(member, container, status.ContainerStatuses))
		}
	}
	status.Phase = firstPhase(phases, fleet, corev1.PodPending, corev1.PodFailed, corev1.PodPending, corev1.PodRunning, corev1.PodSucceeded)
	status.ContainerStatuses = containers

	progress := rolloutOf(template, reports, fleet, false)
	if progress.seen {
		status.ObservedGeneration = progress.generation
	}
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: conditionStatus(progress.done), LastTransitionTime: fleet.now()}
	switch {
	case status.Phase == corev1.PodSucceeded:
		ready.Reason = "PodCompleted"
	case !progress.done:
		ready.Reason, ready.Message = "ContainersNotReady", rolloutMessage(progress, fleet)
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	if i >= 0 {
		last := status.Conditions[i]
		// The API server would put it back.
		ready.ObservedGeneration = last.ObservedGeneration
		if last.Status == ready.Status {
			ready.LastTransitionTime = last.LastTransitionTime
		}
	}
	status.Conditions = withItem(status.Conditions, i, ready)
}

// containerStatus returns the hub's entry for one container of one member. The API server lets no such entry leave the
// terminated state, so it enters that state only when the member's pod has ended.
func containerStatus(member report[podItem], container containerItem, stored []corev1.ContainerStatus) corev1.ContainerStatus {
	next := corev1.ContainerStatus{
		Name: member.Cluster + "/" + container.Name, Ready: container.Ready && !member.Unreachable, State: container.State,
	}
	if ended := container.State.Terminated; ended != nil && !member.item.finished() {
		next.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: ended.Reason}}
		next.LastTerminationState = container.State
	}
	for _, last := range stored {
		if last.Name == next.Name && last.State.Terminated != nil && next.State.Terminated == nil {
			return last
		}
	}
	return next
}
