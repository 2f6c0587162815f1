package apiserver

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
)

// loadPoll is how often a list asks a watch cache that is still loading.
const loadPoll = 20 * time.Millisecond

// Large names the custom resources that grow with a fleet. Their status and spec.clusters are read as they were stored,
// so each must have one version, whose schema never gains a default or loses a field there.
type Large struct {
	resources []schema.GroupResource

	mu     sync.Mutex
	latest map[schema.GroupResource]*openStore
}

type openStore struct {
	storage.Interface
	prefix string
}

// NewLarge returns a Large for a Profile.
func NewLarge(resources ...schema.GroupResource) *Large {
	return &Large{resources: resources, latest: map[schema.GroupResource]*openStore{}}
}

func (l *Large) has(resource schema.GroupResource) bool {
	return l != nil && slices.Contains(l.resources, resource)
}

// track returns what to call before the store is destroyed: its watch cache would seem to be loading for ever.
func (l *Large) track(resource schema.GroupResource, store *openStore) (forget func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest[resource] = store
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.latest[resource] == store {
			delete(l.latest, resource)
		}
	}
}

// List is a consistent read that nobody has to encode and parse. The server opens a store at the first request for
// it, which must have been made. Nothing in the result may be changed.
func (l *Large) List(ctx context.Context, resource schema.GroupResource) (*unstructured.UnstructuredList, error) {
	list := &unstructured.UnstructuredList{}
	return list, wait.PollUntilContextCancel(ctx, loadPoll, true, func(ctx context.Context) (bool, error) {
		l.mu.Lock()
		store, open := l.latest[resource]
		l.mu.Unlock()
		if !open {
			return false, fmt.Errorf("the API server has no store of %s", resource)
		}
		err := store.GetList(ctx, store.prefix, storage.ListOptions{Recursive: true, Predicate: storage.Everything}, list)
		if apierrors.IsTooManyRequests(err) {
			return false, nil
		}
		return true, err
	})
}

// trackStores learns of each store that is opened. A CRD that changes gets a new one.
func (l *Large) trackStores(next storeOpener) storeOpener {
	return func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
		store, destroy, err := next(r)
		if err != nil || !l.has(r.resource) {
			return store, destroy, err
		}
		forget := l.track(r.resource, &openStore{store, r.prefix})
		return store, func() {
			forget()
			destroy()
		}, nil
	}
}
