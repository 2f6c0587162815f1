package promote

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return obj
}

func TestTemplate(t *testing.T) {
	const overwrite = "annotations: {work.karmada.io/conflict-resolution: overwrite}"
	for _, tc := range [][2]string{
		{`{apiVersion: batch/v1, kind: Job, metadata: {name: a, uid: u, labels: {team: red, flotilla.dev/preserved: "true", work.karmada.io/permanent-id: i}},
		   spec: {ttlSecondsAfterFinished: 5, selector: {matchLabels: {controller-uid: u}}}, status: {active: 1}}`,
			`{apiVersion: batch/v1, kind: Job, metadata: {name: a, labels: {team: red}, ` + overwrite + `}, spec: {ttlSecondsAfterFinished: 5}}`},
		{`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: v}}`,
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, ` + overwrite + `}, spec: {}}`},
		{`{apiVersion: v1, kind: Namespace, metadata: {name: a}}`,
			`{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {namespace.karmada.io/skip-auto-propagation: "true"}, ` + overwrite + `}}`},
	} {
		if diff := cmp.Diff(parse(t, tc[1]), templateOf(parse(t, strings.ReplaceAll(tc[0], "\t", "")))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestWhatCannotBePromoted(t *testing.T) {
	for metadata, want := range map[string]string{
		`name: a, namespace: shop`:                                         "<nil>",
		`name: a, namespace: karmada-system`:                               "never propagated",
		`name: kube-root-ca.crt`:                                           "each cluster for itself",
		`name: a, deletionTimestamp: "2026-01-01T00:00:00Z"`:               "being deleted",
		`name: a, ownerReferences: [{kind: K, name: o, controller: true}]`: "controlled by K o",
	} {
		if got := fmt.Sprint(checkPromotable(parse(t, "{apiVersion: v1, kind: ConfigMap, metadata: {"+metadata+"}}"))); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", metadata, got, want)
		}
	}
}

func TestPolicyOutranksRivals(t *testing.T) {
	templates := []*unstructured.Unstructured{
		parse(t, `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}}`),
		parse(t, `{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop}}`),
	}
	for _, tc := range []struct {
		namespace, kind string
		priority, want  int32
	}{{"shop", "Pod", 0, 1}, {"shop", "Secret", 7, 8}, {"shop", "Pod", -3, 0}, {"shop", "Service", 7, 0}, {"", "Pod", 7, 0}} {
		rival := &match.Policy{}
		text := fmt.Sprintf(`{"metadata": {"namespace": %q}, "spec": {"priority": %d, "resourceSelectors": [{"apiVersion": "v1", "kind": %q}]}}`, tc.namespace, tc.priority, tc.kind)
		if err := yaml.Unmarshal([]byte(text), rival); err != nil {
			t.Fatal(err)
		}
		if got := ptr.Deref(policyFor("p", templates, "east", []*match.Policy{rival}).Spec.Priority, 0); got != tc.want {
			t.Errorf("%+v: priority %d", tc, got)
		}
	}
}
