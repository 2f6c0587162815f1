// Package failover decides when a workload leaves a cluster, and when its old copy goes.
//
// Around the scheduler, a pass calls Return, Due, Viable and Bar, and then Move and Settle. All that they know of an
// eviction under way is in the binding's tasks. A task has a creationTimestamp only while a replacement is scheduled.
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
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Task is a cluster that a workload is leaving.
type Task = workv1alpha2.GracefulEvictionTask

// The reasons and producers of the hub's own tasks.
const (
	ReasonTaint       = "TaintUntolerated"
	ReasonApplication = "ApplicationFailure"
	ReasonPlacement   = "PlacementChanged"

	producerTaint       = "TaintManager"
	producerApplication = "ApplicationFailover"
)

// Input is what is known of an object and its fleet at one moment.
type Input struct {
	Clusters map[string]*clusterv1alpha1.Cluster
	// Copies are by cluster.
	Copies map[string]Copy
	// Removing are the clusters that have yet to confirm that their copy is gone.
	Removing sets.Set[string]
	// Job is set for a batch Job or the like, whose share cannot be taken up again once it has been given up.
	Job bool
	// RunsToCompletion is set for a Pod that is meant to finish, and so gains nothing by running beside its replacement.
	RunsToCompletion bool
	// Autoscaled is set if the members choose their own replicas.
	Autoscaled bool
	// Unreported are the clusters whose copy may have finished without the hub's knowing, and that are about to say.
	Unreported sets.Set[string]
	// Need, if set, returns what workloads ask of the copy on a cluster. Linger is how long it waits for those Nearby.
	Need   func(*clusterv1alpha1.Cluster) Need
	Linger time.Duration
	Now    time.Time
}

func (s Input) need(name string) Need {
	if cluster := s.serving(name); cluster != nil && s.Need != nil {
		return s.Need(cluster)
	}
	return Unneeded
}

// Copy is what is known of one member's copy.
type Copy struct {
	// Health is empty unless the cluster is reachable and has reported the copy since the hub started.
	Health workv1alpha1.Health
	// Current is set if that report is of the Work as it is now, applied.
	Current bool
	// Held is set while changes do not reach the copy.
	Held bool
	// Status is the last known, however old. Finished is set if it shows a copy that has run to its end.
	Status   *runtime.RawExtension
	Finished bool
	// Replicas is the copy's own count, for a kind whose members may keep theirs. It is nil if that is not known.
	Replicas *int32
}

// MayEvict reports whether failover can have anything to do for a binding. It is cheap, and mostly false.
func MayEvict(b *binding.Binding, clusters map[string]*clusterv1alpha1.Cluster) bool {
	return DependsOnHealth(b) || slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return clusters[target.Name] != nil && slices.ContainsFunc(clusters[target.Name].Spec.Taints, evicts)
	})
}

// DependsOnHealth reports whether a report from a member can begin or end an eviction.
func DependsOnHealth(b *binding.Binding) bool {
	return len(b.Spec.GracefulEvictionTasks) > 0 || applicationRule(b) != nil
}

// IsEvicting reports whether the binding is being evicted from the cluster.
func IsEvicting(b *binding.Binding, cluster string) bool {
	return slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task Task) bool { return task.FromCluster == cluster && !binding.IsMove(task) })
}

// HasCluster reports whether the cluster is among the binding's.
func HasCluster(b *binding.Binding, cluster string) bool {
	return slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool { return target.Name == cluster })
}

// member returns a cluster, or nil if it has left the fleet or is leaving it.
func (s Input) member(name string) *clusterv1alpha1.Cluster {
	if cluster := s.Clusters[name]; cluster != nil && cluster.DeletionTimestamp == nil {
		return cluster
	}
	return nil
}

// selected reports whether any affinity of the binding's placement selects the cluster.
func selected(b *binding.Binding, cluster *clusterv1alpha1.Cluster) bool {
	rules := b.Spec.Placement
	if rules == nil {
		return true
	}
	for _, term := range rules.ClusterAffinities {
		if placement.Selects(&term.ClusterAffinity, cluster) {
			return true
		}
		for _, overflow := range term.OverflowAffinities {
			if placement.Selects(&overflow.ClusterAffinity, cluster) {
				return true
			}
		}
	}
	return len(rules.ClusterAffinities) == 0 && placement.Selects(rules.ClusterAffinity, cluster)
}

// sooner returns the earlier of two times. The zero time is never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(min(max(int64(n), 0), century)) * time.Second
}
