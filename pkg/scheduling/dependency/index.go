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

// Index knows which objects need which. All of it is read from stored bindings and Withdrawals.
type Index struct {
	mu         sync.RWMutex
	namespaces map[string]*family
}

// family is the part of the index for one namespace.
type family struct {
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
	// Dependencies are the dependencies whose bindings list the parent.
	Dependencies []object.Key
	// Releasing are the parents whose Withdrawals may have waited for this dependency.
	Releasing []object.Key
	// Before and After are what it asked for, and what it asks for now.
	Before, After []Need
	// Moved is set if it declares dependencies, and they or its clusters have changed.
	Moved bool
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{namespaces: map[string]*family{}}
}

// Update records the state of a namespaced object, as a parent and as a dependency.
func (x *Index) Update(key object.Key, state State) Change {
	x.mu.Lock()
	defer x.mu.Unlock()
	f := x.namespaces[key.Namespace]
	var before, after *parent
	if f != nil {
		before = f.parents[key]
	}
	var entries []workv1alpha2.BindingSnapshot
	var releaseOn sets.Set[string]
	if b := state.Binding; b != nil {
		after, entries, releaseOn = parentOf(key, state, before), b.Spec.RequiredBy, ReleaseOn(b)
		if after != nil && state.Rolling != nil && f != nil && f.outgrew(after) {
			after.rolling = true
			after.held = after.held.Union(state.Rolling())
		}
	} else if after = unbound(key, state); f != nil && after != nil && after.phase == returning {
		entries, releaseOn = f.entries[key], f.releaseOn[key]
	}
	if f == nil {
		if after == nil && len(entries)+len(releaseOn) == 0 {
			return Change{}
		}
		f = &family{
			parents: map[object.Key]*parent{}, byName: object.KeysBy[string]{}, byNeed: object.KeysBy[object.Key]{}, returning: sets.New[object.Key](),
			entries: map[object.Key][]workv1alpha2.BindingSnapshot{}, dependents: object.KeysBy[string]{},
			releaseOn: map[object.Key]sets.Set[string]{},
		}
		x.namespaces[key.Namespace] = f
	}

	var change Change
	if !same(before, after) {
		change = f.changeOf(before, after)
		f.setParent(key, after)
	} else if after != nil {
		before.rolling = after.rolling
	}
	if !releaseOn.Equal(f.releaseOn[key]) || !equality.Semantic.DeepEqual(entries, f.entries[key]) {
		for _, entry := range f.entries[key] {
			if p := f.named(entry.Name); p != nil && p.releasedOn.Len() > 0 {
				change.Releasing = append(change.Releasing, p.key)
			}
		}
	}
	f.setEntries(key, entries)
	if f.releaseOn[key] = releaseOn; len(releaseOn) == 0 {
		delete(f.releaseOn, key)
	}
	if len(f.parents)+len(f.entries)+len(f.releaseOn) == 0 {
		delete(x.namespaces, key.Namespace)
	}
	return change
}

// Kinds returns every kind that some parent asks for.
func (x *Index) Kinds() []schema.GroupVersionKind {
	x.mu.RLock()
	defer x.mu.RUnlock()
	kinds := sets.New[schema.GroupVersionKind]()
	for _, f := range x.namespaces {
		for _, p := range f.parents {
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
	if f := x.namespaces[key.Namespace]; f != nil {
		return len(f.entries[key])
	}
	return 0
}

// Rolling reports whether a parent's dependencies wait for its members' reports.
func (x *Index) Rolling(key object.Key) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	f := x.namespaces[key.Namespace]
	return f != nil && f.parents[key] != nil && f.parents[key].rolling
}

// outgrew reports whether some object lists a parent that does not ask for it by name, or not on all the listed clusters.
func (f *family) outgrew(p *parent) bool {
	if p.Annotation == "" {
		return false
	}
	for dependent := range f.dependents[p.name] {
		at := slices.IndexFunc(p.Needs, func(need Need) bool { return need.Key(p.key.Namespace) == dependent })
		if at < 0 || fromOverride(p.Needs[at]) && slices.ContainsFunc(f.entries[dependent], func(entry workv1alpha2.BindingSnapshot) bool {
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
	f := x.namespaces[namespace]
	return f != nil && slices.ContainsFunc(f.returning.UnsortedList(), func(key object.Key) bool { return f.parents[key].own.Len() > 0 })
}

func (f *family) changeOf(before, after *parent) Change {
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
				change.Dependencies = append(change.Dependencies, f.dependents[name].UnsortedList()...)
			}
		}
	}
	return change
}

// setParent replaces a parent, or with nil removes it.
func (f *family) setParent(key object.Key, p *parent) {
	if old := f.parents[key]; old != nil {
		for _, name := range old.names() {
			f.byName.Remove(name, key)
		}
		for _, need := range old.Needs {
			f.byNeed.Remove(need.Key(key.Namespace), key)
		}
		delete(f.parents, key)
		f.returning.Delete(key)
	}
	if p == nil {
		return
	}
	f.parents[key] = p
	for _, name := range p.names() {
		f.byName.Add(name, key)
	}
	for _, need := range p.Needs {
		f.byNeed.Add(need.Key(key.Namespace), key)
	}
	if p.phase == returning {
		f.returning.Insert(key)
	}
}

func (f *family) setEntries(key object.Key, entries []workv1alpha2.BindingSnapshot) {
	for _, entry := range f.entries[key] {
		f.dependents.Remove(entry.Name, key)
	}
	for _, entry := range entries {
		f.dependents.Add(entry.Name, key)
	}
	if f.entries[key] = entries; len(entries) == 0 {
		delete(f.entries, key)
	}
}

// named returns the parent whose binding has, or else had, a name. It may be nil.
func (f *family) named(name string) *parent {
	var found *parent
	for key := range f.byName[name] {
		if p := f.parents[key]; found == nil || p.phase < found.phase {
			found = p
		}
	}
	return found
}
