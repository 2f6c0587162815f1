package training

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// decode converts an object to its Go type. The error names the field at fault.
func decode[T any](object *unstructured.Unstructured) (*T, error) {
	typed := new(T)
	if err := interpreter.Decode(object.Object, typed); err != nil {
		return nil, locateError(nil, object.Object, err, func(content any) error { return interpreter.Decode(content, new(T)) })
	}
	return typed, nil
}

// locateError narrows an error down to the innermost part of a value that fails by itself, since the decoder names
// neither map keys nor indexes, and no field at all for a bad quantity. try decodes an object that holds nothing
// but its argument, at the path. Templates have no schema, so the API server stores such values.
func locateError(path *field.Path, value any, err error, try func(any) error) error {
	switch value := value.(type) {
	case map[string]any:
		if try(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			inner := func(part any) error { return try(map[string]any{key: part}) }
			if err := inner(value[key]); err != nil {
				return locateError(path.Child(key), value[key], err, inner)
			}
		}
	case []any:
		if try([]any{}) != nil {
			break
		}
		inner := func(part any) error { return try([]any{part}) }
		for i, item := range value {
			if err := inner(item); err != nil {
				return locateError(path.Index(i), item, err, inner)
			}
		}
	}
	return fmt.Errorf("%s: %w", path, err)
}
