// Package withdrawal decides which copies members are to remove, and when that is done.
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
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Entry is one copy to remove.
type Entry = flotillav1alpha1.WithdrawalEntry

// Clusters is the fleet, by name.
type Clusters = map[string]*clusterv1alpha1.Cluster

// Token is what an agent quotes to confirm an entry. It changes with all that can undo a retention.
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

// Add returns entries with one like model for each named cluster that exists. It replaces an entry for the same copy.
func Add(entries []Entry, model Entry, names sets.Set[string], clusters Clusters) []Entry {
	entries = slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool {
		return entry.TemplateUID == model.TemplateUID && names.Has(entry.Cluster)
	})
	for _, name := range sets.List(names) {
		if cluster := clusters[name]; cluster != nil {
			model.Cluster, model.ClusterUID = name, cluster.UID
			entries = append(entries, model)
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

// PendingClusters returns those of Named where the copy may still run.
func PendingClusters(entries []Entry, template types.UID) sets.Set[string] {
	return ClustersOf(slices.DeleteFunc(slices.Clone(entries), Idle), template)
}

// DrainingClusters returns the clusters that can take no new share of b's object yet. A retained Job whose pods have been
// counted cannot be taken back, since its completions are immutable.
func DrainingClusters(entries []Entry, b *binding.Binding) sets.Set[string] {
	if b.Spec.Retired != nil && b.Spec.Retired.Succeeded > 0 {
		return ClustersOf(entries, b.Spec.Resource.UID)
	}
	return PendingClusters(entries, b.Spec.Resource.UID)
}

// TemplateDeleted returns entries with those of a template that has since been deleted asking for that, as model does.
// A copy that was to be released still is.
func TemplateDeleted(entries []Entry, model Entry) []Entry {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.TemplateUID == model.TemplateUID && OutlivesTemplate(entry) {
			// A copy that the queue has stopped must not run on.
			entry.Preserve = entry.Preserve || model.Preserve && entry.Cause != workv1alpha1.CauseQueue
			entry.Cause, entry.OrphanPods = workv1alpha1.CauseTemplateDeleted, model.OrphanPods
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

// Desired is everything that can stand against an entry.
type Desired struct {
	// Binding is the object's binding, if it has one.
	Binding *binding.Binding
	// Source is the UID of an object that has copies with no binding, such as a Namespace, and Sourced their clusters.
	Source         types.UID
	SourceClusters sets.Set[string]
	// Returning is the UID of a template whose deleted binding is about to come back.
	Returning types.UID
}

// Due returns, by cluster, the oldest entry that takes effect now. One that is retained lets later ones pass.
func Due(entries []Entry, wants Desired, clusters Clusters) map[string]Entry {
	due, wanted := map[string]Entry{}, binding.WantedClusters(wants.Binding)
	for _, entry := range entries {
		older, taken := due[entry.Cluster]
		if taken && !Retained(older) || !inFleet(entry, clusters) {
			continue
		}
		// No binding comes back to a cluster that leaves, and in a terminating namespace none may come back at all.
		returning := entry.TemplateUID == wants.Returning && clusters[entry.Cluster].DeletionTimestamp == nil
		if !returning && !wants.bound(entry, wanted) && !wants.sourced(entry) && !wants.inherited(entry, wanted) {
			due[entry.Cluster] = entry
		}
	}
	return due
}

// Prune returns the entries that are still needed, with the retentions that members have reported. Confirmed holds
// the status of each cluster's Work.
func Prune(entries []Entry, wants Desired, clusters Clusters, confirmed map[string]workv1alpha1.WorkStatus) (kept []Entry) {
	wanted := binding.WantedClusters(wants.Binding)
	for _, entry := range entries {
		report := confirmed[entry.Cluster]
		switch {
		case !inFleet(entry, clusters), wants.sourced(entry):
			continue
		case wants.inherited(entry, wanted):
			// Until the new object is applied, the copy has the old one's stamp.
			if meta.IsStatusConditionTrue(report.Conditions, workv1alpha1.ConditionApplied) {
				continue
			}
		case wants.bound(entry, wanted):
			// At the entry's own generation, the write that drops the cluster may yet land.
			if wants.Binding.UID != entry.BindingUID || wants.Binding.Generation > entry.BindingGeneration {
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
			// Nothing could name the copy once its cluster has left, so the agent is to release it.
			entry.Cause, entry.Retention = workv1alpha1.CauseUnjoin, workv1alpha1.Retention{}
		}
		kept = append(kept, entry)
	}
	return kept
}

// inherited reports whether a new object takes over what was retained of a deleted one of its name.
func (w Desired) inherited(entry Entry, wanted sets.Set[string]) bool {
	// A copy that was found with no Work has no binding in its entry if its template was gone by then.
	gone := entry.Cause == workv1alpha1.CauseTemplateDeleted || entry.BindingUID == ""
	return Retained(entry) && gone && (wanted.Has(entry.Cluster) || w.SourceClusters.Has(entry.Cluster))
}

func (w Desired) bound(entry Entry, wanted sets.Set[string]) bool {
	return wanted.Has(entry.Cluster) && w.Binding.Spec.Resource.UID == entry.TemplateUID
}

func (w Desired) sourced(entry Entry) bool {
	return entry.TemplateUID == w.Source && w.SourceClusters.Has(entry.Cluster)
}

func inFleet(entry Entry, clusters Clusters) bool {
	cluster := clusters[entry.Cluster]
	return cluster != nil && cluster.UID == entry.ClusterUID
}
