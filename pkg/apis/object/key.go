package object

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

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

// Compare orders keys by namespace, kind and name.
func Compare(a, b Key) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Kind, b.Kind),
		strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
}

// KeysBy groups keys. It keeps no empty group.
type KeysBy[G comparable] map[G]sets.Set[Key]

// Add puts a key into a group.
func (k KeysBy[G]) Add(group G, key Key) {
	if k[group] == nil {
		k[group] = sets.New[Key]()
	}
	k[group].Insert(key)
}

// Remove takes a key out of a group.
func (k KeysBy[G]) Remove(group G, key Key) {
	if k[group].Delete(key).Len() == 0 {
		delete(k, group)
	}
}

// WellFormed reports whether an API server could serve a group and version. They become part of a URL.
func WellFormed(version schema.GroupVersion) bool {
	return len(validation.IsDNS1035Label(version.Version)) == 0 &&
		(version.Group == "" || len(validation.IsDNS1123Subdomain(version.Group)) == 0)
}
