package binding

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Binding is either kind of binding. One with no namespace is a ClusterResourceBinding.
type Binding = workv1alpha2.ResourceBinding

// Scope holds the keys that differ between the two kinds of binding.
type Scope struct {
	Finalizer, IDLabel, NameAnnotation string
}

// ScopeOf returns the keys of b's kind.
func ScopeOf(b *Binding) Scope {
	if b.Namespace == "" {
		return Scope{workv1alpha2.ClusterFinalizer, workv1alpha2.ClusterIDLabel, workv1alpha2.ClusterNameAnnotation}
	}
	return Scope{workv1alpha2.Finalizer, workv1alpha2.IDLabel, workv1alpha2.NameAnnotation}
}

// Key returns the key of the binding's template. The namespace is always the binding's own, so that a binding cannot
// refer to an object in another.
func Key(b *Binding) object.Key {
	key := object.KeyOfReference(b.Spec.Resource)
	key.Namespace = b.Namespace
	return key
}

// WantedClusters returns the clusters that should have a copy. It is the only definition of that set.
func WantedClusters(b *Binding) sets.Set[string] {
	if b == nil {
		return sets.New[string]()
	}
	wanted := ActiveClusters(b)
	for _, task := range b.Spec.GracefulEvictionTasks {
		if !PurgesDirectly(task) {
			wanted.Insert(task.FromCluster)
		}
	}
	return wanted
}

// ActiveClusters returns the clusters whose copy is kept up to date: WantedClusters without those that it is leaving.
func ActiveClusters(b *Binding) sets.Set[string] {
	active := make(sets.Set[string], len(b.Spec.Clusters))
	maps.Copy(active, RequiredClusters(b))
	for _, target := range b.Spec.Clusters {
		active.Insert(target.Name)
	}
	return active
}

// RequiredClusters returns the clusters where other objects depend on this one.
func RequiredClusters(b *Binding) sets.Set[string] {
	required := sets.New[string]()
	for _, parent := range b.Spec.RequiredBy {
		for _, target := range parent.Clusters {
			required.Insert(target.Name)
		}
	}
	return required
}

// PurgesDirectly reports whether an eviction deletes the old copy before the new one is made.
func PurgesDirectly(task workv1alpha2.GracefulEvictionTask) bool {
	return task.PurgeMode == policyv1alpha1.PurgeDirectly || task.PurgeMode == policyv1alpha1.PurgeImmediately
}

// HasTask reports whether the binding has a task for a cluster that passes a test.
func HasTask(b *Binding, cluster string, test func(workv1alpha2.GracefulEvictionTask) bool) bool {
	return slices.ContainsFunc(b.Spec.GracefulEvictionTasks, func(task workv1alpha2.GracefulEvictionTask) bool {
		return task.FromCluster == cluster && test(task)
	})
}

// ReportedClusters returns the clusters that the stored status has an item for.
func ReportedClusters(b *Binding) sets.Set[string] {
	reported := make(sets.Set[string], len(b.Status.AggregatedStatus))
	for _, item := range b.Status.AggregatedStatus {
		reported.Insert(item.ClusterName)
	}
	return reported
}

// StatusCurrent reports whether the stored status describes the current generation.
func StatusCurrent(b *Binding) bool {
	applied := meta.FindStatusCondition(b.Status.Conditions, workv1alpha2.ConditionFullyApplied)
	return applied != nil && applied.ObservedGeneration == b.Generation
}

// Divided reports whether the replicas are divided among the clusters, instead of duplicated on each.
func Divided(b *Binding) bool { return placement.Divided(b.Spec.Placement) }

// HasCluster reports whether a cluster is in the binding's spec.clusters.
func HasCluster(b *Binding, cluster string) bool { return indexOf(b.Spec.Clusters, cluster) >= 0 }

// ScheduledByHub reports whether the hub is to choose the binding's clusters now.
func ScheduledByHub(b *Binding) bool {
	if b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Scheduling, false) {
		return false
	}
	return b.Spec.SchedulerName == "" || b.Spec.SchedulerName == policyv1alpha1.DefaultScheduler
}

// Suspended reports whether dispatching to a cluster is suspended.
func Suspended(b *Binding, cluster string) bool {
	suspension := b.Spec.Suspension
	if suspension == nil {
		return false
	}
	some := suspension.DispatchingOnClusters
	return ptr.Deref(suspension.Dispatching, false) || some != nil && slices.Contains(some.ClusterNames, cluster)
}

// Orphaned reports whether the garbage collector has removed the binding's owner reference to its template.
func Orphaned(b *Binding) bool {
	return metav1.GetControllerOfNoCopy(b) == nil
}

// DerivedID returns a UUID that is the same whenever its parts are. Ids that reach members are derived, so that
// neither a restart nor a recreated binding rewrites a copy.
func DerivedID(parts ...types.UID) types.UID {
	id := uuid.NameSpaceOID
	for _, part := range parts {
		id = uuid.NewSHA1(id, []byte(part))
	}
	return types.UID(id.String())
}

// Object is either kind of binding, as a client takes it.
type Object interface {
	metav1.Object
	runtime.Object
}

// AsObject returns b as the kind under which the API server keeps it. Both are the same memory.
func AsObject(b *Binding) Object {
	if b.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(b)
	}
	return b
}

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
