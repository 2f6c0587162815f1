package protoclient

import (
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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

// decoder turns protobuf into the unstructured objects that the same response in JSON would have given.
type decoder struct {
	runtime.Serializer
	keepManagers func([]metav1.ManagedFieldsEntry) bool
}

func (d decoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	typed, kind, err := d.Serializer.Decode(data, defaults, nil)
	if _, status := typed.(*metav1.Status); status || err != nil {
		return typed, kind, err
	}
	switch into := into.(type) {
	case *unstructured.UnstructuredList:
		return into, kind, d.fillList(into, typed, *kind)
	case *unstructured.Unstructured:
		return into, kind, d.fill(into, typed, *kind)
	}
	obj := &unstructured.Unstructured{}
	return obj, kind, d.fill(obj, typed, *kind)
}

func (d decoder) fill(obj *unstructured.Unstructured, typed runtime.Object, kind schema.GroupVersionKind) (err error) {
	// Managed fields are JSON inside the protobuf, and cost more to convert than the rest of the object.
	if metadata, ok := typed.(metav1.Object); ok && (d.keepManagers == nil || !d.keepManagers(metadata.GetManagedFields())) {
		metadata.SetManagedFields(nil)
	}
	typed.GetObjectKind().SetGroupVersionKind(kind)
	obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return err
}

func (d decoder) fillList(list *unstructured.UnstructuredList, typed runtime.Object, kind schema.GroupVersionKind) error {
	metadata, err := meta.ListAccessor(typed)
	if err != nil {
		return err
	}
	list.SetGroupVersionKind(kind)
	list.SetResourceVersion(metadata.GetResourceVersion())
	list.SetContinue(metadata.GetContinue())
	list.SetRemainingItemCount(metadata.GetRemainingItemCount())
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	return meta.EachListItem(typed, func(item runtime.Object) error {
		list.Items = append(list.Items, unstructured.Unstructured{})
		return d.fill(&list.Items[len(list.Items)-1], item, kind)
	})
}
