package hub

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// large holds the kinds whose status grows with the fleet. Through the API, their lists would be a third of a start.
var large = map[reflect.Type]schema.GroupResource{
	reflect.TypeFor[*clusterv1alpha1.Cluster]():             {Group: clusterv1alpha1.GroupVersion.Group, Resource: "clusters"},
	reflect.TypeFor[*workv1alpha2.ResourceBinding]():        {Group: workv1alpha2.GroupVersion.Group, Resource: "resourcebindings"},
	reflect.TypeFor[*workv1alpha2.ClusterResourceBinding](): {Group: workv1alpha2.GroupVersion.Group, Resource: "clusterresourcebindings"},
}

func largeResources() []schema.GroupResource { return slices.Collect(maps.Values(large)) }

// newInformer returns a stock informer. That of a large kind only watches through the API.
func (r *replica) newInformer(api toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if resource, isLarge := large[reflect.TypeOf(example)]; isLarge {
		remote := toolscache.ToListerWatcherWithContext(api)
		api = listsFirst{&toolscache.ListWatch{
			WatchFuncWithContext: remote.WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				// This has the server open its store.
				if _, err := remote.ListWithContext(ctx, metav1.ListOptions{Limit: 1}); err != nil {
					return nil, err
				}
				stored, err := r.large.List(ctx, resource)
				if err != nil {
					return nil, err
				}
				return typedList(stored, example)
			},
		}}
	}
	return toolscache.NewSharedIndexInformer(api, example, resync, indexers)
}

// listsFirst keeps a reflector from asking a watch for what exists.
type listsFirst struct{ *toolscache.ListWatch }

func (listsFirst) IsWatchListSemanticsUnSupported() bool { return true }

// typedList gives each object the form that a client's decoder would.
func typedList(stored *unstructured.UnstructuredList, example runtime.Object) (runtime.Object, error) {
	list := &internalversion.List{ListMeta: metav1.ListMeta{ResourceVersion: stored.GetResourceVersion()}}
	for _, item := range stored.Items {
		obj := reflect.New(reflect.TypeOf(example).Elem()).Interface().(runtime.Object)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, obj); err != nil {
			return nil, fmt.Errorf("%s %s: %w", item.GetKind(), toolscache.MetaObjectToName(&item), err)
		}
		obj.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		list.Items = append(list.Items, obj)
	}
	return list, nil
}
