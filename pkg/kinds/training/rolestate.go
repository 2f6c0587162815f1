package training

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// signalled is the lowest exit code of a process that a signal has ended.
const signalled = 128

// roleState is the state of one role's pods.
type roleState struct {
	role *Role
	// pods has an entry for each index, which is nil if the pod is missing.
	pods   []*corev1.Pod
	counts kubeflowv1.ReplicaStatus
	// Each failed pod is either to be restarted, or lost.
	restart, lost []*corev1.Pod
}

func (j *Job) roleState(role *Role, pods map[string]*corev1.Pod) roleState {
	c := roleState{role: role, pods: make([]*corev1.Pod, role.Replicas)}
	for i := range c.pods {
		pod := pods[j.ReplicaName(Replica{role, i})]
		if c.pods[i] = pod; pod == nil {
			continue
		}
		switch j.Kind.phase(pod) {
		case corev1.PodRunning:
			c.counts.Active++
		case corev1.PodSucceeded:
			c.counts.Succeeded++
		case corev1.PodFailed:
			c.counts.Failed++
			if j.Kind.restartable(role, pod) {
				c.restart = append(c.restart, pod)
			} else {
				c.lost = append(c.lost, pod)
			}
		}
	}
	return c
}

// phase treats a pod that was deleted while it ran as failed, even if it then exited with 0 on being told to stop.
func (k *Kind) phase(pod *corev1.Pod) corev1.PodPhase {
	if pod.DeletionTimestamp != nil {
		interrupted := pod.Status.Phase == corev1.PodSucceeded && !k.exitedAt(pod).Before(deletedAt(pod))
		if interrupted || pod.Status.Phase == corev1.PodRunning {
			return corev1.PodFailed
		}
	}
	return pod.Status.Phase
}

func (k *Kind) restartable(role *Role, pod *corev1.Pod) bool {
	if role.RestartPolicy != kubeflowv1.RestartExitCode {
		return role.RestartPolicy != kubeflowv1.RestartNever
	}
	// The code of a pod that was told to stop says nothing about the program.
	exit := k.exit(pod)
	return exit == nil || exit.ExitCode >= signalled || pod.DeletionTimestamp != nil && !exit.FinishedAt.Time.Before(deletedAt(pod))
}

// exit returns how the main container ended, or nil.
func (k *Kind) exit(pod *corev1.Pod) *corev1.ContainerStateTerminated {
	for i := range pod.Status.ContainerStatuses {
		if status := &pod.Status.ContainerStatuses[i]; status.Name == k.container {
			return status.State.Terminated
		}
	}
	return nil
}

// exitedAt is zero if the pod does not say.
func (k *Kind) exitedAt(pod *corev1.Pod) time.Time {
	if exit := k.exit(pod); exit != nil {
		return exit.FinishedAt.Time
	}
	return time.Time{}
}

// deletedAt is when the deletion of a terminating pod was asked for.
func deletedAt(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
}

// failedAt is zero if the pod does not say.
func (k *Kind) failedAt(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp != nil && k.exit(pod) == nil {
		return deletedAt(pod)
	}
	return k.exitedAt(pod)
}

func terminal(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
