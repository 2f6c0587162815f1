package kubelet

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// seen is what matters of a pod's status. Next is when it changes, counted from start.
type seen struct {
	Phase    corev1.PodPhase
	Ready    bool
	Waiting  string
	ExitCode int32
	Restarts int32
	Next     time.Duration
}

func summarize(status corev1.PodStatus, next time.Time) seen {
	container := status.ContainerStatuses[0]
	s := seen{Phase: status.Phase, Restarts: container.RestartCount}
	s.Ready = slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if container.State.Waiting != nil {
		s.Waiting = container.State.Waiting.Reason
	}
	if container.State.Terminated != nil {
		s.ExitCode = container.State.Terminated.ExitCode
	}
	if !next.IsZero() {
		s.Next = next.Sub(start)
	}
	return s
}

func TestPodLives(t *testing.T) {
	const s = time.Second
	running := func(next time.Duration) seen { return seen{Phase: corev1.PodRunning, Ready: true, Next: next} }
	type step struct {
		at   time.Duration
		want seen
	}
	for name, tc := range map[string]struct {
		owner, image, runFor, exitCode string
		restart                        corev1.RestartPolicy
		deleted                        bool
		steps                          []step
	}{
		"a service runs for ever":     {owner: "ReplicaSet", runFor: "1s", steps: []step{{0, running(0)}, {time.Hour, running(0)}}},
		"a plain pod runs for ever":   {steps: []step{{0, running(0)}, {time.Hour, running(0)}}},
		"a plain pod ends if told to": {runFor: "1s", steps: []step{{0, running(s)}, {s, seen{Phase: corev1.PodSucceeded}}}},
		"unless it always restarts":   {runFor: "1s", restart: corev1.RestartPolicyAlways, steps: []step{{time.Hour, running(0)}}},
		"a TFJob's pod succeeds":      {owner: "TFJob", steps: []step{{0, running(3 * s)}, {3 * s, seen{Phase: corev1.PodSucceeded}}}},
		"a Job's pod succeeds": {owner: "Job", steps: []step{
			{0, running(3 * s)}, {2 * s, running(3 * s)}, {3 * s, seen{Phase: corev1.PodSucceeded}}, {9 * s, seen{Phase: corev1.PodSucceeded}},
		}},
		"a steered pod fails": {owner: "Job", runFor: "1m", exitCode: "7", steps: []step{
			{0, running(60 * s)}, {59 * s, running(60 * s)}, {60 * s, seen{Phase: corev1.PodFailed, ExitCode: 7}},
		}},
		"OnFailure restarts, once a second at most": {owner: "Job", runFor: "0s", exitCode: "1", restart: corev1.RestartPolicyOnFailure, steps: []step{
			{0, running(s)},
			{s, seen{Phase: corev1.PodRunning, Ready: true, Restarts: 1, Next: 2 * s}},
			{2 * s, seen{Phase: corev1.PodRunning, Ready: true, Restarts: 2, Next: 3 * s}},
		}},
		"a fake image never starts": {owner: "Job", image: "fake/x", steps: []step{
			{0, seen{Phase: corev1.PodPending, Waiting: "ImagePullBackOff"}}, {time.Hour, seen{Phase: corev1.PodPending, Waiting: "ImagePullBackOff"}},
		}},
		"a bad duration":     {owner: "Job", runFor: "soon", steps: []step{{0, seen{Phase: corev1.PodPending, Waiting: "CreateContainerConfigError"}}}},
		"a bad exit code":    {owner: "Job", exitCode: "256", steps: []step{{0, seen{Phase: corev1.PodPending, Waiting: "CreateContainerConfigError"}}}},
		"a deleted pod ends": {owner: "Job", deleted: true, steps: []step{{0, seen{Phase: corev1.PodFailed, ExitCode: 137}}}},
	} {
		t.Run(name, func(t *testing.T) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{
				RestartPolicy:  tc.restart,
				InitContainers: []corev1.Container{{Name: "init"}},
				Containers:     []corev1.Container{{Name: "main", Image: tc.image}},
			}}
			pod.OwnerReferences = []metav1.OwnerReference{{Kind: tc.owner, Controller: ptr.To(tc.owner != "")}}
			for key, value := range map[string]string{RunForAnnotation: tc.runFor, ExitCodeAnnotation: tc.exitCode} {
				if value != "" {
					metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
				}
			}
			if tc.deleted {
				pod.DeletionTimestamp = &metav1.Time{Time: start}
			}
			for i, step := range tc.steps {
				status, next := advance(pod, start.Add(step.at+time.Millisecond))
				if diff := cmp.Diff(step.want, summarize(status, next)); diff != "" {
					t.Fatalf("at %s (-want +got):\n%s", step.at, diff)
				}
				// Any difference here would be a write, which would call advance again.
				if diff := cmp.Diff(pod.Status, status); i > 0 && tc.steps[i-1].want == step.want && diff != "" {
					t.Fatalf("at %s the status changed for nothing:\n%s", step.at, diff)
				}
				pod.Status = status
			}
		})
	}
}

func TestAddressPoolSkipsWhatIsInUse(t *testing.T) {
	pool := newAddressPool(netip.MustParsePrefix("10.129.0.0/30"))
	var got []string
	for range 3 {
		address, err := pool.take(func(address string) bool { return address == "10.129.0.2" })
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, address)
	}
	if diff := cmp.Diff([]string{"10.129.0.1", "10.129.0.3", "10.129.0.1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if address, err := pool.take(func(string) bool { return true }); err == nil {
		t.Errorf("a full pool gave %s", address)
	}
}
