package aggregate

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// Reports is a binding with what is known of its copies.
type Reports struct {
	Binding *binding.Binding
	// Works are the object's Works, by cluster.
	Works    map[string]*workv1alpha1.Work
	Clusters withdrawal.Clusters
}

// Items returns one item for each cluster that should have a copy, sorted by name.
func (r Reports) Items() []workv1alpha2.AggregatedStatusItem {
	stored := make(map[string]workv1alpha2.AggregatedStatusItem, len(r.Binding.Status.AggregatedStatus))
	observed := binding.StatusCurrent(r.Binding)
	for _, run := range r.Binding.Spec.Runs {
		// A recreated binding has no status yet.
		stored[run.Cluster] = workv1alpha2.AggregatedStatusItem{Status: run.Status, Health: run.Health}
	}
	for _, item := range r.Binding.Status.AggregatedStatus {
		if !observed {
			item.Applied, item.AppliedMessage = false, ""
		}
		stored[item.ClusterName] = item
	}
	var items []workv1alpha2.AggregatedStatusItem
	for _, cluster := range sets.List(binding.WantedClusters(r.Binding)) {
		item := r.item(r.Works[cluster], stored[cluster])
		item.ClusterName = cluster
		if item.Health == "" || !r.reachable(cluster) {
			item.Health = workv1alpha1.HealthUnknown
		}
		if !item.Applied && item.AppliedMessage == "" && !r.reachable(cluster) {
			item.AppliedMessage = "the cluster is not ready"
		}
		items = append(items, item)
	}
	return items
}

// MatchesStatus reports whether the report on a cluster's Work equals what the binding's status has stored.
func MatchesStatus(b *binding.Binding, cluster string, work *workv1alpha1.Work) bool {
	at, found := slices.BinarySearchFunc(b.Status.AggregatedStatus, cluster, func(item workv1alpha2.AggregatedStatusItem, name string) int {
		return strings.Compare(item.ClusterName, name)
	})
	if !found || !binding.StatusCurrent(b) {
		return false
	}
	stored := b.Status.AggregatedStatus[at]
	return reflect.DeepEqual(Reports{Binding: b}.item(work, stored), stored)
}

// Progress returns the progress of each copy. It is empty for kinds that do not finish.
func (r Reports) Progress() map[string]interpreter.Progress {
	kind, all := binding.Key(r.Binding).GroupKind(), map[string]interpreter.Progress{}
	if !interpreter.Ends(kind) {
		return all
	}
	for _, item := range r.Items() {
		if progress := interpreter.ProgressOf(kind, item.Status); progress != (interpreter.Progress{}) && !binding.FailsOver(r.Binding, item.Status) {
			all[item.ClusterName] = progress
		}
	}
	return all
}

// item prefers the agent's report. Until there is one, as after a restart, the stored item stands.
func (r Reports) item(work *workv1alpha1.Work, stored workv1alpha2.AggregatedStatusItem) workv1alpha2.AggregatedStatusItem {
	if work == nil {
		return stored
	}
	if work.DeletionTimestamp != nil {
		return workv1alpha2.AggregatedStatusItem{AppliedMessage: "waiting for the copy of an earlier object of this name to go"}
	}
	item := stored
	if report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied); report != nil {
		item.Applied, item.AppliedMessage = false, ""
		if report.ObservedGeneration == work.Generation {
			if item.Applied = report.Status == metav1.ConditionTrue; !item.Applied {
				item.AppliedMessage = report.Message
			}
		}
		if len(work.Status.ManifestStatuses) > 0 {
			item.Status, item.Health = work.Status.ManifestStatuses[0].Status, work.Status.ManifestStatuses[0].Health
			if item.Applied && report.Message != workv1alpha1.AppliedMessage {
				// The agent says why it cannot read the copy's status.
				item.AppliedMessage = report.Message
			}
		} else if !interpreter.ProgressOf(binding.Key(r.Binding).GroupKind(), stored.Status).Finished {
			// A finished copy's result outlives the copy.
			item.Status, item.Health = nil, workv1alpha1.HealthUnknown
		}
	}
	if reason := work.Annotations[flotillav1alpha1.HeldAnnotation]; reason != "" {
		item.Applied, item.AppliedMessage = false, "held: "+reason
	}
	return item
}

func (r Reports) reachable(name string) bool {
	cluster := r.Clusters[name]
	return cluster != nil && cluster.IsReady()
}

// FailoverCopies returns what failover needs to know of each cluster's copy.
func (r Reports) FailoverCopies() map[string]failover.Copy {
	kind, copies := binding.Key(r.Binding).GroupKind(), map[string]failover.Copy{}
	progress := r.Progress()
	for _, item := range r.Items() {
		known := failover.Copy{Status: item.Status, Finished: progress[item.ClusterName].Finished}
		if kind == memberhpa.ScaledKind {
			if replicas, generation := interpreter.ReportedScale(item.Status); generation > 0 {
				known.Replicas = &replicas
			}
		}
		if work := r.Works[item.ClusterName]; work != nil && work.DeletionTimestamp == nil && r.reachable(item.ClusterName) {
			known.Health, known.Held = healthOf(work), r.heldOn(item.ClusterName) != ""
			known.Current = item.Applied && meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied) != nil
		}
		copies[item.ClusterName] = known
	}
	return copies
}

// healthOf returns the health that a Work reports, which is empty if it reports no copy.
func healthOf(work *workv1alpha1.Work) workv1alpha1.Health {
	if len(work.Status.ManifestStatuses) == 0 {
		return ""
	}
	return work.Status.ManifestStatuses[0].Health
}

// ReplicaCounts returns the replicas that the members have chosen. It is nil unless every cluster of the binding is
// reachable and has reported on its current Work; a stored report does not count. It is also nil during an eviction,
// whose replicas may still be waiting for a cluster.
func (r Reports) ReplicaCounts() *memberhpa.Counts {
	spec := &r.Binding.Spec
	if len(spec.Clusters) == 0 || len(spec.GracefulEvictionTasks) > 0 {
		return nil
	}
	counts := &memberhpa.Counts{ByCluster: map[string]int32{}, Generation: math.MaxInt64}
	for _, target := range spec.Clusters {
		work := r.Works[target.Name]
		if !r.reachable(target.Name) || !delivered(work) {
			return nil
		}
		replicas, generation := interpreter.ReportedScale(work.Status.ManifestStatuses[0].Status)
		// The bound allows for the share of 1 that memberhpa.AdoptCounts gives to a cluster with none.
		if generation == 0 || replicas < 0 || replicas > math.MaxInt32-int32(len(spec.Clusters))-counts.Total {
			return nil
		}
		if state := spec.Rollout; state != nil && work.Annotations[flotillav1alpha1.RevisionAnnotation] != strconv.FormatInt(rollout.Latest(state).Number, 10) {
			// A copy that waits at an earlier revision keeps that one's generation, but has the scale of the latest.
			generation = rollout.Latest(state).TemplateGeneration
		}
		counts.ByCluster[target.Name] = replicas
		counts.Total += replicas
		counts.Generation = min(counts.Generation, generation)
	}
	return counts
}

func delivered(work *workv1alpha1.Work) bool {
	if work == nil || work.DeletionTimestamp != nil || ptr.Deref(work.Spec.SuspendDispatching, false) || len(work.Status.ManifestStatuses) == 0 {
		return false
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	return applied != nil && applied.Status == metav1.ConditionTrue && applied.ObservedGeneration == work.Generation
}
