package withdrawal

import (
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// CauseOf returns why a binding, in becoming next, stops wanting a cluster. dequeued is set if the queue holds it back.
func CauseOf(b, next *binding.Binding, cluster *clusterv1alpha1.Cluster, dequeued bool) workv1alpha1.WithdrawalCause {
	evicted := func(task workv1alpha2.GracefulEvictionTask) bool {
		return task.FromCluster == cluster.Name && !binding.IsMove(task)
	}
	targeted := func(target workv1alpha2.TargetCluster) bool { return target.Name == cluster.Name }
	switch {
	case cluster.DeletionTimestamp != nil:
		return workv1alpha1.CauseUnjoin
	case dequeued:
		return workv1alpha1.CauseQueue
	case slices.ContainsFunc(slices.Concat(b.Spec.GracefulEvictionTasks, next.Spec.GracefulEvictionTasks), evicted):
		return workv1alpha1.CauseEviction
	case binding.RequiredClusters(b).Has(cluster.Name) && !slices.ContainsFunc(b.Spec.Clusters, targeted):
		return workv1alpha1.CauseDependency
	}
	return workv1alpha1.CausePlacement
}

// BlocksNewCopies reports whether the binding's new copies wait for the one on this cluster to stop.
func BlocksNewCopies(b *binding.Binding, cluster string) bool {
	return slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task workv1alpha2.GracefulEvictionTask) bool {
		return task.FromCluster == cluster && binding.PurgesDirectly(task)
	})
}
