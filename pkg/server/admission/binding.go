package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// dropManagedFields is for what the hub writes for each workload, where they make up a third of the cost of a write.
// The API server tracks no more managers for an object that has none, until somebody applies to it.
func dropManagedFields(obj, old *unstructured.Unstructured) {
	if old == nil {
		obj.SetManagedFields(nil)
	}
}

func admitAny(context.Context, *unstructured.Unstructured, *unstructured.Unstructured) ([]string, field.ErrorList) {
	return nil, nil
}

// admitBinding admits both kinds of binding. It runs for every workload, so it reads the few fields it needs in place.
// The schema has checked the types.
func admitBinding(_ context.Context, obj, old *unstructured.Unstructured) ([]string, field.ErrorList) {
	spec, _ := obj.Object["spec"].(map[string]any)
	var before map[string]any
	if old != nil {
		before, _ = old.Object["spec"].(map[string]any)
	}
	problems := validateResource(spec, before, obj.GetNamespace())
	if old == nil && len(problems) == 0 {
		problems = validateName(spec, obj.GetName())
	}
	return nil, append(problems, validateTargets(spec)...)
}

// validateName keeps an object from having two bindings.
func validateName(spec map[string]any, name string) field.ErrorList {
	key := object.KeyOfReference(workv1alpha2.ObjectReference{
		APIVersion: resourceField(spec, "apiVersion"), Kind: resourceField(spec, "kind"),
		Namespace: resourceField(spec, "namespace"), Name: resourceField(spec, "name"),
	})
	if name == key.BindingName() || name == key.UniqueName() {
		return nil
	}
	return field.ErrorList{field.Invalid(metadataPath.Child("name"), name, "the binding of "+key.String()+" is named "+key.BindingName())}
}

// validateResource keeps a binding from sending, or deleting, the copies of an object that its writer may not change.
func validateResource(spec, old map[string]any, namespace string) field.ErrorList {
	var problems field.ErrorList
	refuse := func(name, why string) {
		problems = append(problems, field.Invalid(specPath.Child("resource", name), resourceField(spec, name), why))
	}
	if resourceField(spec, "namespace") != namespace {
		refuse("namespace", "must be the binding's own namespace, and empty for a ClusterResourceBinding")
	}
	if apiVersion := resourceField(spec, "apiVersion"); old == nil || apiVersion != resourceField(old, "apiVersion") {
		if version, err := schema.ParseGroupVersion(apiVersion); err != nil || !object.WellFormed(version) {
			refuse("apiVersion", "must be a version, or a group and version such as apps/v1")
		}
	}
	if old == nil {
		// No member could be asked about such an object, so its Withdrawal would never be confirmed.
		if name := resourceField(spec, "name"); name == "" || len(content.IsPathSegmentName(name)) > 0 {
			refuse("name", "must be the name of an object")
		}
		if resourceField(spec, "kind") == "" {
			refuse("kind", "must be the name of one kind, such as Deployment")
		}
		return problems
	}
	groupOf := func(spec map[string]any) string {
		return schema.FromAPIVersionAndKind(resourceField(spec, "apiVersion"), "").Group
	}
	if groupOf(spec) != groupOf(old) {
		refuse("apiVersion", "its group cannot be changed")
	}
	for _, name := range []string{"kind", "name", "uid"} {
		if was := resourceField(old, name); was != "" && resourceField(spec, name) != was {
			refuse(name, "cannot be changed")
		}
	}
	return problems
}

func resourceField(spec map[string]any, name string) string {
	resource, _ := spec["resource"].(map[string]any)
	value, _ := resource[name].(string)
	return value
}

func validateTargets(spec map[string]any) field.ErrorList {
	var problems field.ErrorList
	targets, _ := spec["clusters"].([]any)
	seen := make(sets.Set[string], len(targets))
	for i, item := range targets {
		target, _ := item.(map[string]any)
		name, _ := target["name"].(string)
		if seen.Has(name) {
			problems = append(problems, field.Duplicate(specPath.Child("clusters").Index(i).Child("name"), name))
		}
		seen.Insert(name)
		for _, counter := range []string{"replicas", "completions"} {
			if count, _ := target[counter].(int64); count < 0 {
				problems = append(problems, field.Invalid(specPath.Child("clusters").Index(i).Child(counter), count, "must not be negative"))
			}
		}
	}
	return problems
}
