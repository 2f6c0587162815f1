package apiserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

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
