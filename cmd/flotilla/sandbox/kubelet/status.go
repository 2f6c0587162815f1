package kubelet

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// report describes a pod's state as a kubelet would. All containers of a pod share one state.
type report struct {
	pod *corev1.Pod
	now metav1.Time
}

func (r report) waiting(reason, message string) corev1.PodStatus {
	state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
	return r.status(corev1.PodPending, state, "ContainersNotReady")
}

func (r report) running(since metav1.Time) corev1.PodStatus {
	return r.status(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: since}}, "")
}

func (r report) exited(started metav1.Time, code int32) corev1.PodStatus {
	if code == 0 {
		return r.status(corev1.PodSucceeded, terminated(started, r.now, code), "PodCompleted")
	}
	return r.status(corev1.PodFailed, terminated(started, r.now, code), "PodFailed")
}

func (r report) restarted(started metav1.Time, code int32) corev1.PodStatus {
	status := r.running(r.now)
	for i := range status.ContainerStatuses {
		status.ContainerStatuses[i].RestartCount++
		status.ContainerStatuses[i].LastTerminationState = terminated(started, r.now, code)
	}
	return status
}

// status builds on the pod's own, so that an unchanged state gives an equal status.
func (r report) status(phase corev1.PodPhase, state corev1.ContainerState, whyUnready string) corev1.PodStatus {
	status := *r.pod.Status.DeepCopy()
	status.Phase = phase
	status.ObservedGeneration = r.pod.Generation
	if status.StartTime == nil {
		status.StartTime = &r.now
	}

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, c := range r.pod.Spec.InitContainers {
		initState := state
		if sidecar := ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways; !sidecar && state.Waiting == nil {
			initState = terminated(*status.StartTime, *status.StartTime, 0)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(c, initState, r.pod.Status.InitContainerStatuses))
	}
	for _, c := range r.pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(c, state, r.pod.Status.ContainerStatuses))
	}

	whyUninitialized := ""
	if state.Waiting != nil && len(r.pod.Spec.InitContainers) > 0 {
		whyUninitialized = "ContainersNotInitialized"
	}
	r.setCondition(&status, corev1.PodInitialized, whyUninitialized)
	r.setCondition(&status, corev1.ContainersReady, whyUnready)
	r.setCondition(&status, corev1.PodReady, whyUnready)
	return status
}

// setCondition makes a condition true unless there is a reason against it.
func (r report) setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, whyNot string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, Reason: whyNot, LastTransitionTime: r.now}
	if whyNot != "" {
		condition.Status = corev1.ConditionFalse
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if old := status.Conditions[i]; old.Status == condition.Status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = condition
}

func containerStatus(c corev1.Container, state corev1.ContainerState, before []corev1.ContainerStatus) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name}
	if i := slices.IndexFunc(before, func(s corev1.ContainerStatus) bool { return s.Name == c.Name }); i >= 0 {
		status = *before[i].DeepCopy()
	}
	status.Image = c.Image
	status.State = state
	status.Ready = state.Running != nil
	status.Started = ptr.To(status.Ready)
	return status
}

func terminated(started, ended metav1.Time, code int32) corev1.ContainerState {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: started, FinishedAt: ended}}
}
