package interpreter

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
