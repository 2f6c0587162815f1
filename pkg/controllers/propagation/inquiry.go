package propagation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/authz"
	"github.com/flotilla-federation/flotilla/pkg/works/explain"
)

// inquiry is one request for an Explanation.
type inquiry struct {
	c      *Controller
	caller *authz.Caller
	// served holds the resources of each API version that has been looked up.
	served map[schema.GroupVersion][]metav1.APIResource
}

// Explain fills in why an object is where it is, as far as the caller may know.
func (c *Controller) Explain(ctx context.Context, caller *authz.Caller, asked *reviewv1alpha1.Explanation) error {
	q := &inquiry{c: c, caller: caller, served: map[schema.GroupVersion][]metav1.APIResource{}}
	named := asked.Spec.Resource
	resource, err := q.check(ctx, named)
	if err != nil {
		return err
	}
	// This comes before any look at the object, so that a refusal does not tell whether it exists.
	if !caller.MayRead(ctx, resource.GroupResource(), named.Namespace, named.Name) {
		return caller.Forbidden("get", resource.GroupResource(), named.Namespace, named.Name)
	}
	key := object.KeyOfReference(named)
	found := c.templates.Get(key)
	if found.State != templates.Present {
		// The hub watches only the kinds that something selects.
		switch live, err := c.Dynamic.Resource(resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{}); {
		case err == nil:
			found = templates.Lookup{State: templates.Present, Newest: live, ByAPIVersion: map[string]*unstructured.Unstructured{live.GetAPIVersion(): live}}
		case !apierrors.IsNotFound(err), c.bindings.Get(key) == nil && c.withdrawals.Get(key) == nil:
			return err
		}
	}
	asked.Status = explain.Explain(q.facts(ctx, key, found), func(other explain.Reference) bool { return q.mayRead(ctx, other) })
	return nil
}

// check returns the resource of the object that was asked about.
func (q *inquiry) check(ctx context.Context, named explain.Reference) (schema.GroupVersionResource, error) {
	refuse := func(format string, args ...any) (schema.GroupVersionResource, error) {
		return schema.GroupVersionResource{}, apierrors.NewBadRequest("spec.resource: " + fmt.Sprintf(format, args...))
	}
	version, err := schema.ParseGroupVersion(named.APIVersion)
	switch {
	case named.APIVersion == "" || named.Kind == "" || named.Name == "":
		return refuse("apiVersion, kind and name are required")
	case err != nil || !object.WellFormed(version):
		return refuse("apiVersion %q is not a version or a group/version", named.APIVersion)
	case len(rest.IsValidPathSegmentName(named.Name))+len(rest.IsValidPathSegmentName(named.Namespace)) > 0:
		return refuse("no object can have the name %q in the namespace %q", named.Name, named.Namespace)
	case named.UID != "" || named.ResourceVersion != "":
		return refuse("the object is explained as it is now, so leave out uid and resourceVersion")
	}
	switch resource, err := q.resourceOf(ctx, version.WithKind(named.Kind)); {
	case err != nil:
		return schema.GroupVersionResource{}, err
	case resource == nil || !slices.Contains(resource.Verbs, "get"):
		return refuse("the hub has no objects of the kind %s in %s", named.Kind, named.APIVersion)
	case resource.Namespaced && named.Namespace == "":
		return refuse("the kind %s needs a namespace", named.Kind)
	case !resource.Namespaced && named.Namespace != "":
		return refuse("the kind %s has no namespace", named.Kind)
	default:
		return version.WithResource(resource.Name), nil
	}
}

// resourceOf returns nil for a kind that is not served. It asks discovery, since a right must not rest on a stale mapping.
func (q *inquiry) resourceOf(ctx context.Context, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	resources, known := q.served[kind.GroupVersion()]
	if !known {
		list, err := q.c.Discovery.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
		if err == nil {
			resources = list.APIResources
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("looking up %s: %w", kind.GroupVersion(), err)
		}
		q.served[kind.GroupVersion()] = resources
	}
	for i, resource := range resources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return &resources[i], nil
		}
	}
	return nil, nil
}

func (q *inquiry) mayRead(ctx context.Context, named explain.Reference) bool {
	kind := schema.FromAPIVersionAndKind(named.APIVersion, named.Kind)
	served, err := q.resourceOf(ctx, kind)
	// A kind that is not served has no objects to give away, only the name that a dependency asks for.
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	if served != nil {
		resource.Resource = served.Name
	}
	return err == nil && q.caller.MayRead(ctx, resource.GroupResource(), named.Namespace, named.Name)
}
