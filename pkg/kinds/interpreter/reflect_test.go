package interpreter

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

func TestReflectedItem(t *testing.T) {
	for _, tc := range []struct{ kind, observed, want string }{
		{"Deployment", from(2) + `spec: {replicas: 3}, status: {observedGeneration: 7, replicas: 3, collisionCount: 1, conditions: [
			{type: Available, status: "True"}, {type: ReplicaFailure, status: "True", reason: FailedCreate, lastUpdateTime: "2030-01-01T00:00:00Z"}]}`,
			`generation: 7, observedGeneration: 7, resourceTemplateGeneration: 2, desiredReplicas: 3, replicas: 3,
			conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate}]`},
		{"Job", `status: {active: 1, ready: 0, uncountedTerminatedPods: {failed: [u]}, completedIndexes: "` + strings.Repeat("1,", MaxStatusBytes) + `"}`, `active: 1`},
		{"Job", `status: {}`, ``},
		{"Service", `status: {loadBalancer: {}}`, ``},
		{"ConfigMap", `data: {a: b}`, ``},
		{"Namespace", `status: {phase: Active}`, `phase: Active`},
		{"Widget", `status: {z: [], a: {}, conditions: [odd, {type: Up, lastProbeTime: t, lastHeartbeatTime: t, lastTransitionTime: t}]}`,
			`z: [], a: {}, conditions: [odd, {type: Up, lastTransitionTime: t}]`},
	} {
		got, _, err := BuiltIn.Reflect(object(t, tc.kind, tc.observed))
		if err != nil {
			t.Fatal(err)
		}
		var want *runtime.RawExtension
		if tc.want != "" {
			sorted, err := json.Marshal(parse(t, tc.want))
			if err != nil {
				t.Fatal(err)
			}
			want = &runtime.RawExtension{Raw: sorted}
		}
		expectEqual(t, tc.kind, want, got)
	}
}

func TestHealth(t *testing.T) {
	const two = `metadata: {generation: 7}, spec: {replicas: 2}, `
	for _, tc := range []struct {
		kind               string
		healthy, unhealthy []string
	}{
		{"Deployment", []string{two + `status: {observedGeneration: 7, updatedReplicas: 2, availableReplicas: 2}`, `spec: {replicas: 0}`}, []string{
			two + `status: {observedGeneration: 6, updatedReplicas: 2, availableReplicas: 2}`,
			two + `status: {observedGeneration: 7, updatedReplicas: 1, availableReplicas: 2}`,
			two + `status: {observedGeneration: 7, updatedReplicas: 2, availableReplicas: 1}`}},
		{"StatefulSet", []string{
			two + `status: {observedGeneration: 7, updatedReplicas: 2, availableReplicas: 2}`,
			`spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {updatedReplicas: 1, availableReplicas: 2}`,
			`spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {availableReplicas: 2}`}, []string{
			two + `status: {observedGeneration: 7, updatedReplicas: 1, availableReplicas: 2}`,
			`spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {availableReplicas: 1}`}},
		{"ReplicaSet", []string{two + `status: {observedGeneration: 7, availableReplicas: 2}`},
			[]string{two + `status: {observedGeneration: 7, availableReplicas: 1}`, two + `status: {availableReplicas: 2}`}},
		{"DaemonSet", []string{`status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}`},
			[]string{two, `status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}`}},
		{"Job", []string{`status: {failed: 1}`}, []string{`status: {conditions: [{type: Failed, status: "True"}]}`}},
		{"Service", []string{`spec: {type: NodePort}`, `spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a}]}}`},
			[]string{`spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{}]}}`}},
		{"Ingress", []string{`status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}`}, []string{``}},
		{"Pod", []string{`status: {phase: Succeeded}`, `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`},
			[]string{`status: {phase: Running, conditions: [{type: Ready, status: "False"}]}`, `status: {phase: Failed}`}},
		{"PersistentVolumeClaim", []string{`status: {phase: Bound}`}, []string{`status: {phase: Pending}`}},
		{"PersistentVolume", []string{`status: {phase: Failed}`}, nil},
		{"PodDisruptionBudget", []string{`status: {currentHealthy: 2, desiredHealthy: 2}`}, []string{`status: {currentHealthy: 1, desiredHealthy: 2}`}},
		{"Widget", []string{``, `status: text`}, nil},
	} {
		for want, bodies := range map[workv1alpha1.Health][]string{workv1alpha1.Healthy: tc.healthy, workv1alpha1.Unhealthy: tc.unhealthy} {
			for _, body := range bodies {
				if _, got, err := BuiltIn.Reflect(object(t, tc.kind, body)); got != want || err != nil {
					t.Errorf("%s %s: got %s, %v, want %s", tc.kind, body, got, err, want)
				}
			}
		}
	}
}

func TestUnusableStatus(t *testing.T) {
	for _, tc := range []struct{ kind, observed, want string }{
		{"Widget", `status: {log: ` + strings.Repeat("a", MaxStatusBytes) + `}`, "at most 32768"},
		{"Deployment", `status: {replicas: many}`, "reading status"},
	} {
		status, health, err := BuiltIn.Reflect(object(t, tc.kind, tc.observed))
		if status != nil || health != workv1alpha1.HealthUnknown || err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %s, %v, want Unknown and an error with %q", tc.kind, health, err, tc.want)
		}
	}
	spoilt := Member{Cluster: "east", Status: &runtime.RawExtension{Raw: []byte(`{"active":"one"}`)}}
	if _, changed, err := BuiltIn.Aggregate(object(t, "Job", ``), Fleet{Members: []Member{spoilt}}); changed || err == nil || !strings.Contains(err.Error(), "east") {
		t.Errorf("got %v, want an error that names the cluster", err)
	}
}

func TestProgressOf(t *testing.T) {
	for _, tc := range []struct {
		kind, observed string
		want           Progress
	}{
		{"Job", ``, Progress{}},
		{"Job", `status: {succeeded: 2, failed: 1, conditions: [{type: FailureTarget, status: "True"}]}`, Progress{Succeeded: 2, Failed: 1}},
		{"Job", `status: {succeeded: 2, conditions: [{type: Complete, status: "True"}]}`, Progress{Succeeded: 2, Finished: true}},
		{"Pod", `status: {phase: Running}`, Progress{}},
		{"Pod", `status: {phase: Failed}`, Progress{Finished: true}},
		{"Widget", `status: {succeeded: 2, phase: Failed}`, Progress{}},
	} {
		kind := object(t, tc.kind, ``).GroupVersionKind().GroupKind()
		expectEqual(t, tc.kind+" "+tc.observed, tc.want, ProgressOf(kind, members(t, tc.kind, tc.observed)[0].Status))
	}
}
