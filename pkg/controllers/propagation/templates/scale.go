package templates

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// SetReplicas changes spec.replicas in exactly this version of a template, and returns the next.
func (w *Watcher) SetReplicas(ctx context.Context, template *unstructured.Unstructured, replicas int32) (*unstructured.Unstructured, error) {
	body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, template.GetResourceVersion(), replicas)
	return w.write(template, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Patch(ctx, template.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	})
}
