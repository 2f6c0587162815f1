package inert

import (
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

func converter(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookClientConfig {
	if c := crd.Spec.Conversion; c != nil && c.Strategy == apiextensionsv1.WebhookConverter && c.Webhook != nil {
		return c.Webhook.ClientConfig
	}
	return nil
}

// Unconverted reports whether a CRD has a conversion webhook that the hub must not call.
func Unconverted(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return converter(crd) != nil &&
		(Claimed(Definition, crd) || slices.ContainsFunc(Services(crd), func(service types.NamespacedName) bool { return !reaches(crd, service) }))
}

// AsWritten returns the CRD that the API server serves in place of an Unconverted one. If the versions' schemas differ
// it has no schema, because one version's schema would prune or default fields that were written in another.
func AsWritten(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	served := *crd
	served.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter, Webhook: crd.Spec.Conversion.Webhook}
	if !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return !reflect.DeepEqual(v.Schema, crd.Spec.Versions[0].Schema)
	}) {
		return &served
	}
	served.Spec.Versions = slices.Clone(crd.Spec.Versions)
	for i := range served.Spec.Versions {
		served.Spec.Versions[i].Schema = &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		}
	}
	return &served
}

// IsAsWritten reports whether a CRD came from AsWritten. A stored CRD never has a webhook without the Webhook strategy.
func IsAsWritten(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Webhook != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.NoneConverter
}

// WrittenIn returns the only apiVersion in which a custom resource can be read correctly, or "" if all versions work.
func WrittenIn(crd *apiextensionsv1.CustomResourceDefinition, obj metav1.Object) (string, error) {
	stored := ""
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			stored = crd.Spec.Group + "/" + version.Name
		}
	}
	written, unconverted := obj.GetAnnotations()[flotillav1alpha1.WrittenInAnnotation], Unconverted(crd)
	switch {
	case unconverted && written == "":
		// The webhook converted it on its way in.
		return stored, nil
	case unconverted:
		return written, nil
	case written != "" && written != stored:
		return "", fmt.Errorf("the object was written in %s while the hub could not convert it, and is now read as if written in %s; "+
			"apply it again or, if it reads right, remove its annotation %s", written, stored, flotillav1alpha1.WrittenInAnnotation)
	}
	return "", nil
}
