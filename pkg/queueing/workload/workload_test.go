package workload

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

func TestName(t *testing.T) {
	pod := schema.GroupKind{Kind: "Pod"}
	if got := Name(pod, "test-pod"); got != "pod-test-pod-9fd67" {
		t.Errorf("got %s", got)
	}
	for _, atCut := range []string{"x", "-", "."} {
		long := strings.Repeat("x", 242) + atCut + "yyyy"
		a, b := Name(pod, long+"a"), Name(pod, long+"b")
		if problems := validation.IsDNS1123Subdomain(a); a == b || problems != nil {
			t.Errorf("got %s and %s: %v", a, b, problems)
		}
	}
}

func TestSetCutsAMessageThatTheAPIWouldRefuse(t *testing.T) {
	w := &kueue.Workload{}
	Evict(w, kueue.ReasonAdmissionCheck, strings.Repeat("€", maxMessage), start)
	if got := condition(w, kueue.Evicted).Message; len(got) > maxMessage || got == "" || !utf8.ValidString(got) {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestEvictionsAndRetriesAreCounted(t *testing.T) {
	s := newWorld()
	retry := text(kueue.CheckRetry, 5)
	for _, move := range []move{checks("a"), reserve, preempt, reserve, retry, pass(5), reserve, retry, pass(5)} {
		move(s)
		s.settle(t)
	}
	want := []kueue.EvictionCount{{Reason: kueue.ReasonPreempted, Count: 1}, {Reason: kueue.ReasonAdmissionCheck, Count: 2}}
	if diff := cmp.Diff(want, s.w.Status.SchedulingStats.Evictions); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(&kueue.RequeueState{Count: new(int32(2))}, s.w.Status.RequeueState); diff != "" {
		t.Error(diff)
	}
	if got := *s.w.Status.AdmissionChecks[0].RetryCount; got != 2 {
		t.Errorf("got %d retries", got)
	}
}

func TestReleaseDropsWhatBelongedToTheReservation(t *testing.T) {
	s := newWorld()
	checks("a")(s)
	reserve(s)
	text(kueue.CheckReady)(s)
	s.w.Status.ClusterName = new("member1")
	s.w.Status.AdmissionChecks[0].PodSetUpdates = []kueue.PodSetUpdate{{Name: "main"}, {Name: "other"}}
	if got := CheckUpdates(s.w, "main"); len(got) != 1 {
		t.Fatalf("got %v", got)
	}
	release(s)
	if s.w.Status.Admission != nil || s.w.Status.ClusterName != nil || CheckUpdates(s.w, "main") != nil {
		t.Errorf("got %+v", s.w.Status)
	}
}

func TestCountOf(t *testing.T) {
	s, set := newWorld(), &kueue.PodSet{Name: "main", Count: 4}
	waiting := CountOf(s.w, set)
	reserve(s)
	whole := CountOf(s.w, set)
	AssignmentOf(s.w, "main").Count = new(int32(3))
	if partial := CountOf(s.w, set); waiting != 4 || whole != 4 || partial != 3 {
		t.Errorf("got %d, %d and %d", waiting, whole, partial)
	}
}

func TestMaxExecutionTime(t *testing.T) {
	for text, want := range map[string]*int32{"60": new(int32(60)), "0": nil, "-1": nil, "1h": nil, "": nil, "3000000000": nil} {
		got, problem := maxExecutionTime(&metav1.ObjectMeta{Labels: map[string]string{kueue.MaxExecutionTimeLabel: text}})
		if !cmp.Equal(got, want) || (problem == nil) != (want != nil) {
			t.Errorf("%q: got %v, %v", text, got, problem)
		}
	}
}

func TestInject(t *testing.T) {
	own, added := map[string]string{"a": "1"}, map[string]string{"a": "1", "b": "2"}
	spot := []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
	update := kueue.PodSetUpdate{Labels: added, Annotations: added, NodeSelector: added, Tolerations: spot}
	got := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: own}}
	if err := Inject(&got.ObjectMeta, &got.Spec, update, update); err != nil {
		t.Fatal(err)
	}
	want := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: added, Annotations: added}, Spec: corev1.PodSpec{NodeSelector: added, Tolerations: spot}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	other := map[string]string{"a": "2"}
	for _, update := range []kueue.PodSetUpdate{{Labels: other}, {Annotations: other}, {NodeSelector: other}} {
		if err := Inject(&got.ObjectMeta, &got.Spec, update); !errors.Is(err, ErrConflict) {
			t.Errorf("%+v: got %v", update, err)
		}
	}
}
