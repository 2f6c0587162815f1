package dependency

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// Index records which objects depend on which. It is built entirely from stored bindings and Withdrawals.
type Index struct {
	mu         sync.RWMutex
	namespaces map[string]*namespaceIndex
}

// namespaceIndex is the part of the index for one namespace.
type namespaceIndex struct {
	parents map[object.Key]*parent
	// byName holds the parents under the names of their bindings.
	byName object.KeysBy[string]
	// byNeed holds the parents under what they ask for. A selector is under its kind's key, with no name.
	byNeed    object.KeysBy[object.Key]
	returning sets.Set[object.Key]
	// entries holds each dependency's stored requiredBy, and dependents the same by the parent's name.
	entries    map[object.Key][]workv1alpha2.BindingSnapshot
	dependents object.KeysBy[string]
	// releaseOn holds each dependency's stored ReleaseOn.
	releaseOn map[object.Key]sets.Set[string]
}

// State is what is stored about one object.
type State struct {
	// Binding and Withdrawal may be nil.
	Binding    *binding.Binding
	Withdrawal *flotillav1alpha1.Withdrawal
	// Held are the clusters where the copy is not being kept up to date, as far as is known.
	Held sets.Set[string]
	// Rolling, if set, returns the clusters that may still run pods of an earlier version. It is called only if that
	// version may have had other needs.
	Rolling func() sets.Set[string]
	// Works are the binding's, once they have been rendered. Dependencies reads the manifest of one that has overrides.
	Works        []*workv1alpha1.Work
	Dependencies func(*unstructured.Unstructured) ([]interpreter.Dependency, error)
}

// Change says whose Requirement may be different after an update.
type Change struct {
	// Dependencies are the objects whose bindings list this one as a parent.
	Dependencies []object.Key
	// Releasing are the parents whose Withdrawals may have waited for this dependency.
	Releasing []object.Key
	// Before and After are the object's needs before and after the update.
	Before, After []Need
	// Moved is set if it declares dependencies, and they or its clusters have changed.
	Moved bool
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{namespaces: map[string]*namespaceIndex{}}
}

// Update records the state of a namespaced object, as a parent and as a dependency.
func (x *Index) Update(key object.Key, state State) Change {
	overridden := overriddenNeedsOf(key, state)
	x.mu.Lock()
	defer x.mu.Unlock()
	ns := x.namespaces[key.Namespace]
	var before, after *parent
	if ns != nil {
		before = ns.parents[key]
	}
	var entries []workv1alpha2.BindingSnapshot
	var releaseOn sets.Set[string]
	if b := state.Binding; b != nil {
		after, entries, releaseOn = parentOf(key, state, overridden, before), b.Spec.RequiredBy, ReleaseOn(b)
		if after != nil && state.Rolling != nil && ns != nil && ns.hasStaleDependents(after) {
			after.rolling = true
			after.held = after.held.Union(state.Rolling())
		}
	} else if after = unbound(key, state); ns != nil && after != nil && after.phase == returning {
		entries, releaseOn = ns.entries[key], ns.releaseOn[key]
	}
	if ns == nil {
		if after == nil && len(entries)+len(releaseOn) == 0 {
			return Change{}
		}
		ns = &namespaceIndex{
			parents: map[object.Key]*parent{}, byName: object.KeysBy[string]{}, byNeed: object.KeysBy[object.Key]{}, returning: sets.New[object.Key](),
			entries: map[object.Key][]workv1alpha2.BindingSnapshot{}, dependents: object.KeysBy[string]{},
			releaseOn: map[object.Key]sets.Set[string]{},
		}
		x.namespaces[key.Namespace] = ns
	}

	var change Change
	if !same(before, after) {
		change = ns.changeOf(before, after)
		ns.setParent(key, after)
	} else if after != nil {
		before.rolling = after.rolling
	}
	if !releaseOn.Equal(ns.releaseOn[key]) || !equality.Semantic.DeepEqual(entries, ns.entries[key]) {
		for _, entry := range ns.entries[key] {
			if p := ns.named(entry.Name); p != nil && p.releasedOn.Len() > 0 {
				change.Releasing = append(change.Releasing, p.key)
			}
		}
	}
	ns.setEntries(key, entries)
	if ns.releaseOn[key] = releaseOn; len(releaseOn) == 0 {
		delete(ns.releaseOn, key)
	}
	if len(ns.parents)+len(ns.entries)+len(ns.releaseOn) == 0 {
		delete(x.namespaces, key.Namespace)
	}
	return change
}

// Kinds returns every kind that some parent asks for.
func (x *Index) Kinds() []schema.GroupVersionKind {
	x.mu.RLock()
	defer x.mu.RUnlock()
	kinds := sets.New[schema.GroupVersionKind]()
	for _, ns := range x.namespaces {
		for _, p := range ns.parents {
			for _, need := range p.Needs {
				kinds.Insert(need.Kind)
			}
		}
	}
	return kinds.UnsortedList()
}

// ParentCount returns how many parents an object's binding lists.
func (x *Index) ParentCount(key object.Key) int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if ns := x.namespaces[key.Namespace]; ns != nil {
		return len(ns.entries[key])
	}
	return 0
}

// Rolling reports whether a parent's dependencies wait for its members' reports.
func (x *Index) Rolling(key object.Key) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	ns := x.namespaces[key.Namespace]
	return ns != nil && ns.parents[key] != nil && ns.parents[key].rolling
}

// hasStaleDependents reports whether some object lists a parent that does not ask for it by name, or not on all the
// listed clusters.
func (ns *namespaceIndex) hasStaleDependents(p *parent) bool {
	if p.Annotation == "" {
		return false
	}
	for dependent := range ns.dependents[p.name] {
		at := slices.IndexFunc(p.Needs, func(need Need) bool { return need.Key(p.key.Namespace) == dependent })
		if at < 0 || fromOverride(p.Needs[at]) && slices.ContainsFunc(ns.entries[dependent], func(entry workv1alpha2.BindingSnapshot) bool {
			return entry.Name == p.name && !p.Needs[at].clusters.IsSuperset(clustersOf(entry))
		}) {
			return true
		}
	}
	return false
}

// HasUnknownNeeds reports whether a placed object of the namespace is between two bindings, so that its needs are unknown.
func (x *Index) HasUnknownNeeds(namespace string) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	ns := x.namespaces[namespace]
	return ns != nil && slices.ContainsFunc(ns.returning.UnsortedList(), func(key object.Key) bool { return ns.parents[key].own.Len() > 0 })
}

func (ns *namespaceIndex) changeOf(before, after *parent) Change {
	var change Change
	if before != nil {
		change.Before = before.Needs
	}
	if after != nil {
		change.After, change.Moved = after.Needs, after.Annotation != "" && !sameDemand(before, after)
	}
	for _, p := range []*parent{before, after} {
		if p != nil {
			for _, name := range p.names() {
				change.Dependencies = append(change.Dependencies, ns.dependents[name].UnsortedList()...)
			}
		}
	}
	return change
}

// setParent replaces a parent, or with nil removes it.
func (ns *namespaceIndex) setParent(key object.Key, p *parent) {
	if old := ns.parents[key]; old != nil {
		for _, name := range old.names() {
			ns.byName.Remove(name, key)
		}
		for _, need := range old.Needs {
			ns.byNeed.Remove(need.Key(key.Namespace), key)
		}
		delete(ns.parents, key)
		ns.returning.Delete(key)
	}
	if p == nil {
		return
	}
	ns.parents[key] = p
	for _, name := range p.names() {
		ns.byName.Add(name, key)
	}
	for _, need := range p.Needs {
		ns.byNeed.Add(need.Key(key.Namespace), key)
	}
	if p.phase == returning {
		ns.returning.Insert(key)
	}
}

func (ns *namespaceIndex) setEntries(key object.Key, entries []workv1alpha2.BindingSnapshot) {
	for _, entry := range ns.entries[key] {
		ns.dependents.Remove(entry.Name, key)
	}
	for _, entry := range entries {
		ns.dependents.Add(entry.Name, key)
	}
	if ns.entries[key] = entries; len(entries) == 0 {
		delete(ns.entries, key)
	}
}

// named returns the parent whose binding has, or else had, a name. It may be nil.
func (ns *namespaceIndex) named(name string) *parent {
	var found *parent
	for key := range ns.byName[name] {
		if p := ns.parents[key]; found == nil || p.phase < found.phase {
			found = p
		}
	}
	return found
}

// Parent returns the object whose binding has the name in an entry of requiredBy.
func (x *Index) Parent(namespace, binding string) (object.Key, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if ns := x.namespaces[namespace]; ns != nil {
		if p := ns.named(binding); p != nil {
			return p.key, true
		}
	}
	return object.Key{}, false
}
