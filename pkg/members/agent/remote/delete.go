package remote

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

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
