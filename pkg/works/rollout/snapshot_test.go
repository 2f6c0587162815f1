package rollout

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

const web = `{apiVersion: apps/v1, kind: Deployment,
  metadata: {namespace: shop, name: web, uid: u, generation: 3, labels: {app: web}, annotations: {owner: ann}},
  spec: {replicas: 2, template: {spec: {containers: [{name: app, image: "app:v1", resources: {requests: {cpu: 4, memory: 1Gi}}}]}}}}`

// read takes pairs of old and new text.
func read(t *testing.T, replacements ...string) *binding.Content {
	t.Helper()
	template := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(web)), template); err != nil {
		t.Fatal(err)
	}
	content, err := binding.Read(template, interpreter.BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func tag(t *testing.T, selected, cluster, value string) []*override.Policy {
	t.Helper()
	policy := &override.Policy{}
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {namespace: shop, name: o}, spec: {
	  resourceSelectors: [{apiVersion: apps/v1, kind: Deployment, name: %q}],
	  overrideRules: [{targetCluster: {clusterNames: [%s]}, overriders: {imageOverrider: [{component: Tag, operator: replace, value: %s}]}}]}}`,
		selected, cluster, value), policy); err != nil {
		t.Fatal(err)
	}
	return []*override.Policy{policy}
}

func take(t *testing.T, content *binding.Content, overrides []*override.Policy) (*Snapshot, string) {
	t.Helper()
	snapshot, hash, err := NewSnapshot(content, overrides)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot, hash
}

func TestWhatMakesARevision(t *testing.T) {
	_, before := take(t, read(t), tag(t, "web", "a", "x"))
	for _, tc := range []struct {
		name                string
		content             *binding.Content
		policies            []*override.Policy
		template, overrides bool
	}{
		{"scaling by kubectl apply", read(t, "replicas: 2", "replicas: 9", "owner:", "kubectl.kubernetes.io/last-applied-configuration: nine, owner:"), tag(t, "web", "a", "x"), false, false},
		{"a claim and a request", read(t, "app: web", "app: web, propagationpolicy.karmada.io/permanent-id: x, flotilla.dev/rollout-request: pause.1..x"), tag(t, "web", "a", "x"), false, false},
		{"an override that selects more objects", read(t), tag(t, "", "a", "x"), false, false},
		{"an image", read(t, "app:v1", "app:v2"), tag(t, "web", "a", "x"), true, false},
		{"a label", read(t, "app: web", "app: shop"), tag(t, "web", "a", "x"), true, false},
		{"an override's value", read(t), tag(t, "web", "a", "z"), false, true},
		{"an override that lets go", read(t), tag(t, "other", "a", "x"), false, true},
	} {
		_, after := take(t, tc.content, tc.policies)
		if template, overrides := Changed(before, after); template != tc.template || overrides != tc.overrides {
			t.Errorf("%s changes the template: %t, and the overrides: %t", tc.name, template, overrides)
		}
	}
}

func TestEquivalentOverrides(t *testing.T) {
	snapshot, _ := take(t, read(t), nil)
	target := override.Target{Cluster: &clusterv1alpha1.Cluster{}}
	target.Cluster.Name = "a"
	for cluster, want := range map[string]bool{"a": false, "b": true} {
		if got := snapshot.EquivalentOverrides(tag(t, "web", cluster, "x"), []override.Target{target}); got != want {
			t.Errorf("a rule for %s leaves a as it is: %t", cluster, got)
		}
	}
}

func TestStoredRevisionHasTodaysScale(t *testing.T) {
	const retain = "app: web, resourcetemplate.karmada.io/retain-replicas: 'true'"
	taken, _ := take(t, read(t), nil)
	var stored Snapshot
	if text, err := json.Marshal(taken); err != nil || json.Unmarshal(text, &stored) != nil {
		t.Fatalf("cannot store %s: %v", text, err)
	}
	today := read(t, "replicas: 2", "replicas: 100", "app:v1", "app:v2", "ann}", "bob}", "app: web", retain, "cpu: 4, memory: 1Gi", "cpu: 1, memory: 2Gi")
	got, err := stored.Content(today, 3, interpreter.BuiltIn)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(read(t, "replicas: 2", "replicas: 100", "app: web", retain).Manifest, got.Manifest); diff != "" {
		t.Error(diff)
	}
	if got.Template.GetUID() != "u" || got.Template.GetGeneration() != 3 || !cmp.Equal(taken.Manifest, stored.Manifest) {
		t.Errorf("the template is %v, from %v", got.Template, stored.Manifest)
	}

	// Otherwise a hundred large replicas would be counted as small ones.
	var spec workv1alpha2.BindingSpec
	SetMaxRequests(&spec, []*interpreter.Workload{today.Workload, nil, got.Workload})
	if requests := spec.ReplicaRequirements.ResourceRequest; spec.Replicas != 100 || requests.Cpu().String() != "4" || requests.Memory().String() != "2Gi" {
		t.Errorf("the binding asks for %d of %v", spec.Replicas, requests)
	}
	if !CoversRequests(&spec, got.Workload) || !CoversRequests(&spec, today.Workload) || !CoversRequests(&spec, nil) {
		t.Errorf("%v does not count what it was made from", spec.ReplicaRequirements)
	}
	if SetMaxRequests(&spec, []*interpreter.Workload{today.Workload}); CoversRequests(&spec, got.Workload) {
		t.Errorf("%v counts the larger revision", spec.ReplicaRequirements)
	}
}

func TestWhatRunsToCompletionIsNotStaged(t *testing.T) {
	for kind, want := range map[string]bool{"apps/v1, kind: Deployment": true, "v1, kind: ConfigMap": true, "batch/v1, kind: Job": false, "v1, kind: Pod": false} {
		if got := Stageable(read(t, "apps/v1, kind: Deployment", kind)); got != want {
			t.Errorf("%s can be staged: %t", kind, got)
		}
	}
}
