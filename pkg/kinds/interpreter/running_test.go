package interpreter

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
