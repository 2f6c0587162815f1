package apiserver

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
)

// asWritten serves the custom resources whose conversion webhook is inert. The server stores each as it was written, and
// this plugin checks it against the schema of that version and notes which it was. Members convert it.
type asWritten struct {
	*admission.Handler
	// definitions holds those CRDs as they are stored, by name.
	definitions sync.Map
}

// transform is for the informer by which the server serves custom resources. It may be given its own result.
func (w *asWritten) transform(item any) (any, error) {
	switch crd, ok := item.(*apiextensionsv1.CustomResourceDefinition); {
	case !ok, inert.IsAsWritten(crd):
	case inert.Unconverted(crd):
		w.definitions.Store(crd.Name, crd)
		return inert.AsWritten(crd), nil
	default:
		w.definitions.Delete(crd.Name)
	}
	return item, nil
}

// Admit implements admission.MutationInterface.
func (w *asWritten) Admit(ctx context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	const key = flotillav1alpha1.WrittenInAnnotation
	obj, custom := a.GetObject().(*unstructured.Unstructured)
	if !custom || a.GetSubresource() != "" {
		return nil
	}
	old, _ := a.GetOldObject().(*unstructured.Unstructured)
	stored, unconverted := w.definitions.Load(a.GetResource().GroupResource().String())
	if !unconverted {
		if writtenIn(obj) != "" && (old == nil || writtenIn(obj) != writtenIn(old) || !sameContent(obj, old)) {
			unstructured.RemoveNestedField(obj.Object, "metadata", "annotations", key)
		}
		return nil
	}

	crd, before, now := stored.(*apiextensionsv1.CustomResourceDefinition), "", obj.GetAPIVersion()
	if old != nil {
		// It fails only for a CRD that is converted.
		before, _ = inert.WrittenIn(crd, old)
		if sameContent(obj, old) && serves(crd, before) {
			now = before
		}
	}
	if now != before || !sameContent(obj, old) {
		if err := check(ctx, crd, obj, before); err != nil {
			return err
		}
	}
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: now}))
	return nil
}

func writtenIn(obj *unstructured.Unstructured) string {
	version, _, _ := unstructured.NestedString(obj.Object, "metadata", "annotations", flotillav1alpha1.WrittenInAnnotation)
	return version
}

func serves(crd *apiextensionsv1.CustomResourceDefinition, apiVersion string) bool {
	return apihelpers.HasServedCRDVersion(crd, apiVersion[min(len(apiVersion), len(crd.Spec.Group)+1):])
}

func sameContent(a, b *unstructured.Unstructured) bool {
	return reflect.DeepEqual(authored(a), authored(b))
}

// authored returns a shallow copy without what the hub and members write too.
func authored(obj *unstructured.Unstructured) map[string]any {
	content := maps.Clone(obj.Object)
	delete(content, "metadata")
	delete(content, "status")
	return content
}

// check prunes and validates an object as its CRD would, but stores no default and leaves rules in CEL to members.
// before is the apiVersion in which it was last written, if it exists.
func check(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, obj *unstructured.Unstructured, before string) error {
	kind := obj.GroupVersionKind()
	declared, err := apihelpers.GetSchemaForVersion(crd, kind.Version)
	if err != nil || declared == nil {
		return err
	}
	var internal apiextensions.CustomResourceValidation
	if err := apiextensionsv1.Convert_v1_CustomResourceValidation_To_apiextensions_CustomResourceValidation(declared, &internal, nil); err != nil {
		return err
	}
	structure, err := schema.NewStructural(internal.OpenAPIV3Schema)
	if err != nil {
		return err
	}
	validator, _, err := validation.NewSchemaValidator(internal.OpenAPIV3Schema)
	if err != nil {
		return err
	}

	if subresources, _ := apihelpers.GetSubresourcesForVersion(crd, kind.Version); subresources != nil && subresources.Status != nil {
		// The server is about to put the stored one in its place, which may be of another version.
		delete(obj.Object, "status")
	}
	var problems field.ErrorList
	for _, path := range pruning.PruneWithOptions(obj.Object, structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		if before == "" || before == obj.GetAPIVersion() {
			warning.AddWarning(ctx, "", fmt.Sprintf("unknown field %q", path))
			continue
		}
		problems = append(problems, field.Forbidden(field.NewPath(path), fmt.Sprintf(
			"%s has no such field, and the hub cannot convert this object: edit it in %s, or write all of it anew", obj.GetAPIVersion(), before)))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(obj.Object, structure)
	defaulted := runtime.DeepCopyJSON(obj.Object)
	defaulting.Default(defaulted, structure)
	if problems = append(problems, validation.ValidateCustomResource(nil, defaulted, validator)...); len(problems) > 0 {
		return apierrors.NewInvalid(kind.GroupKind(), obj.GetName(), problems)
	}
	return nil
}
