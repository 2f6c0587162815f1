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

// IsMove reports whether a task is for a change of placement. Unlike an eviction, a move does not keep the scheduler
// off the cluster, which may even keep a smaller share.
func IsMove(task workv1alpha2.GracefulEvictionTask) bool {
	return task.Producer == ProducerScheduler
}

// HeldClusters returns the targets that have a copy only because the placement cannot be met.
func HeldClusters(b *Binding) sets.Set[string] {
	listed := b.Annotations[flotillav1alpha1.UnplacedAnnotation]
	if listed == "" || !ScheduledByHub(b) {
		return nil
	}
	names, held := strings.Split(listed, ","), sets.New[string]()
	for _, target := range b.Spec.Clusters {
		if slices.Contains(names, target.Name) {
			held.Insert(target.Name)
		}
	}
	return held
}

// Shares returns the targets with the replicas that they are to run now. A cluster whose share has shrunk keeps its
// former replicas until their replacements are healthy.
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

// RunningShares returns Shares, plus the shares of clusters that a move has yet to empty.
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
