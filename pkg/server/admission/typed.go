package admission

import (
	"context"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

var (
	specPath     = field.NewPath("spec")
	metadataPath = field.NewPath("metadata")
)

// specOf decodes an object's spec. It returns nil for no object.
func specOf[Spec any](obj *unstructured.Unstructured) (*Spec, error) {
	if obj == nil {
		return nil, nil
	}
	spec := new(Spec)
	fields, _ := obj.Object["spec"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec); err != nil {
		return nil, err
	}
	return spec, nil
}

// sameSpec reports whether an update leaves the spec alone. Such an update is never rejected for its spec, so that
// an object stored under older rules can still be relabelled and deleted.
func sameSpec(obj, old *unstructured.Unstructured) bool {
	return old != nil && reflect.DeepEqual(obj.Object["spec"], old.Object["spec"])
}

// onSpec returns a validator that decodes the spec for check, unless an update leaves it alone.
func onSpec[Spec any](check func(context.Context, *unstructured.Unstructured, *Spec) ([]string, field.ErrorList)) validator {
	return func(ctx context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
		if sameSpec(obj, old) {
			return nil, nil
		}
		spec, err := specOf[Spec](obj)
		if err != nil {
			return nil, undecodable(err)
		}
		return check(ctx, obj, spec)
	}
}

// editSpec runs a typed edit, and writes back only what that changed. A full round trip would drop a user's
// `false` and add empty structs, which GitOps tools report as drift.
func editSpec[Spec any](obj *unstructured.Unstructured, edit func(*Spec)) {
	fields, present := obj.Object["spec"].(map[string]any)
	spec, err := specOf[Spec](obj)
	if !present || err != nil {
		return
	}
	before, beforeErr := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	edit(spec)
	after, afterErr := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if beforeErr == nil && afterErr == nil {
		replay(fields, before, after)
	}
}

// replay makes in target the changes that lead from before to after, and returns it.
func replay(target, before, after any) any {
	switch after := after.(type) {
	case map[string]any:
		fields, isMap := target.(map[string]any)
		earlier, wasMap := before.(map[string]any)
		if !isMap || !wasMap {
			break
		}
		for key := range earlier {
			if _, kept := after[key]; !kept {
				delete(fields, key)
			}
		}
		for key, value := range after {
			if !reflect.DeepEqual(earlier[key], value) {
				fields[key] = replay(fields[key], earlier[key], value)
			}
		}
		return fields
	case []any:
		items, _ := target.([]any)
		earlier, _ := before.([]any)
		if len(items) != len(after) || len(earlier) != len(after) {
			break
		}
		for i := range after {
			items[i] = replay(items[i], earlier[i], after[i])
		}
		return items
	}
	return after
}

// keepFinalizer adds a finalizer, also back to a replacement that lacks it, unless the object is being deleted.
func keepFinalizer(obj, old *unstructured.Unstructured, finalizer string) {
	if old == nil || old.GetDeletionTimestamp() == nil {
		controllerutil.AddFinalizer(obj, finalizer)
	}
}

func undecodable(err error) field.ErrorList {
	return field.ErrorList{field.Invalid(specPath, field.OmitValueType{}, err.Error())}
}

// invalid turns the messages of one of apimachinery's checks into errors.
func invalid(path *field.Path, value string, messages []string) field.ErrorList {
	var problems field.ErrorList
	for _, message := range messages {
		problems = append(problems, field.Invalid(path, value, message))
	}
	return problems
}

func oneOf[T ~string](path *field.Path, value T, supported []T) field.ErrorList {
	if slices.Contains(supported, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, supported)}
}
