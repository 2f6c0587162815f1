// Package v1alpha1 holds the requests that a hub answers without storing them. Like a SubjectAccessReview, each is
// created with a spec and returned with a status.
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupVersion is the API group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "review.flotilla.dev", Version: "v1alpha1"}

// The resources. Both are cluster-scoped, whatever they ask about.
const (
	Explanations = "explanations"
	Plans        = "plans"
)

// Path returns the route to which a resource is posted.
func Path(resource string) string {
	return "/apis/" + GroupVersion.String() + "/" + resource
}
