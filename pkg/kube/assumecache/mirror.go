// Package assumecache caches objects from a watch and from its owner's writes, so that a controller always reads what
// it last wrote.
package assumecache

import (
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// A watch and a write race for far less than this.
const rememberDeletions = 2 * time.Minute

// Cache holds the newest known version of each object. Its objects are shared and must not be changed.
type Cache[T metav1.Object] struct {
	mu      sync.RWMutex
	objects map[object.Key]T
	deleted *cache.Expiring
}

// New returns an empty Mirror.
func New[T metav1.Object]() *Cache[T] {
	return &Cache[T]{objects: map[object.Key]T{}, deleted: cache.NewExpiring()}
}

// Get returns the object, or nil.
func (m *Cache[T]) Get(key object.Key) T {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.objects[key]
}

// Keys returns the key of every object.
func (m *Cache[T]) Keys() []object.Key {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Collect(maps.Keys(m.objects))
}

// Put stores obj unless it is old news, and returns the version that it replaced.
func (m *Cache[T]) Put(key object.Key, obj T) (previous T, stored bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	previous, exists := m.objects[key]
	if _, gone := m.deleted.Get(obj.GetUID()); gone || exists && NotNewer(obj, previous) {
		return previous, false
	}
	m.objects[key] = obj
	return previous, true
}

// PutFromInformer is Put for an object that an informer holds. It replaces a copy of the same version, to save its memory.
func (m *Cache[T]) PutFromInformer(key object.Key, obj T) (previous T, stored bool) {
	if previous, stored = m.Put(key, obj); stored {
		return previous, true
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if current, exists := m.objects[key]; exists && current.GetResourceVersion() == obj.GetResourceVersion() {
		m.objects[key] = obj
	}
	return previous, false
}

// Delete forgets obj for good, and reports whether it was there.
func (m *Cache[T]) Delete(key object.Key, obj T) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.deleted.Set(obj.GetUID(), nil, rememberDeletions)
	current, exists := m.objects[key]
	if !exists || current.GetUID() != obj.GetUID() {
		return false
	}
	delete(m.objects, key)
	return true
}

// NotNewer reports whether a is certainly no later than b. An aggregated API's versions may not be comparable.
func NotNewer(a, b metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err == nil && order <= 0
}

// Handler adapts one function to an informer. A replacement under the same name is a deletion and then an addition.
func Handler(handle func(obj metav1.Object, deleted bool)) toolscache.ResourceEventHandler {
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { handle(obj.(metav1.Object), false) },
		UpdateFunc: func(before, after any) {
			if before.(metav1.Object).GetUID() != after.(metav1.Object).GetUID() {
				handle(before.(metav1.Object), true)
			}
			handle(after.(metav1.Object), false)
		},
		DeleteFunc: func(obj any) {
			if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
				obj = missed.Obj
			}
			handle(obj.(metav1.Object), true)
		},
	}
}
