package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// healthTaints returns the taints that go with the Ready condition, and a sentence on the change, if there is one.
// The same keys with another effect are somebody else's.
func healthTaints(cluster *clusterv1alpha1.Cluster, now metav1.Time) (taints []corev1.Taint, change string) {
	var want string
	switch ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ConditionReady); {
	case ready == nil || ready.Status == metav1.ConditionFalse:
		want = clusterv1alpha1.TaintNotReady
	case ready.Status == metav1.ConditionUnknown:
		want = clusterv1alpha1.TaintUnreachable
	}

	var changes []string
	missing := want != ""
	for _, taint := range cluster.Spec.Taints {
		if taint.Effect == corev1.TaintEffectNoSchedule && (taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable) {
			if taint.Key != want {
				changes = append(changes, "Removed taint "+taint.ToString()+".")
				continue
			}
			missing = false
		}
		taints = append(taints, taint)
	}
	if missing {
		taint := corev1.Taint{Key: want, Effect: corev1.TaintEffectNoSchedule, TimeAdded: &now}
		taints = append(taints, taint)
		changes = append(changes, "Added taint "+taint.ToString()+".")
	}
	return taints, strings.Join(changes, " ")
}
