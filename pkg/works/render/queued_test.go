package render

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// placed gives a template the shares of divided: 1 on m1 and 2 on m2.
func placed(t *testing.T, manifest string, queued bool) Input {
	t.Helper()
	in, model := unbound(t, manifest), divided(t).Binding
	in.Binding, in.Queued = binding.New(in.Content.Template, nil), queued
	binding.Accept(in.Binding, in.Content)
	binding.SetClaim(in.Binding, match.ClaimOn(model))
	in.Binding.Spec.Placement, in.Binding.Spec.Clusters = model.Spec.Placement, model.Spec.Clusters
	return in
}

func TestQueuedAndFinishedPods(t *testing.T) {
	for _, queued := range []bool{false, true} {
		work := byCluster(placed(t, `{apiVersion: v1, kind: Pod, status: {phase: Failed}, metadata: {namespace: default, name: p, uid: t1,
			labels: {kueue.x-k8s.io/queue-name: q, kueue.x-k8s.io/managed: "true"}, annotations: {flotilla.dev/queued: "true"}}}`, queued))["m1"]
		for _, key := range []string{"kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/managed"} {
			if _, has := manifestOf(work).GetLabels()[key]; has == queued {
				t.Errorf("queued is %v, and the copy's having %s is %v", queued, key, has)
			}
		}
		if work.Annotations[flotillav1alpha1.FinishedAnnotation] != "true" {
			t.Error("a member would create the finished pod again")
		}
	}
}

const startedJob = `{apiVersion: batch/v1, kind: Job, metadata: {namespace: default, name: j, uid: t1, annotations: {flotilla.dev/queue-run: "{}"}},
	spec: {parallelism: 3, template: {spec: {containers: [{name: a, image: a, resources: {requests: {cpu: 500m}}}]}}}}`

func TestTheRecordOfAStartStaysOnTheHub(t *testing.T) {
	for key, value := range manifestOf(byCluster(placed(t, startedJob, true))["m1"]).GetAnnotations() {
		if strings.Contains(key+value, jobs.RunAnnotation) {
			t.Errorf("the copy has the annotation %s: %s", key, value)
		}
	}
}

func TestOverridesKeepToWhatWasAdmitted(t *testing.T) {
	set := func(path, value string) string {
		return "{operator: add, path: /spec/" + path + ", value: " + value + "},"
	}
	const resources = "template/spec/containers/0/resources/"
	for _, tc := range []struct{ patches, raised string }{
		{set("template/spec/containers/0/image", "b"), ""},
		{set("parallelism", "1") + set(resources+"requests/cpu", "1"), ""},
		{set("parallelism", "3"), "cpu from 1 to 1500m and pods from 2 to 3"},
		{set(resources+"requests/cpu", "501m"), "cpu from 1 to 1002m"},
		{set(resources+"limits", "{example.com/gpu: 1}"), "example.com/gpu from 0 to 2"},
	} {
		for _, queued := range []bool{false, true} {
			in, policy := placed(t, startedJob, queued), &policyv1alpha1.OverridePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "o"}}
			if err := yaml.UnmarshalStrict([]byte("overrideRules: [{overriders: {plaintext: ["+tc.patches+"]}}]"), &policy.Spec); err != nil {
				t.Fatal(err)
			}
			in.Overrides = []*policyv1alpha1.OverridePolicy{policy}
			var want string
			if queued && tc.raised != "" {
				want = "the overrides (o) raise the copy's " + tc.raised + ", which the queue has not admitted"
			}
			if got := byCluster(in)["m2"].Annotations[flotillav1alpha1.HeldAnnotation]; got != want {
				t.Errorf("%s, queued %v: held for %q, want %q", tc.patches, queued, got, want)
			}
		}
	}
}
