package interpreter

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWhenNoPodOfAnEarlierTemplateCanRun(t *testing.T) {
	for name, c := range map[string]struct {
		apiVersion, kind string
		paused           bool
		status           string
		replaced         bool
	}{
		"rolled out":               {"apps/v1", "Deployment", false, `{"replicas":2,"updatedReplicas":2}`, true},
		"stuck":                    {"apps/v1", "Deployment", false, `{"replicas":3,"updatedReplicas":2}`, false},
		"not yet observed":         {"apps/v1", "Deployment", false, `{"generation":2,"observedGeneration":1,"replicas":2,"updatedReplicas":2}`, false},
		"paused with no pods":      {"apps/v1", "Deployment", true, `{}`, false},
		"a set that has arrived":   {"apps/v1", "StatefulSet", false, `{"replicas":1,"updatedReplicas":1,"currentRevision":"b","updateRevision":"b"}`, true},
		"one behind its partition": {"apps/v1", "StatefulSet", false, `{"currentRevision":"a","updateRevision":"b"}`, false},
		"an old daemon":            {"apps/v1", "DaemonSet", false, `{"currentNumberScheduled":2,"updatedNumberScheduled":1}`, false},
		"a ReplicaSet with pods":   {"apps/v1", "ReplicaSet", false, `{"replicas":1}`, false},
		"a controller with none":   {"v1", "ReplicationController", false, `{"replicas":0}`, true},
		"a run that goes on":       {"batch/v1", "CronJob", false, `{"active":[{"name":"a"}]}`, false},
	} {
		manifest := &unstructured.Unstructured{Object: map[string]any{"apiVersion": c.apiVersion, "kind": c.kind, "spec": map[string]any{"paused": c.paused}}}
		if got := Replaced(manifest, &runtime.RawExtension{Raw: []byte(c.status)}); got != c.replaced {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestHasEarlierPods(t *testing.T) {
	for _, test := range []struct {
		kind, status string
		want         bool
	}{
		{"StatefulSet.apps", `{"replicas":3,"updatedReplicas":1,"pinnedReplicas":2}`, true},
		{"StatefulSet.apps", `{"replicas":3,"updatedReplicas":3}`, false},
		{"DaemonSet.apps", `{"updatesOnDelete":true,"currentNumberScheduled":2,"updatedNumberScheduled":1}`, true},
		{"DaemonSet.apps", `{"currentNumberScheduled":2,"updatedNumberScheduled":2}`, false},
		{"CronJob.batch", `{"active":[{"name":"report-1"}]}`, true},
		{"CronJob.batch", `{}`, false},
	} {
		if got := HasEarlierPods(schema.ParseGroupKind(test.kind), &runtime.RawExtension{Raw: []byte(test.status)}); got != test.want {
			t.Errorf("%s with %s: got %v", test.kind, test.status, got)
		}
	}
}

func TestKindsThatMayMakePods(t *testing.T) {
	for kind, want := range map[string]bool{
		"Pod": true, "ReplicationController": true, "CronJob.batch": true, "Job.batch": true, "DaemonSet.apps": true,
		"Deployment.apps": true, "ReplicaSet.apps": true, "StatefulSet.apps": true, "Widget.example.com": true,
		"Service": false, "PodTemplate": false, "ControllerRevision.apps": false,
	} {
		expectEqual(t, kind, want, MayMakePods(schema.ParseGroupKind(kind)))
	}
}
