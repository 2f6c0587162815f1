// Package withdrawal decides which copies members are to remove, and when that is done.
package withdrawal

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/internal/binding"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// Entry is one copy to remove.
type Entry = flotillav1alpha1.WithdrawalEntry

// Clusters is the fleet, by name.
type Clusters = map[string]*clusterv1alpha1.Cluster

// Token is what an agent quotes to confirm an entry.
func Token(entry Entry) string {
	return fmt.Sprintf("%s/%s/%d", entry.TemplateUID, entry.BindingUID, entry.BindingGeneration)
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

// Pending returns the clusters that have an entry for this template.
func Pending(entries []Entry, template types.UID) sets.Set[string] {
	pending := sets.New[string]()
	for _, entry := range entries {
		if entry.TemplateUID == template {
			pending.Insert(entry.Cluster)
		}
	}
	return pending
}

// Wants is everything that can stand against an entry.
type Wants struct {
	// Binding is the object's binding, if it has one.
	Binding *binding.Binding
	// Source is the UID of an object that has copies with no binding, such as a Namespace, and Sourced their clusters.
	Source  types.UID
	Sourced sets.Set[string]
	// Returning is the UID of a template whose deleted binding is about to come back.
	Returning types.UID
}

// Due returns, by cluster, the oldest entry that takes effect now.
func Due(entries []Entry, wants Wants, clusters Clusters) map[string]Entry {
	due, wanted := map[string]Entry{}, binding.Wanted(wants.Binding)
	for _, entry := range entries {
		_, taken := due[entry.Cluster]
		if !taken && inFleet(entry, clusters) && !wants.bound(entry, wanted) &&
			!wants.sourced(entry) && entry.TemplateUID != wants.Returning {
			due[entry.Cluster] = entry
		}
	}
	return due
}

// Prune returns the entries that are still needed. Confirmed holds the token that each cluster has quoted.
func Prune(entries []Entry, wants Wants, clusters Clusters, confirmed map[string]string) []Entry {
	wanted := binding.Wanted(wants.Binding)
	return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool {
		switch {
		case !inFleet(entry, clusters), wants.sourced(entry):
			return true
		case wants.bound(entry, wanted):
			// At the entry's own generation, the write that drops the cluster may yet land.
			return wants.Binding.UID != entry.BindingUID || wants.Binding.Generation > entry.BindingGeneration
		}
		return confirmed[entry.Cluster] == Token(entry)
	})
}

func (w Wants) bound(entry Entry, wanted sets.Set[string]) bool {
	return wanted.Has(entry.Cluster) && w.Binding.Spec.Resource.UID == entry.TemplateUID
}

func (w Wants) sourced(entry Entry) bool {
	return entry.TemplateUID == w.Source && w.Sourced.Has(entry.Cluster)
}

func inFleet(entry Entry, clusters Clusters) bool {
	cluster := clusters[entry.Cluster]
	return cluster != nil && cluster.UID == entry.ClusterUID
}
