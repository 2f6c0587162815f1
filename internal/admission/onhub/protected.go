package onhub

import (
	"context"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/internal/inert"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Protected returns the plugin that refuses to delete a CRD which has a protected object. The API server would delete
// that with no admission.
func Protected(loopback func() (*rest.Config, error)) admission.Interface {
	return protected{Handler: admission.NewHandler(admission.Delete), loopback: loopback}
}

type protected struct {
	*admission.Handler
	loopback func() (*rest.Config, error)
}

// Validate implements admission.ValidationInterface.
func (p protected) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	if a.GetKind().GroupKind() != inert.Definition || a.GetOldObject() == nil {
		return nil
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := o.GetObjectConvertor().Convert(a.GetOldObject(), &crd, nil); err != nil {
		return err
	}
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	for _, version := range crd.Spec.Versions {
		// The storage version is the likeliest to need no conversion.
		if version.Served && (resource.Version == "" || version.Storage) {
			resource.Version = version.Name
		}
	}
	if resource.Version == "" || !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
		return nil
	}
	found, err := p.list(ctx, resource)
	if err != nil {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("cannot tell whether an object of %s is protected: %v", crd.Name, err))
	}
	if len(found.Items) > 0 {
		return admission.NewForbidden(a, fmt.Errorf("its objects would go with it, and some have the label %s", policyv1alpha1.DeletionProtectedLabel))
	}
	return nil
}

// list goes by the resource, since a client's mapper may not know a new kind yet.
func (p protected) list(ctx context.Context, resource schema.GroupVersionResource) (*metav1.PartialObjectMetadataList, error) {
	config, err := p.loopback()
	if err != nil {
		return nil, err
	}
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Resource(resource).List(ctx, metav1.ListOptions{LabelSelector: policyv1alpha1.DeletionProtectedLabel + "=" + policyv1alpha1.ProtectedAlways, Limit: 1})
}
