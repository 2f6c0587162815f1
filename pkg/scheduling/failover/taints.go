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

// reasonBarred marks the tasks of Bar, which are never stored.
const reasonBarred = "TolerationExpired"

func evicts(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectNoExecute }

// ClusterLost reports whether a cluster, which is nil once it has left the fleet, is no longer waited for.
func ClusterLost(cluster *clusterv1alpha1.Cluster) bool {
	return cluster == nil || !cluster.IsReady() && slices.ContainsFunc(cluster.Spec.Taints, evicts)
}

func tolerationsOf(b *binding.Binding) []corev1.Toleration {
	if b.Spec.Placement == nil {
		return nil
	}
	return b.Spec.Placement.ClusterTolerations
}

// expelledBy returns the taint that drives the binding from the cluster now. If there is none, it returns when
// there will be, or the zero time.
func expelledBy(b *binding.Binding, cluster *clusterv1alpha1.Cluster, now time.Time) (*corev1.Taint, time.Time) {
	var next time.Time
	for i, taint := range cluster.Spec.Taints {
		if !evicts(taint) {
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
				until = sooner(until, taint.TimeAdded.Add(seconds(*toleration.TolerationSeconds)))
			}
		}
		if !tolerated || !until.IsZero() && !now.Before(until) {
			return &cluster.Spec.Taints[i], time.Time{}
		}
		next = sooner(next, until)
	}
	return nil, next
}

// ExcludeClusters keeps the scheduler, which has no clock, from choosing a cluster whose taint is no longer tolerated. Each copy
// placed there would be evicted at once, for ever. It adds a task for each such cluster, which Unbar must remove.
func ExcludeClusters(b *binding.Binding, clusters []*clusterv1alpha1.Cluster, now time.Time) {
	if !slices.ContainsFunc(tolerationsOf(b), func(t corev1.Toleration) bool { return t.TolerationSeconds != nil }) {
		return
	}
	for _, cluster := range clusters {
		taint, _ := expelledBy(b, cluster, now)
		if taint == nil || HasCluster(b, cluster.Name) || IsEvicting(b, cluster.Name) {
			continue
		}
		// The scheduler has a better reason for a taint that was never tolerated.
		if slices.ContainsFunc(tolerationsOf(b), func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, taint, false) }) {
			b.Spec.GracefulEvictionTasks = append(b.Spec.GracefulEvictionTasks, Task{FromCluster: cluster.Name, Reason: reasonBarred})
		}
	}
}

// RemoveExclusions undoes Bar.
func RemoveExclusions(b *binding.Binding) {
	b.Spec.GracefulEvictionTasks = slices.DeleteFunc(b.Spec.GracefulEvictionTasks, func(task Task) bool {
		return task.Reason == reasonBarred && task.Producer == ""
	})
}

// IsReadinessTaint reports whether the hub itself keeps this taint in step with the Ready condition, so that no policy may.
func IsReadinessTaint(taint policyv1alpha1.Taint) bool {
	return taint.Effect == corev1.TaintEffectNoSchedule &&
		(taint.Key == clusterv1alpha1.TaintNotReady || taint.Key == clusterv1alpha1.TaintUnreachable)
}
