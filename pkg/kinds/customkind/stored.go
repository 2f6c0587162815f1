package customkind

import (
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// storedByCRD prunes and defaults a status as the API server does, so that the hub sees when it has nothing to write.
func storedByCRD(version apiextensionsv1.CustomResourceDefinitionVersion) interpreter.Stored {
	if version.Subresources == nil || version.Subresources.Status == nil {
		// Here a status is part of the spec: a write would raise the generation, and so rewrite every copy.
		return func(map[string]any) (map[string]any, error) { return nil, nil }
	}
	structural, err := statusSchema(version)
	return func(status map[string]any) (map[string]any, error) {
		if err != nil {
			return nil, fmt.Errorf("reading the CRD's schema: %w", err)
		}
		status = writable(status)
		if structural != nil {
			pruning.Prune(status, structural, false)
			defaulting.PruneNonNullableNullsWithoutDefaults(status, structural)
			defaulting.Default(status, structural)
		}
		return status, nil
	}
}

// statusSchema returns nil if the CRD does not describe the status.
func statusSchema(version apiextensionsv1.CustomResourceDefinitionVersion) (*structuralschema.Structural, error) {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil, nil
	}
	root := version.Schema.OpenAPIV3Schema
	status, described := root.Properties["status"]
	if !described && ptr.Deref(root.XPreserveUnknownFields, false) {
		return nil, nil
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&status, &internal, nil); err != nil {
		return nil, err
	}
	return structuralschema.NewStructural(&internal)
}

// storedByType passes a status through the kind's Go type, if the hub has that.
func storedByType(kind schema.GroupVersionKind) interpreter.Stored {
	return func(status map[string]any) (map[string]any, error) {
		typed, err := clientgoscheme.Scheme.New(kind)
		if runtime.IsNotRegisteredError(err) {
			return writable(status), nil
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"status": status}, typed); err != nil {
			return nil, fmt.Errorf("the status does not suit a %s: %w", kind.Kind, err)
		}
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		stored, _ := object["status"].(map[string]any)
		return stored, err
	}
}

// writable returns a copy of status that is not nil.
func writable(status map[string]any) map[string]any {
	if status == nil {
		return map[string]any{}
	}
	return runtime.DeepCopyJSON(status)
}
