package interpreter

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestOnlyARolloutThatHasBegunCanTimeOut(t *testing.T) {
	for name, test := range map[string]struct {
		strategy, refused string
		updated           int
		timedOut          bool
	}{
		"its pods do not start":           {"RollingUpdate", "False", 1, true},
		"its pods are refused":            {"RollingUpdate", "True", 0, true},
		"the old pods do not stop":        {"Recreate", "False", 0, true},
		"the previous rollout's is stale": {"RollingUpdate", "False", 0, false},
	} {
		var observed unstructured.Unstructured
		if err := observed.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":2,"strategy":{"type":%q}},
			"status":{"updatedReplicas":%d,"conditions":[{"type":"Progressing","status":"False","reason":%q},{"type":"ReplicaFailure","status":%q}]}}`,
			test.strategy, test.updated, reasonTimedOut, test.refused)); err != nil {
			t.Fatal(err)
		}
		status, _, err := BuiltIn.Reflect(&observed)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Contains(string(status.Raw), reasonTimedOut); got != test.timedOut {
			t.Errorf("%s: reported %s", name, status.Raw)
		}
	}
}
