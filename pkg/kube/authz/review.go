package authz

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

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
