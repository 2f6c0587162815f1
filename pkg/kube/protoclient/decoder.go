package protoclient

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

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
