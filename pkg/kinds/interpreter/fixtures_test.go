package interpreter

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "StatefulSet": "apps/v1", "ReplicaSet": "apps/v1", "DaemonSet": "apps/v1",
	"Job": "batch/v1", "CronJob": "batch/v1", "Ingress": "networking.k8s.io/v1", "PodDisruptionBudget": "policy/v1",
	"HorizontalPodAutoscaler": "autoscaling/v2", "ClusterRole": "rbac.authorization.k8s.io/v1", "Widget": "example.com/v1",
}

// parse reads the inside of a YAML flow mapping.
func parse(t testing.TB, body string) map[string]any {
	t.Helper()
	parsed := map[string]any{}
	if err := yaml.Unmarshal([]byte("{"+body+"}"), &parsed); err != nil {
		t.Fatalf("parsing %s: %v", body, err)
	}
	return parsed
}

// object returns an object named x, and fails the test if anything changes it.
func object(t testing.TB, kind, body string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{Object: parse(t, body)}
	obj.SetAPIVersion("v1")
	if version, ok := apiVersions[kind]; ok {
		obj.SetAPIVersion(version)
	}
	obj.SetKind(kind)
	obj.SetName("x")
	before := obj.DeepCopy()
	t.Cleanup(func() { expectEqual(t, "input after the call", before, obj) })
	return obj
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expectEqual(t testing.TB, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// from is the metadata of a copy at its own generation 7, made from a generation of the template.
func from(generation int64) string {
	return fmt.Sprintf("metadata: {generation: 7, annotations: {%s: '%d'}}, ", workv1alpha1.TemplateGenerationAnnotation, generation)
}

// members reflects copies as m1, m2 and so on. An empty one has not reported.
func members(t testing.TB, kind string, copies ...string) []Member {
	t.Helper()
	var all []Member
	for i, body := range copies {
		member := Member{Cluster: fmt.Sprintf("m%d", i+1)}
		if body != "" {
			status, _, err := BuiltIn.Reflect(object(t, kind, body))
			if err != nil {
				t.Fatal(err)
			}
			member.Status, member.Applied = status, true
		}
		all = append(all, member)
	}
	return all
}

// aggregated returns the template with its new status, having checked that a later call would leave it so.
func aggregated(t testing.TB, template *unstructured.Unstructured, fleet Fleet) *unstructured.Unstructured {
	t.Helper()
	before := template.DeepCopy()
	status, changed, err := BuiltIn.Aggregate(template, fleet)
	if err != nil {
		t.Fatal(err)
	}
	expectEqual(t, "template after the call", before, template)
	if changed {
		template = Fields(template.Object).With(status, "status").object().DeepCopy()
	}
	fleet.Now = fleet.Now.Add(time.Hour)
	if again, changed, err := BuiltIn.Aggregate(template, fleet); changed || err != nil {
		t.Errorf("a second call gave %v, %v after %v", again, err, status)
	}
	return template
}
