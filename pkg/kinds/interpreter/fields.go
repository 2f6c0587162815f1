package interpreter

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Fields is the content of an unstructured object, or a part of it. A field of the wrong type reads as absent. A path
// is a list of keys, in which a decimal number selects an item of a list when reading.
//
// Only Set and Remove change it in place. The other edits copy the maps on their path, and share the rest.
type Fields map[string]any

// AsFields returns a value as Fields, or nil if it is no object.
func AsFields(value any) Fields {
	object, _ := value.(map[string]any)
	return object
}

// Get returns the value at path, or nil.
func (f Fields) Get(path ...string) any {
	var value any = map[string]any(f)
	for _, key := range path {
		if items, isList := value.([]any); !isList {
			value = AsFields(value)[key]
		} else if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			return nil
		}
	}
	return value
}

// Has reports whether there is a value other than null at path.
func (f Fields) Has(path ...string) bool { return f.Get(path...) != nil }

// Child returns the object at path, which shares its content with f.
func (f Fields) Child(path ...string) Fields { return AsFields(f.Get(path...)) }

// List returns the list at path.
func (f Fields) List(path ...string) []any {
	value, _ := f.Get(path...).([]any)
	return value
}

// Text returns the string at path.
func (f Fields) Text(path ...string) string {
	value, _ := f.Get(path...).(string)
	return value
}

// Flag returns the boolean at path.
func (f Fields) Flag(path ...string) bool { return f.Get(path...) == true }

// Count returns the number at path, or fallback if there is none.
func (f Fields) Count(fallback int32, path ...string) int32 {
	if value, ok := f.Get(path...).(int64); ok {
		return int32(value)
	}
	return fallback
}

// TrueCondition returns the object's first status condition of any of these types that is True, or nil.
func (f Fields) TrueCondition(types ...string) Fields {
	for _, item := range f.List("status", "conditions") {
		if c := AsFields(item); isTrue(c) && slices.Contains(types, c.Text("type")) {
			return c
		}
	}
	return nil
}

func (f Fields) generation() int64 {
	value, _ := f.Get("metadata", "generation").(int64)
	return value
}

// Decode fills the struct into from the map at path. Fields that into lacks cost nothing.
func (f Fields) Decode(into any, path ...string) error {
	part := f.Child(path...)
	if part == nil {
		return nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(part, into); err != nil {
		if len(path) == 0 {
			return err
		}
		return fmt.Errorf("reading %s: %w", strings.Join(path, "."), err)
	}
	return nil
}

// With sets the value at path.
func (f Fields) With(value any, path ...string) Fields {
	if len(path) > 1 {
		value = map[string]any(f.Child(path[0]).With(value, path[1:]...))
	}
	edited := make(Fields, len(f)+1)
	maps.Copy(edited, f)
	edited[path[0]] = value
	return edited
}

// Without removes the value at path, and the maps that this leaves empty.
func (f Fields) Without(path ...string) Fields {
	if _, found, _ := unstructured.NestedFieldNoCopy(f, path...); !found {
		return f
	}
	if len(path) > 1 {
		if rest := f.Child(path[0]).Without(path[1:]...); len(rest) > 0 {
			return f.With(map[string]any(rest), path[0])
		}
	}
	edited := maps.Clone(f)
	delete(edited, path[0])
	return edited
}

// WithList sets the list at path, or removes it if it is empty.
func (f Fields) WithList(items []any, path ...string) Fields {
	if len(items) == 0 {
		return f.Without(path...)
	}
	return f.With(items, path...)
}

// WithFrom sets the value at path to that of other, if other has one.
func (f Fields) WithFrom(other Fields, path ...string) Fields {
	if value := other.Get(path...); value != nil {
		return f.With(value, path...)
	}
	return f
}

// FilledFrom adds, at any depth of maps, the keys that only other has.
func (f Fields) FilledFrom(other Fields) Fields {
	filled := make(Fields, len(other))
	maps.Copy(filled, other)
	for key, value := range f {
		if own, ok := value.(map[string]any); ok {
			value = map[string]any(Fields(own).FilledFrom(other.Child(key)))
		}
		filled[key] = value
	}
	return filled
}

// Set sets the value at path in place. It makes the maps on the way, also in the place of a null.
func (f Fields) Set(value any, path ...string) {
	parent, key := path[:len(path)-1], path[len(path)-1]
	if child := f.Child(parent...); child != nil {
		child[key] = value
	} else {
		f.Set(map[string]any{key: value}, parent...)
	}
}

// Remove is Without in place.
func (f Fields) Remove(path ...string) {
	if len(path) > 1 {
		child := f.Child(path[0])
		if child.Remove(path[1:]...); len(child) > 0 {
			return
		}
	}
	delete(f, path[0])
}

func (f Fields) object() *unstructured.Unstructured { return &unstructured.Unstructured{Object: f} }

// named returns the item of a list that has this name, or nil.
func named(items []any, name string) Fields {
	for _, item := range items {
		if AsFields(item).Text("name") == name {
			return AsFields(item)
		}
	}
	return nil
}
