package agent

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// resumeIndexes gives a new copy of an Indexed Job the indexes that earlier ones completed. The Job controller goes by
// the status, which a create cannot set, so the copy is made suspended. It reports whether it had anything to write.
func (d *delivery) resumeIndexes(ctx context.Context, desired *unstructured.Unstructured) (bool, error) {
	completions, _, _ := unstructured.NestedInt64(desired.Object, "spec", "completions")
	indexes, count := interpreter.IndexesBelow(d.work.Annotations[flotillav1alpha1.CompletedIndexesAnnotation], int32(completions))
	if count == 0 {
		return false, nil
	}
	if d.observed == nil {
		suspended := desired.DeepCopy()
		if err := unstructured.SetNestedField(suspended.Object, true, "spec", "suspend"); err != nil {
			return true, err
		}
		return true, d.write(ctx, suspended)
	}
	suspended, _, _ := unstructured.NestedBool(d.observed.Object, "spec", "suspend")
	if own, _, _ := unstructured.NestedString(d.observed.Object, "status", "completedIndexes"); own != "" || !suspended {
		return false, nil
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": d.observed.GetResourceVersion()},
		"status":   map[string]any{"completedIndexes": indexes, "succeeded": count},
	})
	if err == nil {
		_, err = d.remote.PatchStatus(ctx, patch)
	}
	return true, err
}
