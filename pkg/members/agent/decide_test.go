package agent

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// change sets a field, or removes it if the value is nil.
type change struct {
	value any
	path  []string
}

var (
	unmanaged     = change{nil, []string{"metadata", "labels", workv1alpha1.ManagedLabel}}
	unhashed      = change{nil, []string{"metadata", "annotations", flotillav1alpha1.AppliedHashAnnotation}}
	outdated      = change{"old", unhashed.path}
	otherTemplate = change{"other", []string{"metadata", "annotations", workv1alpha1.TemplateUIDAnnotation}}
	overwriting   = change{workv1alpha1.ConflictOverwrite, []string{"metadata", "annotations", workv1alpha1.ConflictResolutionAnnotation}}
	otherHub      = change{"other", []string{"metadata", "labels", flotillav1alpha1.HubLabel}}
	otherWork     = change{"other", []string{"metadata", "labels", workv1alpha1.IDLabel}}
	wasReleased   = change{"true", []string{"metadata", "labels", flotillav1alpha1.PreservedLabel}}
	share         = change{"true", []string{"metadata", "annotations", flotillav1alpha1.ShareAnnotation}}
	namespace     = change{"Namespace", []string{"kind"}}
	deleting      = change{"2026-01-01T00:00:00Z", []string{"metadata", "deletionTimestamp"}}
	edited        = change{"edited", []string{"spec", "hostname"}}
	failed        = change{"Failed", []string{"status", "phase"}}
)

func pod(changes ...change) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "spec": map[string]any{"hostname": "a"}}}
	obj.SetLabels(map[string]string{workv1alpha1.ManagedLabel: "true"})
	obj.SetAnnotations(map[string]string{flotillav1alpha1.AppliedHashAnnotation: "hash", workv1alpha1.TemplateUIDAnnotation: "uid"})
	for _, c := range changes {
		if c.value == nil {
			unstructured.RemoveNestedField(obj.Object, c.path...)
		} else if err := unstructured.SetNestedField(obj.Object, c.value, c.path...); err != nil {
			panic(err)
		}
	}
	return obj
}

func TestDecide(t *testing.T) {
	mutated, err := manifest.Fingerprint(pod(edited), pod())
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name              string
		desired, observed *unstructured.Unstructured
		known             copyState
		want              step
	}{
		{"new", pod(), nil, copyState{}, write},
		{"in step", pod(), pod(failed), copyState{}, leave},
		{"outdated", pod(), pod(outdated), copyState{}, write},
		{"of another template", pod(), pod(otherTemplate), copyState{}, write},
		{"edited", pod(), pod(edited), copyState{}, write},
		{"as admission left it", pod(), pod(edited), copyState{fingerprint: mutated}, leave},
		{"changed since admission", pod(), pod(edited, outdated), copyState{fingerprint: mutated}, write},
		{"unmanaged", pod(), pod(unmanaged), copyState{live: true}, reject},
		{"unmanaged, to overwrite", pod(overwriting), pod(unmanaged), copyState{live: true}, write},
		{"another hub's", pod(), pod(otherHub, outdated), copyState{live: true}, reject},
		{"another hub's, to overwrite", pod(overwriting), pod(otherHub), copyState{live: true}, write},
		{"released", pod(), pod(unmanaged, wasReleased), copyState{live: true}, reject},
		{"a released namespace", pod(namespace), pod(namespace, unmanaged, wasReleased), copyState{live: true}, write},
		{"a released share", pod(share, overwriting), pod(share, unmanaged, wasReleased), copyState{live: true}, reject},
		{"a share from an earlier joining", pod(share, overwriting), pod(share, otherWork), copyState{live: true}, reject},
		{"the same share", pod(share), pod(share), copyState{}, leave},
		{"Karmada's", pod(), pod(unhashed), copyState{live: true}, write},
		{"to adopt, from the watch", pod(), pod(unhashed), copyState{}, read},
		{"terminating", pod(), pod(deleting), copyState{}, await},
		{"finished and terminating", pod(), pod(deleting), copyState{ended: true}, leave},
		{"finished and out of sight", pod(), nil, copyState{ended: true}, read},
		{"finished and gone", pod(), nil, copyState{ended: true, live: true}, leave},
	} {
		if got := decide(test.desired, test.observed, test.known); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestReportable(t *testing.T) {
	for _, test := range []struct {
		name                      string
		observed, undeleted, want *unstructured.Unstructured
	}{
		{"running", pod(), pod(), pod()},
		{"unmanaged", pod(unmanaged), nil, nil},
		{"of another template", pod(otherTemplate), nil, nil},
		{"deleted", nil, pod(), nil},
		{"finished, then deleted", nil, pod(failed), pod(failed)},
		{"an earlier template's finished", nil, pod(failed, otherTemplate), nil},
		{"killed by its deletion", pod(deleting, failed), pod(), nil},
	} {
		if diff := cmp.Diff(test.want, reportable(interpreter.BuiltIn, pod(), test.observed, test.undeleted)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestStatusOf(t *testing.T) {
	then, now := metav1.NewTime(time.Unix(100, 0)), metav1.NewTime(time.Unix(200, 0))
	previous := statusOf(&workv1alpha1.Work{}, nil, outcome{}, "", then).Conditions
	live := workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Generation: 3, Annotations: map[string]string{
		flotillav1alpha1.HeldAnnotation: "no policy", flotillav1alpha1.WithdrawalAnnotation: "entry",
	}}}
	suspended, terminating := live, live
	suspended.Spec.SuspendDispatching = new(true)
	terminating.DeletionTimestamp = &now
	refused := outcome{err: errors.New("refused")}

	type summary struct {
		Applied, Message, Dispatching, Withdrawn string
		Since                                    int64
		Copies                                   int
	}
	for _, test := range []struct {
		name   string
		work   workv1alpha1.Work
		result outcome
		want   summary
	}{
		{"applied", live, outcome{observed: pod(), rules: interpreter.BuiltIn}, summary{Applied: "True", Message: workv1alpha1.AppliedMessage, Dispatching: "True", Since: 100, Copies: 1}},
		{"refused", live, refused, summary{Applied: "False", Message: "problem", Dispatching: "True", Since: 200}},
		{"held", suspended, outcome{observed: pod(), rules: interpreter.BuiltIn}, summary{Applied: "False", Message: "no policy", Dispatching: "False", Since: 200, Copies: 1}},
		{"withdrawn", terminating, outcome{}, summary{Withdrawn: "entry"}},
		{"not withdrawn", terminating, refused, summary{Applied: "False", Message: "problem", Dispatching: "True", Since: 200}},
	} {
		status := statusOf(&test.work, previous, test.result, "problem", now)
		got := summary{Withdrawn: status.Withdrawn, Copies: len(status.ManifestStatuses)}
		for _, condition := range status.Conditions {
			if condition.ObservedGeneration != live.Generation {
				t.Errorf("%s: %s is about generation %d", test.name, condition.Type, condition.ObservedGeneration)
			}
			if condition.Type == workv1alpha1.ConditionDispatching {
				got.Dispatching = string(condition.Status)
				continue
			}
			got.Applied, got.Message, got.Since = string(condition.Status), condition.Message, condition.LastTransitionTime.Unix()
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestBoundedKeepsBothEnds(t *testing.T) {
	got := bounded("field" + strings.Repeat("é", maxMessage) + "why")
	if len(got) > maxMessage || !utf8.ValidString(got) || !strings.HasPrefix(got, "field") || !strings.HasSuffix(got, "why") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}
