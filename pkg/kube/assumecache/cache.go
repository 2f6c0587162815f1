package assumecache

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// rememberDeletions is far longer than a watch event and a write can race.
const rememberDeletions = 2 * time.Minute

// Cache holds the newest known version of each object. Its objects are shared and must not be changed.
type Cache[T metav1.Object] struct {
	mu      sync.RWMutex
	objects map[object.Key]T
	deleted *cache.Expiring
}

// New returns an empty Cache.
func New[T metav1.Object]() *Cache[T] {
	return &Cache[T]{objects: map[object.Key]T{}, deleted: cache.NewExpiring()}
}

// Get returns the object, or nil.
func (c *Cache[T]) Get(key object.Key) T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.objects[key]
}

// Keys returns the key of every object.
func (c *Cache[T]) Keys() []object.Key {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.Collect(maps.Keys(c.objects))
}

// Put stores obj unless it is stale or was deleted, and returns the version that it replaced.
func (c *Cache[T]) Put(key object.Key, obj T) (previous T, stored bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, exists := c.objects[key]
	if _, gone := c.deleted.Get(obj.GetUID()); gone || exists && NotNewer(obj, previous) {
		return previous, false
	}
	c.objects[key] = obj
	return previous, true
}

// PutFromInformer is Put for an object that an informer holds. It replaces a copy of the same version, to save its memory.
func (c *Cache[T]) PutFromInformer(key object.Key, obj T) (previous T, stored bool) {
	if previous, stored = c.Put(key, obj); stored {
		return previous, true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if current, exists := c.objects[key]; exists && current.GetResourceVersion() == obj.GetResourceVersion() {
		c.objects[key] = obj
	}
	return previous, false
}

// Delete removes obj and keeps a late Put from adding it again. It reports whether obj was cached.
func (c *Cache[T]) Delete(key object.Key, obj T) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deleted.Set(obj.GetUID(), nil, rememberDeletions)
	current, exists := c.objects[key]
	if !exists || current.GetUID() != obj.GetUID() {
		return false
	}
	delete(c.objects, key)
	return true
}

// NotNewer reports whether a is certainly not newer than b. An aggregated API's resource versions may not be comparable.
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

// Watch is the handler of one kind.
type Watch struct {
	// Kind is an empty object.
	Kind   client.Object
	Handle func(obj metav1.Object, deleted bool)
}

// On returns the Watch of the kind that a handler takes.
func On[T any, P interface {
	*T
	client.Object
}](handle func(obj P, deleted bool)) Watch {
	return Watch{P(new(T)), func(obj metav1.Object, deleted bool) { handle(obj.(P), deleted) }}
}

// Subscribe adds handlers to shared informers, and returns what tells that they have seen all that exists.
func Subscribe(ctx context.Context, informers ctrlcache.Informers, watches ...Watch) (synced []toolscache.DoneChecker, err error) {
	for _, watch := range watches {
		informer, err := informers.GetInformer(ctx, watch.Kind)
		if err != nil {
			return nil, fmt.Errorf("watching %T: %w", watch.Kind, err)
		}
		handler, err := informer.AddEventHandler(Handler(watch.Handle))
		if err != nil {
			return nil, fmt.Errorf("watching %T: %w", watch.Kind, err)
		}
		synced = append(synced, handler.HasSyncedChecker())
	}
	return synced, nil
}
