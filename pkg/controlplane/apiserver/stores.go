package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
)

// storeRequest is what may differ in how a resource's store is opened.
type storeRequest struct {
	resource schema.GroupResource
	prefix   string
	config   storagebackend.ConfigForResource
}

type storeOpener func(storeRequest) (storage.Interface, factory.DestroyFunc, error)

// storeMiddleware has every store opened through a function.
type storeMiddleware struct {
	generic.RESTOptionsGetter
	middleware func(next storeOpener) storeOpener
}

func (a storeMiddleware) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := a.RESTOptionsGetter.GetRESTOptions(resource, example)
	open := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attributes storage.AttrFunc, triggers storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		return a.middleware(func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
			return open(&r.config, r.prefix, key, newObject, newList, attributes, triggers, indexers)
		})(storeRequest{resource, prefix, *config})
	}
	return options, err
}
