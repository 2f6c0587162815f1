package failover

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// reasonExcluded marks the tasks that ExcludeClusters adds. They are never stored.
const reasonExcluded = "TolerationExpired"

func isNoExecute(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }

// ClusterLost reports whether the hub has stopped waiting for a cluster. A nil cluster is one that is gone.
func ClusterLost(cluster *clusterv1alpha1.Cluster) bool {
	return cluster == nil || !cluster.IsReady() && slices.ContainsFunc(cluster.Spec.Taints, isNoExecute)
}

func tolerationsOf(b *binding.Binding) []corev1.Toleration {
	if b.Spec.Placement == nil {
		return nil
	}
	return b.Spec.Placement.ClusterTolerations
}

// untoleratedTaint returns the NoExecute taint that the binding does not tolerate now. If there is none, it returns
// when the next toleration expires, or the zero time.
func untoleratedTaint(b *binding.Binding, cluster *clusterv1alpha1.Cluster, now time.Time) (*corev1.Taint, time.Time) {
	var next time.Time
	for i, taint := range cluster.Spec.Taints {
		if !isNoExecute(taint) {
			continue
		}
		var tolerated bool
		var until time.Time
		for _, toleration := range tolerationsOf(b) {
			if !toleration.ToleratesTaint(klog.Logger{}, &taint, false) {
				continue
			}
			tolerated = true
			if toleration.TolerationSeconds != nil && taint.TimeAdded != nil {
				until = earliest(until, taint.TimeAdded.Add(seconds(*toleration.TolerationSeconds)))
			}
		}
		if !tolerated || !until.IsZero() && !now.Before(until) {
			return &cluster.Spec.Taints[i], time.Time{}
		}
		next = earliest(next, until)
	}
	return nil, next
}

// ExcludeClusters keeps the scheduler, which has no clock, off the clusters whose toleration has expired. Each copy placed there
// would be evicted again at once. It adds a task for each such cluster, which RemoveExclusions must remove.
func ExcludeClusters(b *binding.Binding, clusters []*clusterv1alpha1.Cluster, now time.Time) {
	if !slices.ContainsFunc(tolerationsOf(b), func(t corev1.Toleration) bool { return t.TolerationSeconds != nil }) {
		return
	}
	for _, cluster := range clusters {
		taint, _ := untoleratedTaint(b, cluster, now)
		if taint == nil || binding.HasCluster(b, cluster.Name) || IsEvicting(b, cluster.Name) {
			continue
		}
		// The scheduler has a better reason for a taint that was never tolerated.
		if slices.ContainsFunc(tolerationsOf(b), func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, taint, false) }) {
			b.Spec.GracefulEvictionTasks = append(b.Spec.GracefulEvictionTasks, Task{FromCluster: cluster.Name, Reason: reasonExcluded})
		}
	}
}

// RemoveExclusions undoes ExcludeClusters.
func RemoveExclusions(b *binding.Binding) {
	b.Spec.GracefulEvictionTasks = slices.DeleteFunc(b.Spec.GracefulEvictionTasks, func(task Task) bool {
		return task.Reason == reasonExcluded && task.Producer == ""
	})
}

// IsReadinessTaint reports whether the hub manages this taint from the Ready condition, so that no policy may set it.
func IsReadinessTaint(taint policyv1alpha1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule &&
		(taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable)
}
