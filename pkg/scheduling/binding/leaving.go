package binding

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// ProducerScheduler is the producer of the tasks that a change of placement adds.
const ProducerScheduler = "Scheduler"

// IsMove reports whether a task is for a change of placement. Unlike an eviction, it does not keep the scheduler from
// the cluster, which may even have a smaller share meanwhile.
func IsMove(task workv1alpha2.GracefulEvictionTask) bool {
	return task.Producer == ProducerScheduler
}

// HeldClusters returns the targets that have a copy only because the placement cannot be met.
func HeldClusters(b *Binding) sets.Set[string] {
	listed := b.Annotations[flotillav1alpha1.UnplacedAnnotation]
	if listed == "" || !ScheduledByHub(b) {
		return nil
	}
	names, unplaced := strings.Split(listed, ","), sets.New[string]()
	for _, target := range b.Spec.Clusters {
		if slices.Contains(names, target.Name) {
			unplaced.Insert(target.Name)
		}
	}
	return unplaced
}

// Shares returns the targets with the replicas that they are to run now. A cluster whose share has shrunk keeps the
// rest until they are healthy elsewhere.
func Shares(b *Binding) []workv1alpha2.TargetCluster {
	shares := b.Spec.Clusters
	for _, task := range b.Spec.GracefulEvictionTasks {
		if at := indexOf(shares, task.FromCluster); at >= 0 && IsMove(task) {
			shares = slices.Clone(shares)
			shares[at].Replicas = max(shares[at].Replicas, min(ptr.Deref(task.Replicas, 0), b.Spec.Replicas))
		}
	}
	return shares
}

// RunningShares returns the Shares, and those of the clusters that a change of placement has yet to empty.
func RunningShares(b *Binding) []workv1alpha2.TargetCluster {
	running := slices.Clip(Shares(b))
	for _, task := range b.Spec.GracefulEvictionTasks {
		if IsMove(task) && !PurgesDirectly(task) && indexOf(running, task.FromCluster) < 0 {
			running = append(running, workv1alpha2.TargetCluster{Name: task.FromCluster, Replicas: ptr.Deref(task.Replicas, 0)})
		}
	}
	return running
}

func indexOf(shares []workv1alpha2.TargetCluster, cluster string) int {
	return slices.IndexFunc(shares, func(share workv1alpha2.TargetCluster) bool { return share.Name == cluster })
}
