package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

func TestAnAssignmentHasACopyOnlyWhileTheStatusNamesIt(t *testing.T) {
	q := &quota.Quota{}
	if err := yaml.Unmarshal([]byte(`
metadata: {namespace: shop, name: budget, uid: q2}
spec:
  staticAssignments: [{clusterName: kept, hard: {cpu: 1500m}}, {clusterName: unrecorded}, {clusterName: absent},
    {clusterName: leaving}, {clusterName: recreated}, {clusterName: back, hard: {cpu: 2}}]
status:
  aggregatedStatus: [{clusterName: kept}, {clusterName: absent}, {clusterName: leaving}, {clusterName: recreated},
    {clusterName: back}, {clusterName: dropped}, {clusterName: withdrawn}]`), q); err != nil {
		t.Fatal(err)
	}
	in := Input{Key: quota.Key(q), Quota: q, Clusters: withdrawal.Clusters{}, Withdrawal: &flotillav1alpha1.Withdrawal{}}
	in.Withdrawal.Spec.Entries = []withdrawal.Entry{
		{Cluster: "withdrawn", TemplateUID: "q2"}, {Cluster: "back", TemplateUID: "q2"}, {Cluster: "recreated", TemplateUID: "q1"},
	}
	for _, name := range []string{"kept", "unrecorded", "leaving", "recreated", "back", "dropped", "withdrawn"} {
		in.Clusters[name] = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
	}
	in.Clusters["leaving"].DeletionTimestamp = &metav1.Time{}

	got := map[string]string{}
	for _, work := range Works(in) {
		manifest := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
		state, _, _ := unstructured.NestedString(manifest.Object, "spec", "hard", "cpu")
		if work.DeletionTimestamp != nil {
			state = "removed"
		} else if work.Spec.SuspendDispatching != nil {
			state = "held"
		}
		got[work.Namespace[len(clusterv1alpha1.ExecutionNamespacePrefix):]] = state
	}
	want := map[string]string{"kept": "1500m", "back": "2", "dropped": "held", "leaving": "removed", "recreated": "removed", "withdrawn": "removed"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
