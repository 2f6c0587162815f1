package templates

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// State says what the hub knows of an object.
type State int

// The states of an object. Only Absent says that it does not exist.
const (
	// Unserved means that the hub serves none of the wanted versions of its kind.
	Unserved State = iota
	// Unknown means that its kind has not been listed yet, or that the kind's versions disagree for now.
	Unknown
	Absent
	Present
)

// Lookup is an object in every version of its kind that is watched.
type Lookup struct {
	State State
	// Newest is the version that was changed last. It and ByAPIVersion are set only when Present.
	Newest       *unstructured.Unstructured
	ByAPIVersion map[string]*unstructured.Unstructured
}

func (l *Lookup) add(template *unstructured.Unstructured) {
	l.State, l.ByAPIVersion[template.GetAPIVersion()] = Present, template
	if l.Newest == nil || !assumecache.NotNewer(template, l.Newest) {
		l.Newest = template
	}
}

// Reader is a Watcher, or a Draft of one.
type Reader interface {
	Want(schema.GroupVersionKind)
	Get(object.Key) Lookup
	Keys(schema.GroupKind) []object.Key
}

// Get returns what is known of an object. The objects are shared and must not be changed.
func (w *Watcher) Get(key object.Key) Lookup {
	w.mu.RLock()
	defer w.mu.RUnlock()
	found, versions := Lookup{ByAPIVersion: map[string]*unstructured.Unstructured{}}, 0
	for _, watch := range w.watches[key.GroupKind()] {
		switch watch.phase {
		case listing:
			return Lookup{State: Unknown}
		case listed:
			versions++
			if template := watch.objects.Get(key); template != nil {
				found.add(template)
			}
		case unserved:
		}
	}
	switch {
	case versions == 0:
		return Lookup{State: Unserved}
	case found.Newest == nil:
		return Lookup{State: Absent}
	case len(found.ByAPIVersion) < versions:
		return Lookup{State: Unknown}
	}
	return found
}

// Keys returns the objects of a kind. One that is watched in two versions is there twice.
func (w *Watcher) Keys(kind schema.GroupKind) []object.Key {
	w.mu.RLock()
	defer w.mu.RUnlock()
	var keys []object.Key
	for _, watch := range w.watches[kind] {
		if watch.objects != nil {
			keys = append(keys, watch.objects.Keys()...)
		}
	}
	return keys
}
