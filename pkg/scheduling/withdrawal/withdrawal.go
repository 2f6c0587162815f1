package withdrawal

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Entry is one copy to remove.
type Entry = flotillav1alpha1.WithdrawalEntry

// Clusters holds every Cluster, by name.
type Clusters = map[string]*clusterv1alpha1.Cluster

// Token is what an agent echoes to confirm an entry. It changes with every field that can undo a retention.
func Token(entry Entry) string {
	return fmt.Sprintf("%s/%s/%d/%s/%t", entry.TemplateUID, entry.BindingUID, entry.BindingGeneration, entry.Cause, entry.Prune)
}

// Retained reports whether the member has kept the entry's copy, and nobody has pruned it.
func Retained(entry Entry) bool {
	return entry.Retained != "" && !entry.Prune
}

// Idle reports whether nothing has to wait for the entry: its copy is retained, and runs no pods.
func Idle(entry Entry) bool {
	return Retained(entry) && !entry.Running
}

// Add returns entries plus a copy of prototype for each named cluster that exists. It replaces an entry for the same copy.
func Add(entries []Entry, prototype Entry, names sets.Set[string], clusters Clusters) []Entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool {
		return entry.TemplateUID == prototype.TemplateUID && names.Has(entry.Cluster)
	})
	for _, name := range sets.List(names) {
		if cluster := clusters[name]; cluster != nil {
			prototype.Cluster, prototype.ClusterUID = name, cluster.UID
			entries = append(entries, prototype)
		}
	}
	return entries
}

// ClustersOf returns the clusters that have an entry for this template.
func ClustersOf(entries []Entry, template types.UID) sets.Set[string] {
	named := sets.New[string]()
	for _, entry := range entries {
		if entry.TemplateUID == template {
			named.Insert(entry.Cluster)
		}
	}
	return named
}

// PendingClusters is ClustersOf for the entries whose copy may still run.
func PendingClusters(entries []Entry, template types.UID) sets.Set[string] {
	return ClustersOf(slices.DeleteFunc(slices.Clone(entries), Idle), template)
}

// DrainingClusters returns the clusters that cannot take a new share of b's object yet. A retained Job whose pods have
// been counted cannot be reused, since its completions are immutable.
func DrainingClusters(entries []Entry, b *binding.Binding) sets.Set[string] {
	if b.Spec.Retired != nil && b.Spec.Retired.Succeeded > 0 {
		return ClustersOf(entries, b.Spec.Resource.UID)
	}
	return PendingClusters(entries, b.Spec.Resource.UID)
}

// TemplateDeleted returns entries with those of prototype's template changed to say that it has since been deleted. A
// copy that was to be released still is.
func TemplateDeleted(entries []Entry, prototype Entry) []Entry {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.TemplateUID == prototype.TemplateUID && OutlivesTemplate(entry) {
			// A copy that the queue has stopped must not run on.
			entry.Preserve = entry.Preserve || prototype.Preserve && entry.Cause != workv1alpha1.CauseQueue
			entry.Cause, entry.OrphanPods = workv1alpha1.CauseTemplateDeleted, prototype.OrphanPods
			entry.WithdrawnEarlier, entry.Retention = true, workv1alpha1.Retention{}
			entries[i] = entry
		}
	}
	return entries
}

// OutlivesTemplate reports whether the deletion of the entry's template would change what becomes of its copy.
func OutlivesTemplate(entry Entry) bool {
	return entry.BindingUID != "" && entry.Cause != workv1alpha1.CauseTemplateDeleted && entry.Cause != workv1alpha1.CauseUnjoin
}

// Desired says where an object is wanted now, which can cancel an entry.
type Desired struct {
	// Binding is the object's binding, if it has one.
	Binding *binding.Binding
	// Source is the UID of an object that has copies but no binding, such as a Namespace, and SourceClusters has them.
	Source         types.UID
	SourceClusters sets.Set[string]
	// Returning is the UID of a template whose deleted binding is about to be recreated.
	Returning types.UID
}

// Due returns, by cluster, the oldest entry that takes effect now. A retained entry does not block later ones.
func Due(entries []Entry, desired Desired, clusters Clusters) map[string]Entry {
	due, wanted := map[string]Entry{}, binding.WantedClusters(desired.Binding)
	for _, entry := range entries {
		older, taken := due[entry.Cluster]
		if taken && !Retained(older) || !clusterExists(entry, clusters) {
			continue
		}
		// No binding returns to a cluster that is being deleted, and in a terminating namespace none may be recreated at all.
		returning := entry.TemplateUID == desired.Returning && clusters[entry.Cluster].DeletionTimestamp == nil
		if !returning && !desired.bound(entry, wanted) && !desired.wantedBySource(entry) && !desired.inherited(entry, wanted) {
			due[entry.Cluster] = entry
		}
	}
	return due
}

// Prune returns the entries that are still needed, with the retentions that members have reported. Confirmed holds
// the status of each cluster's Work.
func Prune(entries []Entry, desired Desired, clusters Clusters, confirmed map[string]workv1alpha1.WorkStatus) (kept []Entry) {
	wanted := binding.WantedClusters(desired.Binding)
	for _, entry := range entries {
		report := confirmed[entry.Cluster]
		switch {
		case !clusterExists(entry, clusters), desired.wantedBySource(entry):
			continue
		case desired.inherited(entry, wanted):
			// Until the new object is applied, the copy is still labelled with the old one's UID.
			if meta.IsStatusConditionTrue(report.Conditions, workv1alpha1.ConditionApplied) {
				continue
			}
		case desired.bound(entry, wanted):
			// At the entry's own generation, the write that drops the cluster may yet land.
			if desired.Binding.UID != entry.BindingUID || desired.Binding.Generation > entry.BindingGeneration {
				continue
			}
		case report.Withdrawn == Token(entry):
			if report.Retained == "" || entry.Cause == workv1alpha1.CauseUnjoin {
				continue
			}
			// A prune that has spared protected data is over, and can be asked for again.
			entry.Retention, entry.Prune = report.Retention, false
		}
		if Retained(entry) && clusters[entry.Cluster].DeletionTimestamp != nil {
			// No entry can refer to the copy once its cluster is gone, so the agent has to release it.
			entry.Cause, entry.Retention = workv1alpha1.CauseUnjoin, workv1alpha1.Retention{}
		}
		kept = append(kept, entry)
	}
	return kept
}

// inherited reports whether a new object takes over the retained copy of a deleted object with the same name.
func (w Desired) inherited(entry Entry, wanted sets.Set[string]) bool {
	// A copy that was found with no Work has no binding in its entry if its template was gone by then.
	gone := entry.Cause == workv1alpha1.CauseTemplateDeleted || entry.BindingUID == ""
	return Retained(entry) && gone && (wanted.Has(entry.Cluster) || w.SourceClusters.Has(entry.Cluster))
}

func (w Desired) bound(entry Entry, wanted sets.Set[string]) bool {
	return wanted.Has(entry.Cluster) && w.Binding.Spec.Resource.UID == entry.TemplateUID
}

func (w Desired) wantedBySource(entry Entry) bool {
	return entry.TemplateUID == w.Source && w.SourceClusters.Has(entry.Cluster)
}

func clusterExists(entry Entry, clusters Clusters) bool {
	cluster := clusters[entry.Cluster]
	return cluster != nil && cluster.UID == entry.ClusterUID
}

// CauseOf returns why a cluster is dropped when b is updated to next. dequeued is set if the queue has stopped the object.
func CauseOf(b, next *binding.Binding, cluster *clusterv1alpha1.Cluster, dequeued bool) workv1alpha1.WithdrawalCause {
	evicts := func(task workv1alpha2.GracefulEvictionTask) bool { return !binding.IsMove(task) }
	switch {
	case cluster.DeletionTimestamp != nil:
		return workv1alpha1.CauseUnjoin
	case dequeued:
		return workv1alpha1.CauseQueue
	case binding.HasTask(b, cluster.Name, evicts), binding.HasTask(next, cluster.Name, evicts):
		return workv1alpha1.CauseEviction
	case binding.RequiredClusters(b).Has(cluster.Name) && !binding.HasCluster(b, cluster.Name):
		return workv1alpha1.CauseDependency
	}
	return workv1alpha1.CausePlacement
}

// BlocksNewCopies reports whether the binding's new copies wait for the one on this cluster to stop.
func BlocksNewCopies(b *binding.Binding, cluster string) bool {
	return binding.HasTask(b, cluster, binding.PurgesDirectly)
}
