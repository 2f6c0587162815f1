package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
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

// limitDepth serves a stored object without the part that is nested too deep for a list or a watch to carry, so that it
// does not take the rest of its kind with it. Admission rejects such an object, but has not always.
func limitDepth(next storeOpener) storeOpener {
	return func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
		r.config.Codec = depthCodec{r.config.Codec, r.resource}
		return next(r)
	}
}

type depthCodec struct {
	runtime.Codec
	resource schema.GroupResource
}

func (c depthCodec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	cut := false
	// A feature gate has Kubernetes store CBOR.
	if len(data) > 0 && data[0] == '{' {
		data, cut = limits.Readable(data)
	}
	obj, kind, err := c.Codec.Decode(data, defaults, into)
	if named, is := obj.(metav1.Object); is && cut && err == nil {
		klog.ErrorS(limits.ErrTooDeep, "A stored object is served without its deepest part; replace or delete it", "resource", c.resource, "object", klog.KObj(named))
	}
	return obj, kind, err
}
