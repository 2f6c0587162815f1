package apiserver

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"

	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
)

// shareValues has the watch cache hold once what custom objects have in common. It keeps them as maps, at ten times their
// size, and every version of the last 75 s too; and a fleet's Clusters and bindings mostly repeat each other.
//
// It needs the watch cache, whose readers never change an object.
func shareValues(pool *intern.Pool, large *Large) func(storeOpener) storeOpener {
	return func(next storeOpener) storeOpener {
		return func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
			r.config.Codec = sharingCodec{r.config.Codec, pool}
			if large.has(r.resource) {
				r.config.Codec = bulkCodec{r.config.Codec, pool}
			}
			return next(r)
		}
	}
}

type sharingCodec struct {
	runtime.Codec
	pool *intern.Pool
}

func (c sharingCodec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	obj, kind, err := c.Codec.Decode(data, defaults, into)
	if watched, ok := obj.(*unstructured.Unstructured); ok && isWatched(into) && err == nil {
		for key, field := range watched.Object {
			metadata, isMap := field.(map[string]any)
			if key != "metadata" || !isMap {
				watched.Object[key] = c.pool.Share(field)
				continue
			}
			// The watch goes on to set the resource version, so this map stays the object's own.
			for key, field := range metadata {
				metadata[key] = c.pool.Share(field)
			}
		}
	}
	return obj, kind, err
}

// isWatched tells the watch of etcd, which alone decodes into nothing, from a request, whose object is its own to change.
func isWatched(into runtime.Object) bool { return into == nil }
