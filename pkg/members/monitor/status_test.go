package monitor

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

func TestObservationChangesOnlyWhatItSaw(t *testing.T) {
	ready := readiness{ready: true, health: probe.Healthy}.condition()
	full := observation{
		ready:   ready,
		apis:    &probe.APIs{Version: "v1.34.0", Served: []*metav1.APIResourceList{{GroupVersion: "v1"}}, Failed: []string{"down.example.com/v1"}},
		summary: &probe.Summary{Nodes: clusterv1alpha1.NodeSummary{TotalNum: 2}},
	}
	stored := &clusterv1alpha1.ClusterStatus{Conditions: []metav1.Condition{{Type: "Theirs", Status: metav1.ConditionTrue}}}
	full.applyTo(stored, metav1.Unix(1, 0))
	if !meta.IsStatusConditionTrue(stored.Conditions, "Theirs") || stored.KubernetesVersion != "v1.34.0" || stored.NodeSummary.TotalNum != 2 {
		t.Fatalf("got %+v", stored)
	}
	if got := meta.FindStatusCondition(stored.Conditions, clusterv1alpha1.ConditionCompleteAPIEnablements); got.Reason != "Partial" || !strings.Contains(got.Message, "down.example.com/v1") {
		t.Errorf("got %+v, want Partial with the failed group", got)
	}
	for name, seen := range map[string]observation{"the same again": full, "only the probe, as after a restart": {ready: ready}} {
		status := stored.DeepCopy()
		seen.applyTo(status, metav1.Unix(2, 0))
		if diff := cmp.Diff(stored, status); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
