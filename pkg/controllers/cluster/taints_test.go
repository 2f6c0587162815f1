package cluster

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

func TestTaintsFollowTheReadyCondition(t *testing.T) {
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
