package authz

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Caller caches the authorization decisions for the user of one request. It is not safe for concurrent use.
type Caller struct {
	// User is the caller as the API server authenticated it, or the one that it impersonates.
	User user.Info

	rights  authorizer.UnconditionalAuthorizer
	decided map[action]bool
}

type action struct {
	verb            string
	resource        schema.GroupResource
	namespace, name string
}

// NewCaller returns a Caller whose rights the authorizer decides.
func NewCaller(who user.Info, rights authorizer.UnconditionalAuthorizer) *Caller {
	return &Caller{User: who, rights: rights, decided: map[action]bool{}}
}

// May reports whether the API server would let the caller do this. An authorizer error counts as a denial.
func (c *Caller) May(ctx context.Context, verb string, resource schema.GroupResource, namespace, name string) bool {
	asked := action{verb, resource, namespace, name}
	allowed, known := c.decided[asked]
	if !known {
		if resource == (schema.GroupResource{Resource: "namespaces"}) {
			// The API server takes a request for a Namespace to be inside it.
			namespace = name
		}
		decision, _, _ := c.rights.Authorize(ctx, authorizer.AttributesRecord{
			User: c.User, ResourceRequest: true, Verb: verb,
			APIGroup: resource.Group, APIVersion: "*", Resource: resource.Resource, Namespace: namespace, Name: name,
		})
		allowed = decision == authorizer.DecisionAllow
		c.decided[asked] = allowed
	}
	return allowed
}

// MayRead reports whether the caller could see an object, in a list or by its name.
func (c *Caller) MayRead(ctx context.Context, resource schema.GroupResource, namespace, name string) bool {
	return c.May(ctx, "list", resource, namespace, "") || c.May(ctx, "get", resource, namespace, name)
}

// Forbidden returns the API error for an action that the caller asked for and may not perform.
func (c *Caller) Forbidden(verb string, resource schema.GroupResource, namespace, name string) error {
	scope := "at the cluster scope"
	if namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", namespace)
	}
	return apierrors.NewForbidden(resource, name, fmt.Errorf("user %q cannot %s resource %q in API group %q %s",
		c.User.GetName(), verb, resource.Resource, resource.Group, scope))
}

// Allowed reports whether the hub would let a user do something.
func Allowed(ctx context.Context, hub client.Writer, who user.Info, what authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &what,
	}}
	for key, values := range who.GetExtra() {
		review.Spec.Extra[key] = values
	}
	err := hub.Create(ctx, review)
	return review.Status.Allowed, err
}
