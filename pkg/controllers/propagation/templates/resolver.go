package templates

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Resolver finds the resources of kinds. It asks discovery once for each API version, so it is for one request.
type Resolver struct {
	client *discovery.DiscoveryClient
	served map[schema.GroupVersion][]metav1.APIResource
}

// NewResolver returns a Resolver that has asked nothing yet.
func NewResolver(client *discovery.DiscoveryClient) *Resolver {
	return &Resolver{client: client, served: map[schema.GroupVersion][]metav1.APIResource{}}
}

// Find returns nil for a kind that is not served.
func (r *Resolver) Find(ctx context.Context, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	version := kind.GroupVersion()
	// Discovery would fail for ever on a malformed version, which keeps the kind Unknown in its other versions too.
	if _, known := r.served[version]; !known && object.WellFormed(version) {
		list, err := r.client.ServerResourcesForGroupVersionWithContext(ctx, version.String())
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("looking up %s: %w", version, err)
		}
		r.served[version] = ptr.Deref(list, metav1.APIResourceList{}).APIResources
	}
	for _, resource := range r.served[version] {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return &resource, nil
		}
	}
	return nil, nil
}

// Watchable returns the resource through which a kind can be watched, if the hub serves one.
func (r *Resolver) Watchable(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	resource, err := r.Find(ctx, kind)
	if resource == nil || !slices.Contains(resource.Verbs, "watch") {
		return schema.GroupVersionResource{}, false, err
	}
	return kind.GroupVersion().WithResource(resource.Name), true, nil
}
