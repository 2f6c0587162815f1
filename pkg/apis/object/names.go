package object

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
)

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
