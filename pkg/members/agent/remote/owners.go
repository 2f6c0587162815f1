package remote

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Owners follows owner references within a namespace, or all of them. It lists each kind of owner once, so it serves
// for one decision only.
type Owners struct {
	client    *Client
	namespace string
	// byKind has a nil map for a kind that the member does not serve.
	byKind map[schema.GroupKind]map[types.UID]metav1.Object
	failed map[schema.GroupKind]error
}

// Owners returns an Owners for a namespace, or for all if it is empty.
func (c *Client) Owners(namespace string) *Owners {
	return &Owners{
		client: c, namespace: namespace,
		byKind: map[schema.GroupKind]map[types.UID]metav1.Object{}, failed: map[schema.GroupKind]error{},
	}
}

// Ancestors returns the UIDs of the owner, its owners, and so on. With an error, there may be more.
func (o *Owners) Ancestors(ctx context.Context, ref metav1.OwnerReference) (sets.Set[types.UID], error) {
	found := sets.New[types.UID]()
	for next := []metav1.OwnerReference{ref}; len(next) > 0; next = next[1:] {
		if found.Has(next[0].UID) {
			continue
		}
		found.Insert(next[0].UID)
		owners, err := o.ofKind(ctx, next[0])
		if err != nil {
			return found, err
		}
		if owner := owners[next[0].UID]; owner != nil {
			next = append(next, owner.GetOwnerReferences()...)
		}
	}
	return found, nil
}

// Abandoned reports whether obj has owners, all of which are gone, being deleted or abandoned themselves.
func (o *Owners) Abandoned(ctx context.Context, obj metav1.Object) (bool, error) {
	seen := sets.New[types.UID]()
	for next := []metav1.Object{obj}; len(next) > 0; next = next[1:] {
		if len(next[0].GetOwnerReferences()) == 0 {
			return false, nil
		}
		for _, ref := range next[0].GetOwnerReferences() {
			owners, err := o.ofKind(ctx, ref)
			// The garbage collector takes nothing whose owner it cannot look up, and no cycle of owners.
			if err != nil || owners == nil || seen.Has(ref.UID) {
				return false, err
			}
			if owner := owners[ref.UID]; owner != nil && owner.GetDeletionTimestamp() == nil {
				seen.Insert(ref.UID)
				next = append(next, owner)
			}
		}
	}
	return true, nil
}

func (o *Owners) ofKind(ctx context.Context, ref metav1.OwnerReference) (map[types.UID]metav1.Object, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	if owners, listed := o.byKind[kind]; listed || o.failed[kind] != nil {
		return owners, o.failed[kind]
	}
	resource, items, err := o.client.ListKind(ctx, kind, o.namespace)
	if err != nil {
		o.failed[kind] = err
		return nil, err
	}
	if o.byKind[kind] = nil; resource != (Resource{}) {
		o.byKind[kind] = make(map[types.UID]metav1.Object, len(items))
	}
	for i := range items {
		o.byKind[kind][items[i].UID] = &items[i]
	}
	return o.byKind[kind], nil
}

// ListKind returns the metadata of a kind's objects, in one namespace if the kind has any and one is given. The
// resource is zero if the member does not serve the kind.
func (c *Client) ListKind(ctx context.Context, kind schema.GroupKind, namespace string) (Resource, []metav1.PartialObjectMetadata, error) {
	resource, err := c.Find(ctx, kind.WithVersion(""))
	if errors.Is(err, ErrNotServed) {
		return Resource{}, nil, nil
	} else if err != nil {
		return Resource{}, nil, err
	}
	if !resource.Namespaced {
		namespace = metav1.NamespaceAll
	}
	items, err := c.List(ctx, resource, namespace, "")
	return resource, items, err
}
