package probe

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/relist"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

var (
	crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	unfinished  = fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)))
)

// Watcher watches a member's nodes, pods, ResourceQuotas and CRDs.
type Watcher struct {
	nodes, pods, quotas, crds informer
	tracker                   *capacity.Cluster
}

type informer struct {
	store cache.Store
	cache.Controller
}

// NewWatcher returns a Watcher that keeps the cluster's available capacity up to date, and calls changed, which must not block, when a CRD changes.
func (c *Client) NewWatcher(logger klog.Logger, tracker *capacity.Cluster, changed func()) (*Watcher, error) {
	config := c.Config()
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := corev1client.NewForConfigAndClient(config, c.http)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfigAndClient(config, c.http)
	if err != nil {
		return nil, err
	}
	crds := partial.Resource(crdResource)
	inform := func(source *cache.ListWatch, kind runtime.Object, handler cache.ResourceEventHandler) informer {
		store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
			Logger: &logger, ListerWatcher: relist.AfterBreaks(source, nil), ObjectType: kind, Handler: handler, Transform: reduce,
		})
		return informer{store, controller}
	}
	return &Watcher{
		tracker: tracker,
		nodes:   inform(cache.NewListWatchFromClient(core.RESTClient(), "nodes", "", fields.Everything()), &corev1.Node{}, trackNodes(tracker)),
		pods:    inform(cache.NewListWatchFromClient(core.RESTClient(), "pods", "", unfinished), &corev1.Pod{}, trackPods(tracker)),
		quotas:  inform(cache.NewListWatchFromClient(core.RESTClient(), "resourcequotas", "", fields.Everything()), &corev1.ResourceQuota{}, trackQuotas(tracker)),
		crds: inform(&cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				return crds.List(ctx, opts)
			},
			WatchFuncWithContext: crds.Watch,
		}, &metav1.PartialObjectMetadata{}, assumecache.Handler(func(metav1.Object, bool) { changed() })),
	}, nil
}

// reduce keeps the few numbers that a summary and the available capacity need, since a hub holds every pod of the fleet.
func reduce(obj any) (any, error) {
	switch obj := obj.(type) {
	case *corev1.Node:
		return nodeOf(obj), nil
	case *corev1.Pod:
		return podOf(obj), nil
	case *corev1.ResourceQuota:
		obj.ObjectMeta = metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name, ResourceVersion: obj.ResourceVersion}
	case *metav1.PartialObjectMetadata:
		return &metav1.ObjectMeta{Name: obj.Name, ResourceVersion: obj.ResourceVersion}, nil
	}
	return obj, nil
}

// Run blocks until ctx ends. It calls synced when there first is a Summary.
func (w *Watcher) Run(ctx context.Context, synced func()) {
	// A member that used to pull may have left an inventory.
	w.tracker.Reset()
	var running sync.WaitGroup
	for _, i := range []informer{w.nodes, w.pods, w.quotas, w.crds} {
		running.Go(func() { i.RunWithContext(ctx) })
	}
	if cache.WaitForCacheSync(ctx.Done(), w.nodes.HasSynced, w.pods.HasSynced) {
		synced()
		if cache.WaitForCacheSync(ctx.Done(), w.quotas.HasSynced) {
			w.tracker.MarkSynced()
		}
	}
	running.Wait()
	w.tracker.Reset()
}

// Summary returns nil until every node and pod has been seen.
func (w *Watcher) Summary(models []clusterv1alpha1.ResourceModel) *Summary {
	if !w.nodes.HasSynced() || !w.pods.HasSynced() {
		return nil
	}
	return summarize(list[*node](w.nodes.store), list[*pod](w.pods.store), models)
}

func list[T any](store cache.Store) []T {
	items := store.List()
	typed := make([]T, len(items))
	for i, item := range items {
		typed[i] = item.(T)
	}
	return typed
}
