package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// overriddenBy returns a template that is bound to m1 and m2, with one policy of its namespace for each of the overriders.
func overriddenBy(t *testing.T, template string, overriders ...string) Input {
	t.Helper()
	in, own := divided(t), unbound(t, template)
	in.Key, in.Content, in.Binding.Spec.Placement = own.Key, own.Content, nil
	binding.Accept(in.Binding, in.Content)
	for i, text := range overriders {
		policy := &override.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("o", i)}}
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &policy.Spec.Overriders); err != nil {
			t.Fatal(err)
		}
		in.Overrides = append(in.Overrides, policy)
	}
	return in
}

func adding(path, value string) string {
	return `plaintext: [{operator: add, path: "` + path + `", value: ` + value + `}]`
}

const plainPod = `{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: nginx, uid: t1}, spec: {containers: [{name: c}]}}`

func TestACopyPastALimitIsHeld(t *testing.T) {
	nested, megabyte := strings.Repeat("[", 150)+strings.Repeat("]", 150), strings.Repeat("x", 1<<20)
	arguments := func(operator, value string) string {
		return `argsOverrider: [{containerName: c, operator: ` + operator + `, value: [` + strings.Repeat(value+",", 150_000) + `]}]`
	}
	for name, c := range map[string]struct {
		overriders []string
		held       string
	}{
		"deep":              {[]string{adding("/a", nested)}, ""},
		"twice as deep":     {[]string{adding("/a", nested), adding("/a"+strings.Repeat("/0", 150), nested)}, "nested more than 200"},
		"large":             {[]string{adding("/a", megabyte), adding("/b", megabyte), adding("/c", megabyte)}, "larger than 3 MiB"},
		"a costly quantity": {[]string{adding("/spec/overhead", `{cpu: "1e-999999999"}`)}, "spec.overhead.cpu is a quantity"},
		"long lists":        {[]string{arguments("add", "a"), arguments("remove", "b")}, ""},
		"many edits of one": {[]string{arguments("add", "a"), "plaintext: [" + strings.Repeat("{operator: remove, path: /spec/containers/0/args/0},", 256) + "]"}, "at most 16 MiB"},
	} {
		reason := byCluster(overriddenBy(t, plainPod, c.overriders...))["m1"].Annotations[flotillav1alpha1.HeldAnnotation]
		if !strings.Contains(reason, c.held) || (reason != "") != (c.held != "") {
			t.Errorf("%s: held for %.300q, want %q", name, reason, c.held)
		}
	}
}

func TestWhatOverridesAddIsHeldOnceAndCounted(t *testing.T) {
	in, reserved := overriddenBy(t, plainPod, adding("/a", strings.Repeat("x", 1<<20))), 0
	in.Reserve = func(bytes int) bool {
		reserved += bytes
		return reserved < 3<<19
	}
	works := byCluster(in)
	if works["m1"].Spec.Workload.Manifests[0].Object != works["m2"].Spec.Workload.Manifests[0].Object || reserved < 1<<19 {
		t.Errorf("the copies do not share their manifest, or reserve only %d bytes", reserved)
	}
	if list := works["m1"].Annotations[policyv1alpha1.AppliedOverridesAnnotation]; list != `[{"policyName":"o0","overriders":{}}]` {
		t.Errorf("the Work lists %.100s", list)
	}
	if reason := byCluster(in)["m1"].Annotations[flotillav1alpha1.HeldAnnotation]; !strings.Contains(reason, override.OverMemoryLimit) {
		t.Errorf("with no capacity, it is held for %q", reason)
	}
}

func TestNoCopyHasWhatAnOverrideTookOut(t *testing.T) {
	in := overriddenBy(t, `{apiVersion: v1, kind: Secret, data: {key: hunter2}, metadata: {namespace: default, name: nginx, uid: t1,
		annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, kapp.k14s.io/original: hunter2, note: kept}}}`,
		`plaintext: [{operator: remove, path: /data/key}]`)
	work, _ := json.Marshal(byCluster(in)["m1"])
	if text := string(work); strings.Contains(text, "hunter2") || strings.Contains(text, "last-applied") || !strings.Contains(text, "kept") {
		t.Errorf("the Work is %s", text)
	}
}

func TestAQuotaCoversACronJobsCopy(t *testing.T) {
	const nightly = `{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: default, name: nginx, uid: t1},
		spec: {concurrencyPolicy: Allow, jobTemplate: {spec: {template: {spec: {containers: [{resources: {requests: {cpu: 1}}}]}}}}}}`
	for limited, want := range map[corev1.ResourceName]string{corev1.ResourceCPU: "Forbid", corev1.ResourceMemory: "Allow"} {
		in := overriddenBy(t, nightly)
		in.Limited = []corev1.ResourceName{limited}
		if got := manifestOf(byCluster(in)["m1"]).Object["spec"].(map[string]any)["concurrencyPolicy"]; got != want {
			t.Errorf("with a limit on %s: got %v, want %s", limited, got, want)
		}
	}
	in := overriddenBy(t, nightly, adding("/spec/jobTemplate/spec/parallelism", "9"))
	in.Limited = []corev1.ResourceName{corev1.ResourceCPU}
	if reason := byCluster(in)["m1"].Annotations[flotillav1alpha1.HeldAnnotation]; !strings.Contains(reason, "9 of cpu in place of 1") {
		t.Errorf("with more parallelism, it is held for %q", reason)
	}
}
