package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/protoclient"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// RequestTimeout bounds every request but a watch.
const RequestTimeout = 30 * time.Second

// Client talks to one member.
type Client struct {
	*Kinds
	// copies is cheaper than objects, and reads what a stamped copy is compared by.
	copies dynamic.Interface
	pause  *pause
}

// NewClient returns a Client. It leaves flow control to the member, and obeys it.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter, config.Timeout = -1, nil, 0
	// The hub has already given the user the same warnings, and they can quote the object.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	asked := &pause{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &pausing{next: next, pause: asked} })
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	client := &Client{Kinds: &Kinds{client: discoverer}, pause: asked}
	if client.objects, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if client.copies, err = protoclient.New(config, httpClient, manifest.NeedsManagers); err != nil {
		return nil, err
	}
	if client.metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	return client, nil
}

// List returns the metadata of the objects that match a label selector. An empty namespace means all.
func (c *Client) List(ctx context.Context, resource Resource, namespace, selector string) ([]metav1.PartialObjectMetadata, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	list, err := c.metadata.Resource(resource.GroupVersionResource).Namespace(namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector})
	if apierrors.IsNotFound(err) {
		c.Invalidate()
	}
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
	}
	return list.Items, nil
}

// NamespaceActive reports whether objects can be created in a namespace.
func (c *Client) NamespaceActive(ctx context.Context, name string) (bool, error) {
	namespaces := Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("namespaces")}
	namespace, err := c.Object(namespaces, object.Key{Name: name}).Get(ctx)
	return namespace != nil && namespace.GetDeletionTimestamp() == nil, err
}

// Object returns a handle on one object, which need not exist.
func (c *Client) Object(resource Resource, key object.Key) Object {
	return Object{
		kinds: c.Kinds, name: key.Name,
		client: c.objects.Resource(resource.GroupVersionResource).Namespace(key.Namespace),
		copies: c.copies.Resource(resource.GroupVersionResource).Namespace(key.Namespace),
	}
}

// Object makes requests about one object.
type Object struct {
	kinds          *Kinds
	name           string
	client, copies dynamic.ResourceInterface
}

// Get reads the current version. It returns nil only if the member says that this object does not exist.
func (o Object) Get(ctx context.Context) (*unstructured.Unstructured, error) {
	obj, err := o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Get(ctx, o.name, metav1.GetOptions{})
	})
	if missing(err).Name == o.name {
		return nil, nil
	}
	return obj, err
}

// Apply sends a server-side apply that takes conflicting fields from their managers.
func (o Object) Apply(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	body, err := json.Marshal(obj.Object)
	if err != nil {
		return nil, err
	}
	// An apply rejects unknown fields in any case. Otherwise the member parses it a second time, only to look for
	// repeated keys, which a map cannot have.
	options := metav1.PatchOptions{FieldManager: manifest.FieldManager, Force: new(true), FieldValidation: metav1.FieldValidationIgnore}
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.copies.Patch(ctx, o.name, types.ApplyPatchType, body, options)
	})
}

// Create creates the object.
func (o Object) Create(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Create(ctx, obj, metav1.CreateOptions{FieldManager: manifest.FieldManager})
	})
}

// Update replaces the object.
func (o Object) Update(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Update(ctx, obj, metav1.UpdateOptions{FieldManager: manifest.FieldManager})
	})
}

// TryUpdate returns the error that Update would, and changes nothing.
func (o Object) TryUpdate(ctx context.Context, obj *unstructured.Unstructured) error {
	_, err := o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Update(ctx, obj, metav1.UpdateOptions{FieldManager: manifest.FieldManager, DryRun: []string{metav1.DryRunAll}})
	})
	return err
}

// Patch sends a merge patch.
func (o Object) Patch(ctx context.Context, patch []byte) (*unstructured.Unstructured, error) {
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manifest.FieldManager})
	})
}

func (o Object) do(ctx context.Context, request func(context.Context) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
	defer cancel()
	obj, err := request(ctx)
	if apierrors.IsNotFound(err) && missing(err).Name == "" {
		o.kinds.Invalidate()
	}
	return obj, err
}

// LacksNamespace reports whether a write failed because its namespace is absent or being deleted.
func LacksNamespace(err error) bool {
	return missing(err).Kind == "namespaces" || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// missing returns the object that a 404 names. One for a path that is not served names none.
func missing(err error) metav1.StatusDetails {
	var status *apierrors.StatusError
	if !apierrors.IsNotFound(err) || !errors.As(err, &status) || status.ErrStatus.Details == nil ||
		apierrors.IsUnexpectedServerError(err) {
		return metav1.StatusDetails{}
	}
	return *status.ErrStatus.Details
}

// PatchStatus sends a merge patch to the status subresource.
func (o Object) PatchStatus(ctx context.Context, patch []byte) (*unstructured.Unstructured, error) {
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manifest.FieldManager}, "status")
	})
}

// DeleteIf deletes the object if it meets the conditions.
func (o Object) DeleteIf(ctx context.Context, conditions metav1.Preconditions, dependents metav1.DeletionPropagation) error {
	_, err := o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return nil, o.client.Delete(ctx, o.name, metav1.DeleteOptions{Preconditions: &conditions, PropagationPolicy: &dependents})
	})
	if missing(err).Name == o.name {
		return nil
	}
	return err
}
