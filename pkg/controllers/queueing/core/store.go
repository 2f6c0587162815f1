package core

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// store holds the newest version of each object of a kind, from its watch or from the controller's own write.
type store[T client.Object] struct {
	// mu makes changed see versions in order, and before anyone can get them.
	mu      sync.RWMutex
	objects *assumecache.Cache[T]
	// changed gets nil for the side of a change on which the object does not exist.
	changed func(k key, before, after T)
}

func newStore[T client.Object](changed func(k key, before, after T)) *store[T] {
	return &store[T]{objects: assumecache.New[T](), changed: changed}
}

// get returns the shared object, or nil.
func (s *store[T]) get(k key) T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.objects.Get(object.Key{Namespace: k.Namespace, Name: k.Name})
}

// all returns every object, in no order.
func (s *store[T]) all() []T {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var all []T
	for _, k := range s.objects.Keys() {
		all = append(all, s.objects.Get(k))
	}
	return all
}

func (s *store[T]) observe(seen metav1.Object, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	obj, id := seen.(T), object.Key{Namespace: seen.GetNamespace(), Name: seen.GetName()}
	if deleted {
		var none T
		if before := s.objects.Get(id); s.objects.Delete(id, obj) {
			s.changed(client.ObjectKeyFromObject(obj), before, none)
		}
	} else if before, stored := s.objects.Put(id, obj); stored {
		s.changed(client.ObjectKeyFromObject(obj), before, obj)
	}
}

// updateStatus writes the status of obj, if its version is still the stored one, and returns the result.
func (s *store[T]) updateStatus(ctx context.Context, api client.Client, obj T) (T, error) {
	written := obj.DeepCopyObject().(T)
	if err := api.Status().Update(ctx, written); err != nil {
		return obj, err
	}
	written.SetManagedFields(nil)
	s.observe(written, false)
	return written, nil
}
