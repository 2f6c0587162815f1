package cluster

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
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

func TestHealthTaints(t *testing.T) {
	notReady := corev1.Taint{Key: clusterv1alpha1.TaintNotReady, Effect: corev1.TaintEffectNoSchedule}
	unreachable := corev1.Taint{Key: clusterv1alpha1.TaintUnreachable, Effect: corev1.TaintEffectNoSchedule}
	evicting := corev1.Taint{Key: clusterv1alpha1.TaintNotReady, Effect: corev1.TaintEffectNoExecute}
	type taints = []corev1.Taint
	for name, tc := range map[string]struct {
		ready      metav1.ConditionStatus
		have, want taints
	}{
		"never probed":        {"", nil, taints{notReady}},
		"unready":             {metav1.ConditionFalse, taints{evicting, unreachable}, taints{evicting, notReady}},
		"unready and tainted": {metav1.ConditionFalse, taints{notReady, evicting}, taints{notReady, evicting}},
		"unknown":             {metav1.ConditionUnknown, taints{notReady}, taints{unreachable}},
		"ready":               {metav1.ConditionTrue, taints{notReady, evicting, unreachable}, taints{evicting}},
		"ready and clean":     {metav1.ConditionTrue, nil, nil},
	} {
		cluster := &clusterv1alpha1.Cluster{Spec: clusterv1alpha1.ClusterSpec{Taints: tc.have}}
		if tc.ready != "" {
			cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: tc.ready}}
		}
		got, change := healthTaints(cluster, metav1.Unix(1, 0))
		for i := range got {
			got[i].TimeAdded = nil
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if (change == "") != cmp.Equal(tc.have, tc.want) {
			t.Errorf("%s: the change is given as %q", name, change)
		}
	}
}
