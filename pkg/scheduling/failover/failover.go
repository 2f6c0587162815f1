package failover

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Task tracks a workload's departure from one cluster.
type Task = workv1alpha2.GracefulEvictionTask

// The reasons and producers of the hub's own tasks.
const (
	ReasonTaint       = "TaintUntolerated"
	ReasonApplication = "ApplicationFailure"
	ReasonPlacement   = "PlacementChanged"

	producerTaint       = "TaintManager"
	producerApplication = "ApplicationFailover"
)

// Input is a snapshot of an object's copies and of the clusters.
type Input struct {
	Clusters map[string]*clusterv1alpha1.Cluster
	// Copies are by cluster.
	Copies map[string]Copy
	// Removing are the clusters that have yet to confirm that their copy is gone.
	Removing sets.Set[string]
	// Job is set for a batch Job or the like, which cannot resume a share once it has given it up.
	Job bool
	// RunsToCompletion is set for a Pod that is meant to finish, and so gains nothing by running beside its replacement.
	RunsToCompletion bool
	// Autoscaled is set if the members choose their own replicas.
	Autoscaled bool
	// Unreported are the clusters whose copy may have finished, and whose report is about to arrive.
	Unreported sets.Set[string]
	// Need, if set, says whether workloads need the copy on a cluster. Linger is how long a MaybeNeeded copy stays.
	Need   func(*clusterv1alpha1.Cluster) Need
	Linger time.Duration
	Now    time.Time
}

func (in Input) need(name string) Need {
	if cluster := in.serving(name); cluster != nil && in.Need != nil {
		return in.Need(cluster)
	}
	return Unneeded
}

// Copy is what is known of one member's copy.
type Copy struct {
	// Health is empty unless the cluster is reachable and has reported the copy since the hub started.
	Health workv1alpha1.Health
	// Current is set if that report says that the current generation of the Work is applied.
	Current bool
	// Held is set while changes do not reach the copy.
	Held bool
	// Status is the last known status, however old. Finished is set if it shows that the copy has run to completion.
	Status   *runtime.RawExtension
	Finished bool
	// Replicas is the copy's own count, for a kind that members may scale. It is nil if that is not known.
	Replicas *int32
}

// MayEvict reports whether failover can have anything to do for a binding. It is cheap, and mostly false.
func MayEvict(b *binding.Binding, clusters map[string]*clusterv1alpha1.Cluster) bool {
	return DependsOnHealth(b) || slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return clusters[target.Name] != nil && slices.ContainsFunc(clusters[target.Name].Spec.Taints, isNoExecute)
	})
}

// DependsOnHealth reports whether a report from a member can begin or end an eviction.
func DependsOnHealth(b *binding.Binding) bool {
	return len(b.Spec.GracefulEvictionTasks) > 0 || applicationRule(b) != nil
}

// IsEvicting reports whether the binding is being evicted from the cluster.
func IsEvicting(b *binding.Binding, cluster string) bool {
	return binding.HasTask(b, cluster, func(task Task) bool { return !binding.IsMove(task) })
}

// liveCluster returns a cluster, or nil if it is gone or being deleted.
func (in Input) liveCluster(name string) *clusterv1alpha1.Cluster {
	if cluster := in.Clusters[name]; cluster != nil && cluster.DeletionTimestamp == nil {
		return cluster
	}
	return nil
}

// earliest returns the earlier of two times. The zero time means never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(max(int64(n), 0), century)) * time.Second
}
