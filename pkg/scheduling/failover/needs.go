package failover

import (
	"maps"
	"slices"
	"sync"
	"time"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// Need says whether the workloads on a cluster still need an object that is leaving it, such as a Service.
type Need int

// The values of Need.
const (
	Unneeded Need = iota
	// MaybeNeeded means that workloads in its namespace are staying for now. Their policy may be the next to be edited.
	MaybeNeeded
	// Needed means that a workload of the same policy is there, or one in its namespace that has to leave too.
	Needed
)

// rank orders kinds by which may use which. An object waits only for those of a lower rank, so waits cannot form a cycle.
type rank int

const (
	workload rank = iota
	// custom objects can have pods, or be used by them.
	custom
	support
	// webhook configurations wait for nothing, since they would outlast the pods that they call.
	webhook
)

func rankOf(b *binding.Binding) rank {
	switch stage := deletion.StageOf(binding.Key(b).GroupKind()); {
	case stage == deletion.Webhooks:
		return webhook
	case stage == deletion.Workloads, b.Spec.Replicas > 0, len(b.Spec.Components) > 0:
		return workload
	case stage == deletion.CustomObjects:
		return custom
	}
	return support
}

// StaysWhileNeeded reports whether an object stays on a cluster that it is leaving for as long as it is Needed.
func StaysWhileNeeded(b *binding.Binding) bool {
	return rankOf(b) == custom || rankOf(b) == support
}

// WorkloadIndex holds the stored bindings of all objects that may have pods, and which objects wait for each.
type WorkloadIndex struct {
	mu          sync.Mutex
	bindings    map[object.Key]*binding.Binding
	byNamespace object.KeysBy[string]
	byClaim     object.KeysBy[match.Claim]
	awaiting    object.KeysBy[object.Key]
}

// NewWorkloadIndex returns an empty index.
func NewWorkloadIndex() *WorkloadIndex {
	return &WorkloadIndex{
		bindings:    map[object.Key]*binding.Binding{},
		byNamespace: object.KeysBy[string]{}, byClaim: object.KeysBy[match.Claim]{}, awaiting: object.KeysBy[object.Key]{},
	}
}

// Update records an object's binding, which may be nil. It returns the objects whose Need may have changed.
func (w *WorkloadIndex) Update(key object.Key, b *binding.Binding) []object.Key {
	if b != nil && rankOf(b) > custom {
		b = nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	old := w.bindings[key]
	if old == b {
		return nil
	}
	if old != nil && (b == nil || match.ClaimOn(b) != match.ClaimOn(old)) {
		w.byClaim.Remove(match.ClaimOn(old), key)
	}
	if w.bindings[key] = b; b == nil {
		delete(w.bindings, key)
		w.byNamespace.Remove(key.Namespace, key)
	} else {
		w.byNamespace.Add(key.Namespace, key)
		w.byClaim.Add(match.ClaimOn(b), key)
	}
	defer delete(w.awaiting, key)
	return w.awaiting[key].UnsortedList()
}

// Need says whether the workloads on a cluster need b's copy there. If it is Needed, a later Update returns b's key.
func (w *WorkloadIndex) Need(b *binding.Binding, cluster *clusterv1alpha1.Cluster, now time.Time) Need {
	if !StaysWhileNeeded(b) {
		return Unneeded
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	own, ownRank, need, users := binding.Key(b), rankOf(b), Unneeded, maps.Keys(w.bindings)
	if b.Namespace != "" {
		users = maps.Keys(w.byNamespace[b.Namespace])
	} else if !slices.ContainsFunc(cluster.Spec.Taints, isNoExecute) {
		users = maps.Keys(w.byClaim[match.ClaimOn(b)])
	}
	for key := range users {
		if key == own || rankOf(w.bindings[key]) >= ownRank {
			continue
		}
		if need = max(need, needOf(w.bindings[key], b, cluster, now)); need == Needed {
			w.awaiting.Add(key, own)
			break
		}
	}
	return need
}

// needOf says whether one workload needs b's copy on a cluster.
func needOf(user, b *binding.Binding, cluster *clusterv1alpha1.Cluster, now time.Time) Need {
	stays := binding.HasCluster(user, cluster.Name)
	kept := binding.HasTask(user, cluster.Name, func(task Task) bool { return !binding.PurgesDirectly(task) })
	if !stays && !kept || finishedOn(user, cluster.Name) {
		return Unneeded
	}
	claim := match.ClaimOn(user)
	taint, later := untoleratedTaint(user, cluster, now)
	evictable := claim != match.Claim{} && binding.ScheduledByHub(user)
	switch {
	case claim == match.ClaimOn(b), evictable && (taint != nil || !later.IsZero()):
		return Needed
	case b.Namespace == "":
		// Otherwise any tenant could keep a role on a cluster.
		return Unneeded
	case !stays, binding.HeldClusters(user).Has(cluster.Name):
		return Needed
	}
	return MaybeNeeded
}

func finishedOn(b *binding.Binding, cluster string) bool {
	kind := binding.Key(b).GroupKind()
	return slices.ContainsFunc(b.Status.AggregatedStatus, func(item workv1alpha2.AggregatedStatusItem) bool {
		return item.ClusterName == cluster && interpreter.ProgressOf(kind, item.Status).Finished
	})
}

// RateLimited reports whether these evictions need a permit. A webhook configuration does not, since it must be gone
// before the first workload is. Nor does an object that a workload needs, which must be ready to leave with it.
func RateLimited(b *binding.Binding, in Input, due []Task) bool {
	return rankOf(b) != webhook && slices.ContainsFunc(due, func(task Task) bool {
		return purgesDirectly(b, task) || in.need(task.FromCluster) != Needed
	})
}
