package object

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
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

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// BindingName returns Karmada's name for the object's binding, or UniqueName where that is not a valid name.
// Two objects can share it.
func (k Key) BindingName() string {
	return k.validOrUnique(flatten(k.Name + "-" + k.Kind))
}

// WorkName returns Karmada's name for the object's Works, or UniqueName where that is not a valid name.
// Two objects can share it.
func (k Key) WorkName() string {
	name := flatten(k.Name)
	identity := name + "-" + strings.ToLower(k.Kind)
	if k.Namespace != "" {
		identity = k.Namespace + "-" + identity
	}
	return k.validOrUnique(name + "-" + ShortHash(identity))
}

// ShortHash returns the hash that Karmada puts in names and label keys.
func ShortHash(text string) string {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text))
	return rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
}

// UniqueName returns a valid, readable name that no other object has.
func (k Key) UniqueName() string {
	const readable = 200
	prefix := notAlphanumeric.ReplaceAllString(strings.ToLower(k.Name+"-"+k.Kind), "-")
	prefix = strings.Trim(prefix, "-")
	sum := sha256.Sum256([]byte(strings.Join([]string{k.Group, k.Kind, k.Namespace, k.Name}, "/")))
	return prefix[:min(len(prefix), readable)] + "-" + hex.EncodeToString(sum[:8])
}

func (k Key) validOrUnique(name string) string {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return k.UniqueName()
	}
	return name
}

func flatten(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, ":", "."))
}

// PolicyName returns Karmada's name for the policy that karmadactl makes for an object of this API version, or
// UniqueName where that is not a valid name.
func (k Key) PolicyName(version string) string {
	return k.validOrUnique(flatten(k.Name) + "-" + ShortHash(k.Namespace+k.GroupKind().WithVersion(version).String()))
}
