package protoclient

import (
	"net/http"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
)

// builtIn are the resources whose Go types are compiled in. Only these can be decoded from protobuf.
var builtIn = sync.OnceValue(func() sets.Set[schema.GroupVersionResource] {
	resources := sets.New[schema.GroupVersionResource]()
	for kind := range scheme.Scheme.AllKnownTypes() {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		resources.Insert(resource)
	}
	return resources
})

type client struct{ json, protobuf dynamic.Interface }

// New returns a dynamic client that sends JSON, and accepts protobuf responses for built-in kinds. Those lack any field
// that only a later Kubernetes has, and their managed fields unless keepManagers returns true.
func New(config *rest.Config, connection *http.Client, keepManagers func([]metav1.ManagedFieldsEntry) bool) (dynamic.Interface, error) {
	plain, err := dynamic.NewForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	config = dynamic.ConfigFor(config)
	config.GroupVersion, config.AcceptContentTypes = nil, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	config.NegotiatedSerializer = withProtobuf{config.NegotiatedSerializer, keepManagers}
	binary, err := rest.UnversionedRESTClientForConfigAndClient(config, connection)
	if err != nil {
		return nil, err
	}
	return client{json: plain, protobuf: dynamic.New(binary)}, nil
}

func (c client) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	if builtIn().Has(resource) {
		return c.protobuf.Resource(resource)
	}
	return c.json.Resource(resource)
}

type withProtobuf struct {
	runtime.NegotiatedSerializer
	keepManagers func([]metav1.ManagedFieldsEntry) bool
}

func (s withProtobuf) SupportedMediaTypes() []runtime.SerializerInfo {
	return append(slices.Clip(s.NegotiatedSerializer.SupportedMediaTypes()), runtime.SerializerInfo{
		MediaType: runtime.ContentTypeProtobuf, MediaTypeType: "application", MediaTypeSubType: "vnd.kubernetes.protobuf",
		Serializer: decoder{protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), s.keepManagers},
		StreamSerializer: &runtime.StreamSerializerInfo{
			Serializer: protobuf.NewRawSerializer(scheme.Scheme, scheme.Scheme), Framer: protobuf.LengthDelimitedFramer,
		},
	})
}
