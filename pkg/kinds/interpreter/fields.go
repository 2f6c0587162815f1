package interpreter

import (
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// fields is an object, or part of one, that is never changed in place. An edit copies the maps on its path.
type fields map[string]any

// get returns the value at path, or nil.
func (f fields) get(path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, path...)
	return value
}

func (f fields) has(path ...string) bool { return f.get(path...) != nil }

func (f fields) child(path ...string) fields {
	value, _ := f.get(path...).(map[string]any)
	return value
}

func (f fields) list(path ...string) []any {
	value, _ := f.get(path...).([]any)
	return value
}

func (f fields) text(path ...string) string {
	value, _ := f.get(path...).(string)
	return value
}

func (f fields) flag(path ...string) bool {
	value, _ := f.get(path...).(bool)
	return value
}

// count returns the number at path, or fallback if there is none.
func (f fields) count(fallback int32, path ...string) int32 {
	if value, ok := f.get(path...).(int64); ok {
		return int32(value)
	}
	return fallback
}

func (f fields) generation() int64 {
	value, _ := f.get("metadata", "generation").(int64)
	return value
}

// decode fills the struct into from the map at path. Fields that into lacks cost nothing.
func (f fields) decode(into any, path ...string) error {
	part := f.child(path...)
	if part == nil {
		return nil
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(part, into); err != nil {
		return fmt.Errorf("reading %s: %w", strings.Join(path, "."), err)
	}
	return nil
}

// with sets the value at path.
func (f fields) with(value any, path ...string) fields {
	if len(path) > 1 {
		value = map[string]any(f.child(path[0]).with(value, path[1:]...))
	}
	edited := make(fields, len(f)+1)
	maps.Copy(edited, f)
	edited[path[0]] = value
	return edited
}

// without removes the value at path, and the maps that this leaves empty.
func (f fields) without(path ...string) fields {
	if _, found, _ := unstructured.NestedFieldNoCopy(f, path...); !found {
		return f
	}
	if len(path) > 1 {
		if rest := f.child(path[0]).without(path[1:]...); len(rest) > 0 {
			return f.with(map[string]any(rest), path[0])
		}
	}
	edited := maps.Clone(f)
	delete(edited, path[0])
	return edited
}

// withList sets the list at path, or removes it if it is empty.
func (f fields) withList(items []any, path ...string) fields {
	if len(items) == 0 {
		return f.without(path...)
	}
	return f.with(items, path...)
}

// taking sets the value at path to that of other, if other has one.
func (f fields) taking(other fields, path ...string) fields {
	if value := other.get(path...); value != nil {
		return f.with(value, path...)
	}
	return f
}

// filledFrom adds, at any depth of maps, the keys that only other has.
func (f fields) filledFrom(other fields) fields {
	filled := make(fields, len(other))
	maps.Copy(filled, other)
	for key, value := range f {
		if own, ok := value.(map[string]any); ok {
			value = map[string]any(fields(own).filledFrom(other.child(key)))
		}
		filled[key] = value
	}
	return filled
}

func (f fields) object() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: f}
}

// entry reads an item of a list of objects.
func entry(item any) fields {
	value, _ := item.(map[string]any)
	return value
}

// named returns the item of a list that has this name, or nil.
func named(items []any, name string) fields {
	for _, item := range items {
		if entry(item).text("name") == name {
			return entry(item)
		}
	}
	return nil
}
