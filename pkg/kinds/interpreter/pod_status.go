package interpreter

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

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
