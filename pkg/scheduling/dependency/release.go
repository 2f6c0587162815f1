package dependency

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// ReleaseOn returns the clusters where, as a binding records, a released parent needs its copy.
func ReleaseOn(b *binding.Binding) sets.Set[string] {
	return sets.New(strings.FieldsFunc(b.Annotations[flotillav1alpha1.ReleaseOnAnnotation], func(r rune) bool { return r == ',' })...)
}

// UnrecordedReleases returns the clusters where some dependency lists a parent but has not recorded its release. Until
// it has, the parent's Withdrawal is the only record of that release.
func (x *Index) UnrecordedReleases(key object.Key) sets.Set[string] {
	x.mu.RLock()
	defer x.mu.RUnlock()
	clusters, ns := sets.New[string](), x.namespaces[key.Namespace]
	if ns == nil {
		return clusters
	}
	for _, name := range []string{key.BindingName(), key.UniqueName()} {
		if p := ns.named(name); p != nil && p.key != key {
			continue
		}
		for dependent := range ns.dependents[name] {
			for _, entry := range ns.entries[dependent] {
				if entry.Name == name {
					clusters = clusters.Union(clustersOf(entry).Difference(ns.releaseOn[dependent]))
				}
			}
		}
	}
	return clusters
}

// releasedOn returns the clusters where an object's Withdrawal leaves a copy running.
func (s State) releasedOn() sets.Set[string] {
	if s.Withdrawal == nil {
		return nil
	}
	var returning types.UID
	clusters, wanted := sets.New[string](), binding.WantedClusters(s.Binding)
	if last := s.Withdrawal.Spec.LastPlacement; last != nil && s.Binding == nil {
		returning = last.TemplateUID
	}
	for _, entry := range s.Withdrawal.Spec.Entries {
		stillWanted := wanted.Has(entry.Cluster) && entry.TemplateUID == s.Binding.Spec.Resource.UID
		if entry.Preserve && !stillWanted && entry.TemplateUID != returning {
			clusters.Insert(entry.Cluster)
		}
	}
	return clusters
}
