package queueapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

var (
	goTypes      = sync.OnceValue(func() map[schema.GroupVersionKind]reflect.Type { return external.NewScheme().AllKnownTypes() })
	quantityType = reflect.TypeFor[resource.Quantity]()
	// structFields remembers the results of fieldsOf.
	structFields sync.Map
)

// checkQuantities rejects quantities that are negative or too large, wherever the object's Go type has one, and reports
// whether it is safe to decode. It has to come first: even parsing one can cost in proportion to its exponent.
func checkQuantities(r *validator, content map[string]any) (safe bool) {
	safe = true
	walk(nil, content, goTypes()[r.sent.GroupVersionKind()], func(path *field.Path, value any, t reflect.Type) bool {
		if t != quantityType {
			return true
		}
		text := fmt.Sprint(value)
		switch amount, err := interpreter.ParseQuantity(text); {
		case err != nil:
			safe = false
			r.forbid(field.Invalid(path, field.OmitValueType{}, err.Error()))
		case amount.Sign() < 0:
			r.forbid(field.Invalid(path, text, "must not be negative"))
		// A status holds sums, which may be larger.
		case amount.CmpInt64(math.MaxInt64) > 0 && path.Root().String() != statusPath.String():
			r.forbid(field.Invalid(path, text, "must be less than 2^63"))
		}
		return false
	})
	// The walk takes maps in any order.
	slices.SortStableFunc(r.found, func(a, b problem) int { return strings.Compare(a.cause.Field, b.cause.Field) })
	return safe
}

// undecodable looks for the innermost value that fails to decode, since the decoder's error has no full path.
func undecodable(content map[string]any, t reflect.Type, err error) *field.Error {
	at := specPath
	walk(nil, content, t, func(path *field.Path, value any, t reflect.Type) bool {
		if path == nil {
			return true
		}
		raw, _ := json.Marshal(value) // It came from JSON.
		failure := kjson.Unmarshal(raw, reflect.New(t).Interface())
		// Of several, the last by name: that is a stable choice, and a child comes after its parent.
		if failure != nil && (at == specPath || path.String() > at.String()) {
			at, err = path, failure
		}
		return failure != nil
	})
	return field.Invalid(at, field.OmitValueType{}, fmt.Sprintf("%.200s", err))
}

// walk visits a JSON value with the Go type that it is for, and then its parts if visit returns true.
func walk(path *field.Path, value any, t reflect.Type, visit func(*field.Path, any, reflect.Type) bool) {
	if t == nil || value == nil {
		return
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if !visit(path, value, t) {
		return
	}
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && t.Kind() == reflect.Slice; i++ {
			walk(path.Index(i), value[i], t.Elem(), visit)
		}
	case map[string]any:
		for key, part := range value {
			switch t.Kind() {
			case reflect.Map:
				walk(path.Key(key), part, t.Elem(), visit)
			case reflect.Struct:
				walk(path.Child(key), part, fieldsOf(t)[key], visit)
			}
		}
	}
}

// fieldsOf returns the types of a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	if known, found := structFields.Load(t); found {
		return known.(map[string]reflect.Type)
	}
	types := map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			types[name] = f.Type
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			maps.Copy(types, fieldsOf(f.Type))
		}
	}
	structFields.Store(t, types)
	return types
}
