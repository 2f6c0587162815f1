package templates

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

const (
	retryUnserved = time.Second
	dropUnused    = time.Minute
)

// Listener is what a Watcher asks of its user, and tells it.
type Listener interface {
	// KindsInUse returns the kinds that are still worth watching.
	KindsInUse() sets.Set[schema.GroupVersionKind]
	// KindChanged is called when a kind has been listed, or turns out not to be served.
	KindChanged(schema.GroupKind)
	// TemplateChanged gets a nil before for a new object and a nil after for a deleted one.
	TemplateChanged(key object.Key, before, after *unstructured.Unstructured)
}

type phase int

const (
	listing phase = iota
	listed
	unserved
)

// watch is one version of one kind. The Watcher's lock guards its fields.
type watch struct {
	phase    phase
	wantedAt time.Time
	resource schema.GroupVersionResource
	objects  *assumecache.Cache[*unstructured.Unstructured]
	// stop is nil while no informer runs.
	stop context.CancelFunc
}

// Watcher holds the hub's objects of the kinds that it was asked for.
type Watcher struct {
	client    dynamic.Interface
	discovery *discovery.DiscoveryClient
	listener  Listener
	wake      chan struct{}

	mu      sync.RWMutex
	watches map[schema.GroupKind]map[string]*watch
}

// NewWatcher returns a Watcher that watches nothing yet.
func NewWatcher(client dynamic.Interface, discovery *discovery.DiscoveryClient, listener Listener) *Watcher {
	return &Watcher{
		client: client, discovery: discovery, listener: listener,
		wake: make(chan struct{}, 1), watches: map[schema.GroupKind]map[string]*watch{},
	}
}

// Want asks for a kind. Its objects are Unknown until they have been listed.
func (w *Watcher) Want(kind schema.GroupVersionKind) {
	if object.ReservedKind(kind.GroupKind()) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watches[kind.GroupKind()] == nil {
		w.watches[kind.GroupKind()] = map[string]*watch{}
	}
	versions := w.watches[kind.GroupKind()]
	if versions[kind.Version] == nil {
		versions[kind.Version] = &watch{}
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
	versions[kind.Version].wantedAt = time.Now()
}

// Settled reports whether every wanted kind is either listed or known not to be served.
func (w *Watcher) Settled() bool {
	return len(w.kinds(func(watch *watch) bool { return watch.phase == listing })) == 0
}

// Run starts and stops informers until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	retry, sweep := time.NewTicker(retryUnserved), time.NewTicker(dropUnused)
	defer retry.Stop()
	defer sweep.Stop()
	for {
		for _, kind := range w.kinds(func(watch *watch) bool { return watch.stop == nil }) {
			w.start(ctx, kind)
		}
		select {
		case <-ctx.Done():
			return
		case <-sweep.C:
			for _, kind := range w.sweep() {
				// A version that could not be listed kept the whole kind Unknown.
				w.listener.KindChanged(kind)
			}
		case <-retry.C:
		case <-w.wake:
		}
	}
}

func (w *Watcher) kinds(keep func(*watch) bool) []schema.GroupVersionKind {
	w.mu.RLock()
	defer w.mu.RUnlock()
	var kinds []schema.GroupVersionKind
	for kind, versions := range w.watches {
		for version, watch := range versions {
			if keep(watch) {
				kinds = append(kinds, kind.WithVersion(version))
			}
		}
	}
	return kinds
}

func (w *Watcher) start(ctx context.Context, kind schema.GroupVersionKind) {
	resource, served, err := NewResolver(w.discovery).Watchable(ctx, kind)
	if err != nil {
		klog.V(1).InfoS("Cannot tell whether a kind is served", "kind", kind, "err", err)
		return
	}
	if !served {
		w.enter(ctx, kind, unserved)
		return
	}
	ctx, stop := context.WithCancel(ctx)
	objects := assumecache.New[*unstructured.Unstructured]()
	w.mu.Lock()
	watch := w.watches[kind.GroupKind()][kind.Version]
	watch.phase, watch.resource, watch.objects, watch.stop = listing, resource, objects, stop
	w.mu.Unlock()

	// These setters fail only on an informer that has started.
	informer := dynamicinformer.NewFilteredDynamicInformer(w.client, resource, metav1.NamespaceAll, 0, nil, nil).Informer()
	var last atomic.Pointer[unstructured.Unstructured]
	_ = informer.SetTransform(func(obj any) (any, error) {
		template := kept(obj.(*unstructured.Unstructured), objects, last.Load())
		last.Store(template)
		return template, nil
	})
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		if apierrors.IsNotFound(err) {
			w.enter(ctx, kind, unserved)
			return
		}
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
	})
	handler, _ := informer.AddEventHandler(assumecache.Handler(func(obj metav1.Object, deleted bool) {
		template := obj.(*unstructured.Unstructured)
		key := object.KeyOf(template)
		if deleted {
			objects.Delete(key, template)
			w.listener.TemplateChanged(key, template, nil)
		} else if before, stored := objects.PutFromInformer(key, template); stored {
			w.listener.TemplateChanged(key, before, template)
		}
	}))
	go informer.RunWithContext(ctx)
	go func() {
		if cache.WaitFor(ctx, "", handler.HasSyncedChecker()) {
			w.enter(ctx, kind, listed)
		}
	}()
}

// enter moves a watch to another phase, unless the informer that says so has been stopped.
func (w *Watcher) enter(ctx context.Context, kind schema.GroupVersionKind, next phase) {
	w.mu.Lock()
	watch := w.watches[kind.GroupKind()][kind.Version]
	changed := ctx.Err() == nil && watch.phase != next
	if changed {
		if watch.phase = next; next == unserved && watch.stop != nil {
			watch.stop()
			watch.stop, watch.objects = nil, nil
		}
	}
	w.mu.Unlock()
	if changed {
		w.listener.KindChanged(kind.GroupKind())
	}
}

// sweep stops watching kinds that nothing has used for a while, and returns them.
func (w *Watcher) sweep() (dropped []schema.GroupKind) {
	inUse := w.listener.KindsInUse()
	w.mu.Lock()
	defer w.mu.Unlock()
	for kind, versions := range w.watches {
		maps.DeleteFunc(versions, func(version string, watch *watch) bool {
			unused := !inUse.Has(kind.WithVersion(version)) && time.Since(watch.wantedAt) > dropUnused
			if unused && watch.stop != nil {
				watch.stop()
			}
			if unused {
				dropped = append(dropped, kind)
			}
			return unused
		})
	}
	return dropped
}

// kept returns a template as it is cached: trimmed, and sharing what its previous version has too. A new one shares with
// neighbour, which may be nil, since objects of one kind repeat their defaults and much else.
func kept(template *unstructured.Unstructured, known *assumecache.Cache[*unstructured.Unstructured], neighbour *unstructured.Unstructured) *unstructured.Unstructured {
	return intern.Shared(trim(template), cmp.Or(known.Get(object.KeyOf(template)), neighbour))
}

// trim drops what no decision reads. A write without managedFields keeps the stored ones.
func trim(template *unstructured.Unstructured) *unstructured.Unstructured {
	// An informer may trim an object twice, and it is shared by then.
	if _, managed, _ := unstructured.NestedFieldNoCopy(template.Object, "metadata", "managedFields"); managed {
		template.SetManagedFields(nil)
	}
	return template
}
