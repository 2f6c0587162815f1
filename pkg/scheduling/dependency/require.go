package dependency

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

// Target is an object that may be a dependency.
type Target struct {
	Key    object.Key
	Labels map[string]string
	// Unknown is set if the hub cannot read the object now. It then gains no parent, and loses none because of its labels.
	Unknown bool
	// Binding is its binding, if it has one.
	Binding *binding.Binding
}

// Requirement is what its parents ask of an object.
type Requirement struct {
	// RequiredBy is sorted by name. It has no replica counts, so that scaling a parent writes nothing here.
	RequiredBy []workv1alpha2.BindingSnapshot
	// ReleaseOn are the clusters where a released parent needs it. The hub cannot tell when that ends, so none is dropped.
	ReleaseOn sets.Set[string]
	// Interim is set if the Requirement will change again as soon as this one is stored.
	Interim bool

	// ids holds the parents' ids under their depended-by labels.
	ids                 map[string]string
	overwrite, preserve vote
}

// vote combines the parents' values for one setting.
type vote struct {
	yes, no bool
	// unknown is set if some parent's value cannot be read now.
	unknown bool
}

func (v *vote) cast(yes bool) { v.yes, v.no = v.yes || yes, v.no || !yes }

func (v vote) result(stored bool) bool { return v.yes || v.unknown && stored }

// Require returns what the parents ask of an object now.
func (x *Index) Require(target Target) Requirement {
	x.mu.RLock()
	defer x.mu.RUnlock()
	ns := x.namespaces[target.Key.Namespace]
	if ns == nil || object.Reserved(target.Key, target.Labels) {
		return Requirement{}
	}
	stored, recorded, listed := ns.entries[target.Key], ns.releaseOn[target.Key], map[string]sets.Set[string]{}
	if target.Binding != nil {
		stored, recorded = target.Binding.Spec.RequiredBy, ReleaseOn(target.Binding)
	}
	r := Requirement{ReleaseOn: recorded}
	for _, entry := range stored {
		listed[entry.Name] = clustersOf(entry)
		if p := ns.named(entry.Name); p != nil && p.releasedOn.Len() > 0 {
			r.ReleaseOn = r.ReleaseOn.Union(p.releasedOn.Intersection(listed[entry.Name]))
		}
	}
	// A copy is withdrawn by the stored binding, so a release is recorded one write before any parent is dropped.
	if r.Interim = !r.ReleaseOn.Equal(recorded); r.Interim {
		for _, entry := range stored {
			r.keep(target, entry.Name, listed[entry.Name])
		}
		return r
	}

	anyOfKind := target.Key
	anyOfKind.Name = ""
	for key := range ns.byNeed[target.Key].Union(ns.byNeed[anyOfKind]) {
		p := ns.parents[key]
		clusters, needed := p.needs(target)
		if was, isListed := listed[p.name]; key != target.Key && needed && (isListed || !target.Unknown) {
			r.follow(p, ns.independentClusters(p, target.Key).Intersection(clusters).Union(was.Intersection(p.held)))
			delete(listed, p.name)
		}
	}
	for name, was := range listed {
		switch p := ns.named(name); {
		case p == nil:
		case p.phase == returning:
			r.keep(target, name, was)
		case was.Intersection(p.held).Len() > 0:
			r.follow(p, was.Intersection(p.held))
		}
	}
	slices.SortFunc(r.RequiredBy, func(a, b workv1alpha2.BindingSnapshot) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// independentClusters returns the parent's clusters, without those that it has only because of the dependency itself.
// Objects that need each other would otherwise keep each other on a cluster forever.
func (ns *namespaceIndex) independentClusters(p *parent, dependency object.Key) sets.Set[string] {
	reasons, seen := sets.New[string](), sets.New(dependency, p.key)
	for todo := []*parent{p}; len(todo) > 0; todo = todo[1:] {
		maps.Copy(reasons, todo[0].own)
		for _, entry := range todo[0].requiredBy {
			switch above := ns.named(entry.Name); {
			case above == nil || above.phase != bound:
				maps.Copy(reasons, clustersOf(entry))
			case !seen.Has(above.key):
				seen.Insert(above.key)
				todo = append(todo, above)
			}
		}
	}
	return p.wanted.Intersection(reasons)
}

func (r *Requirement) follow(p *parent, clusters sets.Set[string]) {
	r.list(p.key.Namespace, p.name, p.id, clusters)
	r.overwrite.cast(p.overwrite)
	r.preserve.cast(p.preserve)
}

// keep leaves an entry as it is stored.
func (r *Requirement) keep(target Target, name string, clusters sets.Set[string]) {
	var id string
	if target.Binding != nil {
		id = target.Binding.Labels[DependedByLabel(target.Key.Namespace, name)]
	}
	r.list(target.Key.Namespace, name, id, clusters)
	r.overwrite.unknown, r.preserve.unknown = true, true
}

func (r *Requirement) list(namespace, name, id string, clusters sets.Set[string]) {
	entry := workv1alpha2.BindingSnapshot{Namespace: namespace, Name: name}
	for _, cluster := range sets.List(clusters) {
		entry.Clusters = append(entry.Clusters, workv1alpha2.TargetCluster{Name: cluster})
	}
	r.RequiredBy = append(r.RequiredBy, entry)
	if r.ids == nil {
		r.ids = map[string]string{}
	}
	// Two names can hash to one label. The same id must win each time, or every reconcile would write.
	label := DependedByLabel(namespace, name)
	r.ids[label] = max(r.ids[label], id)
}

// Apply writes the Requirement on a binding.
func (r Requirement) Apply(b *binding.Binding) {
	if r.ReleaseOn.Len() > 0 {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, flotillav1alpha1.ReleaseOnAnnotation, strings.Join(sets.List(r.ReleaseOn), ","))
	}
	if len(r.RequiredBy)+len(b.Spec.RequiredBy) == 0 {
		return
	}
	b.Spec.RequiredBy = r.RequiredBy
	maps.DeleteFunc(b.Labels, func(key, _ string) bool { return strings.HasPrefix(key, workv1alpha2.DependedByLabelPrefix) })
	for label, id := range r.ids {
		metav1.SetMetaDataLabel(&b.ObjectMeta, label, id)
	}
	if !inherits(b) {
		return
	}
	overwrite := r.overwrite.result(b.Spec.ConflictResolution == policyv1alpha1.ConflictOverwrite)
	if b.Spec.ConflictResolution = policyv1alpha1.ConflictAbort; overwrite {
		b.Spec.ConflictResolution = policyv1alpha1.ConflictOverwrite
	}
	// The copies that a policy has left behind keep the preservation that it gave them.
	r.preserve.unknown = r.preserve.unknown || len(b.Spec.Clusters) > 0
	b.Spec.PreserveResourcesOnDeletion = new(r.preserve.result(ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false)))
}

// Conflict describes the settings on which the parents disagree, if the binding inherits them. Otherwise it returns "".
func (r Requirement) Conflict(b *binding.Binding) string {
	var conflicts []string
	if r.overwrite.yes && r.overwrite.no {
		conflicts = append(conflicts, "ConflictResolution conflicted (Overwrite vs Abort)")
	}
	if r.preserve.yes && r.preserve.no {
		conflicts = append(conflicts, "PreserveResourcesOnDeletion conflicted (true vs false)")
	}
	if len(conflicts) == 0 || !inherits(b) {
		return ""
	}
	return "The policies of the objects that need this one disagree, and the first value holds: " + strings.Join(conflicts, "; ")
}

// DependedByLabel returns the label that marks the dependencies of a binding.
func DependedByLabel(namespace, name string) string {
	return workv1alpha2.DependedByLabelPrefix + object.ShortHash(namespace+"/"+name)
}

// inherits reports whether a binding has no policy of its own, or only a Lazy one that has yet to take effect.
func inherits(b *binding.Binding) bool {
	return b.Spec.Placement == nil || match.ClaimOn(b) == match.Claim{}
}

func clustersOf(entry workv1alpha2.BindingSnapshot) sets.Set[string] {
	clusters := make(sets.Set[string], len(entry.Clusters))
	for _, target := range entry.Clusters {
		clusters.Insert(target.Name)
	}
	return clusters
}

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
