package onhub

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// searchTime bounds the search of a namespace, since an aggregated API may hang.
const searchTime = 10 * time.Second

var oneProtected = metav1.ListOptions{LabelSelector: policyv1alpha1.DeletionProtectedLabel + "=" + policyv1alpha1.ProtectedAlways, Limit: 1}

// Protected returns the plugin that rejects to delete a CRD or a Namespace which has a protected object. The API server
// would delete the first one's with no admission. The second would never end, and its object would lose all that it uses.
func Protected(loopback *rest.Config) admission.Interface {
	return protected{Handler: admission.NewHandler(admission.Delete), loopback: loopback}
}

type protected struct {
	*admission.Handler
	loopback *rest.Config
}

// Validate implements admission.ValidationInterface.
func (p protected) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	old, err := meta.Accessor(a.GetOldObject())
	if err != nil {
		return nil
	}
	switch a.GetKind().GroupKind() {
	case inert.Definition:
		return p.validateDefinition(ctx, a, o)
	case schema.GroupKind{Kind: "Namespace"}:
		if old.GetDeletionTimestamp() == nil && !object.ReservedNamespace(old.GetName()) {
			return p.validateNamespace(ctx, a, old.GetName())
		}
	}
	return nil
}

// validateNamespace passes over kinds that cannot be listed, so that a broken API keeps no namespace. Their objects
// are still protected one by one.
func (p protected) validateNamespace(ctx context.Context, a admission.Attributes, namespace string) error {
	kinds, err := discovery.NewDiscoveryClientForConfig(p.loopback)
	if err != nil {
		return err
	}
	objects, err := metadata.NewForConfig(p.loopback)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	served, _ := kinds.ServerPreferredNamespacedResourcesWithContext(ctx)
	resources, _ := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served))
	for resource := range resources {
		if found, err := objects.Resource(resource).Namespace(namespace).List(ctx, oneProtected); err == nil && len(found.Items) > 0 {
			return admission.NewForbidden(a, fmt.Errorf("what is in it would go with it, and %s/%s has the label %s",
				resource.GroupResource(), found.Items[0].Name, policyv1alpha1.DeletionProtectedLabel))
		}
	}
	return nil
}

func (p protected) validateDefinition(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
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
	// It lists by the resource, since a client's mapper may not know a new kind yet.
	objects, err := metadata.NewForConfig(p.loopback)
	if err != nil {
		return err
	}
	found, err := objects.Resource(resource).List(ctx, oneProtected)
	if err != nil {
		return apierrors.NewServiceUnavailable(fmt.Sprintf("cannot tell whether an object of %s is protected: %v", crd.Name, err))
	}
	if len(found.Items) > 0 {
		return admission.NewForbidden(a, fmt.Errorf("its objects would go with it, and some have the label %s", policyv1alpha1.DeletionProtectedLabel))
	}
	return nil
}
