package failover

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// LosesReplicas reports whether any of the earlier targets has a smaller share now, or none. It is cheap, and mostly false.
func LosesReplicas(b *binding.Binding, before []workv1alpha2.TargetCluster) bool {
	return exceeds(before, b.Spec.Clusters)
}

// exceeds reports whether some target of a is missing from b, or has fewer replicas there.
func exceeds(a, b []workv1alpha2.TargetCluster) bool {
	if slices.Equal(a, b) {
		return false
	}
	shares := sharesOf(b)
	return slices.ContainsFunc(a, func(target workv1alpha2.TargetCluster) bool {
		share, found := shares[target.Name]
		return !found || share < target.Replicas
	})
}

func sharesOf(targets []workv1alpha2.TargetCluster) map[string]int32 {
	shares := make(map[string]int32, len(targets))
	for _, target := range targets {
		shares[target.Name] = target.Replicas
	}
	return shares
}

// AddMoveTasks adds a task for each former target that must go on serving after the scheduler has removed it or shrunk its share.
//
// fits reports whether a binding is within the quotas. Like a rollout's surge, one move may exceed them. A move that
// starts before the previous one has ended may not, or a workload could leave a copy on every cluster.
func AddMoveTasks(b *binding.Binding, before []workv1alpha2.TargetCluster, in Input, fits func(*binding.Binding) bool) {
	if in.Job {
		return
	}
	shares, gains := sharesOf(b.Spec.Clusters), exceeds(b.Spec.Clusters, before)
	served := slices.ContainsFunc(b.Spec.Clusters, func(target workv1alpha2.TargetCluster) bool {
		return in.Copies[target.Name].Health == workv1alpha1.Healthy
	})
	direct := purgesDirectly(b, Task{Producer: binding.ProducerScheduler})
	var tasks []Task
	for _, was := range before {
		share, stays := shares[was.Name]
		if stays && (share >= was.Replicas || !gains || !binding.Divided(b) || direct || in.Autoscaled) || in.serving(was.Name) == nil ||
			slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task Task) bool { return task.FromCluster == was.Name }) {
			continue
		}
		task := Task{
			FromCluster: was.Name, Reason: ReasonPlacement, Producer: binding.ProducerScheduler, PurgeMode: policyv1alpha1.PurgeGracefully,
			Message: "the placement has changed",
		}
		if was.Replicas > 0 {
			task.Replicas = &was.Replicas
		}
		switch {
		case direct && gains:
			for _, target := range before {
				task.ClustersBeforeFailover = append(task.ClustersBeforeFailover, target.Name)
			}
		case !direct && (gains || !served) && !in.RunsToCompletion && mayServeTraffic(b, in.Copies[was.Name]):
			if rule := applicationRule(b); rule != nil {
				task.GracePeriodSeconds = rule.GracePeriodSeconds
			}
		case !stays && in.need(was.Name) != Unneeded:
			// It stays only for the workloads that use it, so its replacement just has to exist.
			task.GracePeriodSeconds = new(int32(0))
		default:
			continue
		}
		tasks = append(tasks, task)
	}
	if len(tasks) > 0 && (direct || !slices.ContainsFunc(b.Spec.GracefulEvictionTasks, binding.IsMove) || fits(with(b, tasks...))) {
		b.Spec.GracefulEvictionTasks = append(b.Spec.GracefulEvictionTasks, tasks...)
	}
}

// KeptForWorkloads reports whether a task keeps a copy only for the workloads on the same cluster.
func KeptForWorkloads(task Task) bool {
	return binding.IsMove(task) && ptr.Equal(task.GracePeriodSeconds, new(int32(0)))
}

// unjoinGrace bounds how long a cluster that leaves the fleet serves until its copies are replaced. It is half of the
// time that karmadactl unjoin waits by default.
const unjoinGrace = 30 * time.Second

// serving returns a cluster on which a move can keep its copy, or nil. Unlike liveCluster, it includes one that has
// just begun to be deleted, unless that is not ready or preserves all its copies anyway.
func (in Input) serving(name string) *clusterv1alpha1.Cluster {
	cluster := in.Clusters[name]
	if cluster != nil && cluster.DeletionTimestamp != nil && (!cluster.IsReady() ||
		cluster.Annotations[flotillav1alpha1.PreserveAnnotation] == "true" || !in.Now.Before(cluster.DeletionTimestamp.Add(unjoinGrace))) {
		return nil
	}
	return cluster
}

// mayServeTraffic reports whether a copy may be serving requests that its replacement cannot serve from the start.
func mayServeTraffic(b *binding.Binding, known Copy) bool {
	switch kind := binding.Key(b).GroupKind(); {
	case known.Finished:
		return false
	case interpreter.HasReadyPods(known.Status):
		return true
	case known.Health == workv1alpha1.Unhealthy:
		return false
	case kind.Group == "apps", deletion.StageOf(kind) == deletion.CustomObjects, kind == schema.GroupKind{Kind: "Pod"}:
		return known.Status != nil || known.Health == workv1alpha1.Healthy
	default:
		// These have a status once they have an address.
		return known.Status != nil && (kind == schema.GroupKind{Kind: "Service"} || kind.Kind == "Ingress" || kind.Group == "gateway.networking.k8s.io")
	}
}

// moveObsolete reports whether a move is no longer needed: its cluster has its share back, or is being evicted.
func moveObsolete(task Task, b *binding.Binding) bool {
	if !binding.IsMove(task) {
		return false
	}
	share, stays := sharesOf(b.Spec.Clusters)[task.FromCluster]
	return IsEvicting(b, task.FromCluster) ||
		stays && (share >= min(ptr.Deref(task.Replicas, 0), b.Spec.Replicas) || !binding.Divided(b) || binding.PurgesDirectly(task))
}

// moveRule returns the failover rule, if any, that purges directly. Such an object must never run twice, even in a move.
func moveRule(b *binding.Binding) (policyv1alpha1.PurgeMode, *policyv1alpha1.StatePreservation) {
	for _, producer := range []string{producerTaint, producerApplication} {
		if mode, preservation := ruleFor(b, Task{Producer: producer}); binding.PurgesDirectly(Task{PurgeMode: mode}) {
			return mode, preservation
		}
	}
	return "", nil
}
