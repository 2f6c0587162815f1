package remote

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// PatchStatus sends a merge patch to the status subresource.
func (o Object) PatchStatus(ctx context.Context, patch []byte) (*unstructured.Unstructured, error) {
	return o.do(ctx, func(ctx context.Context) (*unstructured.Unstructured, error) {
		return o.client.Patch(ctx, o.name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: manifest.FieldManager}, "status")
	})
}
