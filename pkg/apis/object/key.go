// Package object identifies a propagated object, and names the records that the hub keeps about it.
package object

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Key identifies an object on the hub and its copies on members, whatever API version they are read in.
type Key struct {
	Group, Kind, Namespace, Name string
}

// KeyOf returns the key of obj.
func KeyOf(obj *unstructured.Unstructured) Key {
	gvk := obj.GroupVersionKind()
	return Key{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// KeyOfReference returns the key of the object that ref names.
func KeyOfReference(ref workv1alpha2.ObjectReference) Key {
	gvk := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	return Key{Group: gvk.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// GroupKind returns the object's kind.
func (k Key) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: k.Kind}
}

// IsNamespace reports whether the object is a Namespace.
func (k Key) IsNamespace() bool {
	return k.Group == "" && k.Kind == "Namespace"
}

// String gives the form used in messages: "Deployment.apps default/web".
func (k Key) String() string {
	if k.Namespace == "" {
		return k.GroupKind().String() + " " + k.Name
	}
	return k.GroupKind().String() + " " + k.Namespace + "/" + k.Name
}
