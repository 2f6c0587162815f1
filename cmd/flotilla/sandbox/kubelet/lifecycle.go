package kubelet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations on a pod that steer it.
const (
	// RunForAnnotation is how long the pod runs, as a Go duration.
	RunForAnnotation = "sandbox.flotilla.dev/run-for"
	// ExitCodeAnnotation is what its containers then exit with.
	ExitCodeAnnotation = "sandbox.flotilla.dev/exit-code"
)

const (
	missingImagePrefix = "fake/"
	defaultRunFor      = 3 * time.Second
	killedExitCode     = 137
)

// script is how a pod ends by itself.
type script struct {
	ends     bool
	runFor   time.Duration
	exitCode int32
}

func scriptOf(pod *corev1.Pod) (script, error) {
	owner := metav1.GetControllerOfNoCopy(pod)
	ofJob := owner != nil && strings.HasSuffix(owner.Kind, "Job")
	steered := owner == nil && metav1.HasAnnotation(pod.ObjectMeta, RunForAnnotation)
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways || !ofJob && !steered {
		return script{}, nil
	}
	s := script{ends: true, runFor: defaultRunFor}
	if text, set := pod.Annotations[RunForAnnotation]; set {
		var err error
		if s.runFor, err = time.ParseDuration(text); err != nil || s.runFor < 0 {
			return script{}, fmt.Errorf("annotation %s must be a duration such as 30s, not %q", RunForAnnotation, text)
		}
	}
	if text, set := pod.Annotations[ExitCodeAnnotation]; set {
		code, err := strconv.ParseUint(text, 10, 8)
		if err != nil {
			return script{}, fmt.Errorf("annotation %s must be a number from 0 to 255, not %q", ExitCodeAnnotation, text)
		}
		s.exitCode = int32(code)
	}
	if s.exitCode != 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
		// Containers that restart for ever must not do so in a tight loop.
		s.runFor = max(s.runFor, time.Second)
	}
	return s, nil
}

// advance returns the status that a pod has at the time now, and when that will
// change by itself, or the zero time. It leaves addresses alone.
func advance(pod *corev1.Pod, now time.Time) (corev1.PodStatus, time.Time) {
	if finished(pod) {
		return pod.Status, time.Time{}
	}
	// The API keeps whole seconds.
	stamp := metav1.NewTime(now.Truncate(time.Second))
	started := runningSince(pod, stamp)
	script, err := scriptOf(pod)
	deadline := started.Add(script.runFor)
	r := report{pod: pod, now: stamp}

	switch {
	case pod.DeletionTimestamp != nil:
		return r.exited(started, killedExitCode), time.Time{}
	case lacksImage(pod):
		return r.waiting("ImagePullBackOff", "The sandbox has no image whose name starts with "+missingImagePrefix), time.Time{}
	case err != nil:
		return r.waiting("CreateContainerConfigError", err.Error()), time.Time{}
	case !script.ends:
		return r.running(started), time.Time{}
	case now.Before(deadline):
		return r.running(started), deadline
	case script.exitCode != 0 && pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure:
		return r.restarted(started, script.exitCode), stamp.Add(script.runFor)
	default:
		return r.exited(started, script.exitCode), time.Time{}
	}
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func lacksImage(pod *corev1.Pod) bool {
	missing := func(c corev1.Container) bool { return strings.HasPrefix(c.Image, missingImagePrefix) }
	return slices.ContainsFunc(pod.Spec.InitContainers, missing) || slices.ContainsFunc(pod.Spec.Containers, missing)
}

// runningSince returns when the pod's containers started, which is now unless they run.
func runningSince(pod *corev1.Pod, now metav1.Time) metav1.Time {
	if statuses := pod.Status.ContainerStatuses; len(statuses) > 0 && statuses[0].State.Running != nil {
		return statuses[0].State.Running.StartedAt
	}
	return now
}
