package dependency

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Limits of one parent. Each kind costs the hub a watch, and the list has to fit in an annotation.
const (
	maxNeeds = 500
	maxKinds = 32
	maxBytes = 128 << 10
)

// Need is one object, or a selection of objects, in the parent's namespace.
type Need struct {
	Kind schema.GroupVersionKind
	// Name is empty if Selector is set.
	Name     string
	Selector labels.Selector
	// clusters is set if only the copies on these have the need, because overrides have changed them.
	clusters sets.Set[string]
}

// Key returns the key of a named need.
func (n Need) Key(namespace string) object.Key {
	return object.Key{Group: n.Kind.Group, Kind: n.Kind.Kind, Namespace: namespace, Name: n.Name}
}

// Declaration is what a parent may depend on.
type Declaration struct {
	// Annotation is the list as its binding stores it. It is sorted, so equal lists give equal text.
	Annotation string
	Needs      []Need
	// Ignored lists the requested dependencies that the parent may not have.
	Ignored []string
}

// Declare validates the dependencies of a namespaced object. They must be in its own namespace and not of a reserved kind.
func Declare(parent object.Key, asked []interpreter.Dependency) (Declaration, error) {
	if len(asked) > maxNeeds {
		return Declaration{}, fmt.Errorf("the object has %d dependencies, and may have at most %d", len(asked), maxNeeds)
	}
	var declared Declaration
	byText, kinds := map[string]Need{}, sets.New[schema.GroupVersionKind]()
	for i, dependency := range asked {
		need, err := needOf(dependency)
		if err != nil {
			return Declaration{}, fmt.Errorf("dependency %d: %w", i+1, err)
		}
		dependency.Namespace = cmp.Or(dependency.Namespace, parent.Namespace)
		key := need.Key(dependency.Namespace)
		if key.Namespace != parent.Namespace || object.Reserved(key, nil) {
			declared.Ignored = append(declared.Ignored, key.String())
			continue
		}
		if key == parent {
			continue
		}
		if need.Name != "" {
			dependency.LabelSelector = nil
		}
		text, err := json.Marshal(dependency)
		if err != nil {
			return Declaration{}, fmt.Errorf("dependency %d: %w", i+1, err)
		}
		byText[string(text)] = need
		kinds.Insert(need.Kind)
	}
	if kinds.Len() > maxKinds {
		return Declaration{}, fmt.Errorf("the object depends on %d kinds, and may on at most %d", kinds.Len(), maxKinds)
	}
	texts := slices.Sorted(maps.Keys(byText))
	for _, text := range texts {
		declared.Needs = append(declared.Needs, byText[text])
	}
	if declared.Annotation = "[" + strings.Join(texts, ",") + "]"; len(declared.Annotation) > maxBytes {
		return Declaration{}, fmt.Errorf("the list of dependencies takes %d bytes, and may take at most %d", len(declared.Annotation), maxBytes)
	}
	return declared, nil
}

// parse reads a binding's annotation. It validates it like a script's result, so that editing a binding gains nothing.
func parse(parent object.Key, annotation string) (Declaration, error) {
	var asked []interpreter.Dependency
	if err := json.Unmarshal([]byte(annotation), &asked); err != nil {
		return Declaration{}, err
	}
	return Declare(parent, asked)
}

func needOf(dependency interpreter.Dependency) (Need, error) {
	version, err := schema.ParseGroupVersion(dependency.APIVersion)
	need := Need{Kind: version.WithKind(dependency.Kind), Name: dependency.Name}
	switch {
	case err != nil || !object.WellFormed(version):
		return need, fmt.Errorf("apiVersion %q is not a version or a group/version", dependency.APIVersion)
	case dependency.Kind == "":
		return need, errors.New("it has no kind")
	case dependency.Name != "":
		return need, nil
	case dependency.LabelSelector == nil:
		return need, errors.New("it has neither a name nor a labelSelector")
	}
	if need.Selector, err = metav1.LabelSelectorAsSelector(dependency.LabelSelector); err != nil {
		return need, fmt.Errorf("labelSelector: %w", err)
	}
	return need, nil
}
