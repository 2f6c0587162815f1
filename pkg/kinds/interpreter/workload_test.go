package interpreter

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
)

func TestWorkloadOf(t *testing.T) {
	for _, tc := range []struct {
		kind, template string
		want           *Workload
	}{
		{"Deployment", `spec: {replicas: 0}`, &Workload{}},
		{"StatefulSet", `spec: {replicas: 3}`, &Workload{Replicas: 3}},
		{"ReplicaSet", `spec: {}`, &Workload{Replicas: 1}},
		{"Pod", `spec: {containers: [{name: a}]}`, &Workload{Replicas: 1}},
		{"Pod", `status: {phase: Failed}`, &Workload{Replicas: 1}},
		{"Pod", `metadata: {annotations: {flotilla.dev/queued: "true"}}, status: {phase: Failed}`, &Workload{Replicas: 1, Finished: true}},
		{"Job", `spec: {parallelism: 3, completions: 1}`, &Workload{Replicas: 1, Job: &Job{Completions: new(int32(1))}}},
		{"Job", `spec: {parallelism: 3}, status: {conditions: [{type: Failed, status: "False"}]}`, &Workload{Replicas: 3, Job: &Job{}}},
		{"Job", `spec: {parallelism: 2, completions: 5, completionMode: Indexed}, status: {conditions: [{type: Failed, status: "True"}]}`,
			&Workload{Replicas: 2, Job: &Job{Completions: new(int32(5)), Indexed: true, Finished: true}}},
		{"DaemonSet", `spec: {}`, nil},
		{"Widget", `spec: {replicas: 3}`, nil},
	} {
		got, err := BuiltIn.WorkloadOf(object(t, tc.kind, tc.template))
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, tc.kind+" "+tc.template, tc.want, got)
	}
}

func TestRequirements(t *testing.T) {
	for name, tc := range map[string]struct{ pod, want string }{
		"sidecars add, init containers only raise": {
			`containers: [{resources: {requests: {cpu: 100m, memory: 1Gi}}}, {resources: {requests: {cpu: 100m}}}],
			initContainers: [{resources: {requests: {memory: 2Gi}}}, {restartPolicy: Always, resources: {requests: {cpu: 50m}}}]`,
			`resourceRequest: {cpu: 250m, memory: 2Gi}`},
		"limits stand for requests": {
			`containers: [{resources: {requests: {cpu: "1"}, limits: {cpu: "2", example.com/gpu: "1"}}}], resources: {limits: {memory: 1Gi}}`,
			`resourceRequest: {cpu: "1", example.com/gpu: "1", memory: 1Gi}`},
		"nodes": {
			`priorityClassName: high, nodeSelector: {a: b}, tolerations: [{key: k}],
			affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}]}}}`,
			`priorityClassName: high, nodeClaim: {nodeSelector: {a: b}, tolerations: [{key: k}], hardNodeAffinity: {nodeSelectorTerms: [{}]}}`},
	} {
		workload, err := BuiltIn.WorkloadOf(object(t, "Deployment", `metadata: {namespace: ns}, spec: {template: {spec: {`+tc.pod+`}}}`))
		if err != nil {
			t.Fatal(err)
		}
		got, err := runtime.DefaultUnstructuredConverter.ToUnstructured(workload.Requirements)
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, name, parse(t, `namespace: ns, `+tc.want), got)
	}
}

func TestUnreadableWorkload(t *testing.T) {
	_, err := BuiltIn.WorkloadOf(object(t, "Job", `spec: {template: {spec: {containers: [{resources: {requests: {cpu: lots}}}]}}}`))
	if err == nil || !strings.Contains(err.Error(), "spec.template.spec") {
		t.Errorf("got %v, want an error that names the pod spec", err)
	}
}
