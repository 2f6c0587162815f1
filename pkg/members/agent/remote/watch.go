package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
	"github.com/flotilla-federation/flotilla/pkg/kube/relist"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// ErrSyncing means that the first list of a kind has neither arrived nor failed yet.
var ErrSyncing = errors.New("the member has not listed this kind yet")

// Watches follows the objects that match a label selector, with one informer for each resource asked for.
type Watches struct {
	// Client is the member.
	Client *Client
	// Selector picks the objects.
	Selector string
	// Manifest returns what an object is meant to be, or nil. The object is kept only where it differs from that.
	Manifest func(object.Key) *unstructured.Unstructured
	// Changed is called when an object changes after the first list.
	Changed func(object.Key)
	// Listed is called for each object of the first list.
	Listed func(object.Key)
	// KindChanged is called when a kind has been listed, or has stopped being served.
	KindChanged func(schema.GroupKind)
	// Broken is called when a kind has to be listed again, as the member may have come back with another state.
	Broken func()

	mu      sync.Mutex
	running map[Resource]*watch
}

type watch struct {
	copies  Copies
	synced  atomic.Bool
	failure atomic.Pointer[error]
}

// Of returns the copies of a resource, or an error until they have been listed. It never blocks. The first call
// starts a watch, which lasts until ctx ends or the member stops serving the resource.
func (w *Watches) Of(ctx context.Context, resource Resource) (*Copies, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	running := w.running[resource]
	if running == nil {
		var err error
		if running, err = w.start(ctx, resource); err != nil {
			return nil, err
		}
		if w.running == nil {
			w.running = map[Resource]*watch{}
		}
		w.running[resource] = running
	}
	if running.synced.Load() {
		return &running.copies, nil
	}
	if failure := running.failure.Load(); failure != nil {
		return nil, fmt.Errorf("watching %s: %w", resource.GroupResource(), *failure)
	}
	return nil, ErrSyncing
}

// Started returns the copies of every version of a kind that is being watched.
func (w *Watches) Started(kind schema.GroupKind) map[Resource]*Copies {
	w.mu.Lock()
	defer w.mu.Unlock()
	all := map[Resource]*Copies{}
	for resource, running := range w.running {
		if resource.GroupKind() == kind {
			all[resource] = &running.copies
		}
	}
	return all
}

func (w *Watches) start(ctx context.Context, resource Resource) (*watch, error) {
	ctx, stop := context.WithCancel(ctx)
	running := &watch{}
	copies := w.Client.copies.Resource(resource.GroupVersionResource)
	informer := cache.NewSharedIndexInformerWithOptions(relist.AfterBreaks(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = w.Selector
			return copies.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.LabelSelector = w.Selector
			return copies.Watch(ctx, options)
		},
	}, func() {
		running.copies.rewind()
		w.Broken()
	}), &unstructured.Unstructured{}, cache.SharedIndexInformerOptions{ObjectDescription: resource.String()})

	deliver := func(item any, gone bool, tell func(object.Key)) {
		if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
			item = tombstone.Obj
		}
		if obj, ok := item.(*unstructured.Unstructured); ok {
			running.copies.delivered(obj, gone)
			tell(object.KeyOf(obj))
		}
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(item any, first bool) {
			if first {
				deliver(item, false, w.Listed)
			} else {
				deliver(item, false, w.Changed)
			}
		},
		UpdateFunc: func(_, item any) { deliver(item, false, w.Changed) },
		DeleteFunc: func(item any) { deliver(item, true, w.Changed) },
	})
	err = errors.Join(err, informer.SetTransform(w.trim),
		informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
			if ctx.Err() != nil {
				return
			}
			running.failure.Store(&err)
			if !apierrors.IsNotFound(err) {
				cache.DefaultWatchErrorHandler(ctx, reflector, err)
				return
			}
			stop()
			w.retire(resource, informer.GetStore().List())
		}))
	if err != nil {
		stop()
		return nil, err
	}

	go informer.RunWithContext(ctx)
	go func() {
		select {
		case <-registration.HasSyncedChecker().Done():
			running.synced.Store(true)
			w.KindChanged(resource.GroupKind())
		case <-ctx.Done():
		}
	}()
	return running, nil
}

// retire forgets a resource that is no longer served, and the objects last seen in it.
func (w *Watches) retire(resource Resource, items []any) {
	w.Client.Invalidate()
	w.mu.Lock()
	retired := w.running[resource]
	delete(w.running, resource)
	w.mu.Unlock()
	// One that never synced is left to its callers' back-off, in case discovery goes on listing it.
	if !retired.synced.Load() {
		return
	}
	w.KindChanged(resource.GroupKind())
	for _, item := range items {
		if obj, ok := item.(*unstructured.Unstructured); ok {
			w.Changed(object.KeyOf(obj))
		}
	}
}

func (w *Watches) trim(item any) (any, error) {
	if obj, ok := item.(*unstructured.Unstructured); ok {
		return intern.Shared(manifest.Trim(obj), w.Manifest(object.KeyOf(obj))), nil
	}
	return item, nil
}
