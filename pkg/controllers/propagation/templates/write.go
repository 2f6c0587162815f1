package templates

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// MetadataPatch changes a template's metadata. A nil value removes its key; Finalizers replaces the list.
type MetadataPatch struct {
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
	Finalizers      []string           `json:"finalizers,omitzero"`
	ResourceVersion string             `json:"resourceVersion"`
}

// PatchTo returns the patch that gives a template these labels and annotations. An empty value removes its key.
func PatchTo(template metav1.Object, labels, annotations map[string]string) MetadataPatch {
	return MetadataPatch{Labels: changes(template.GetLabels(), labels), Annotations: changes(template.GetAnnotations(), annotations)}
}

func changes(current, wanted map[string]string) map[string]*string {
	patch := map[string]*string{}
	for key, value := range wanted {
		if current[key] == value {
			continue
		}
		if patch[key] = nil; value != "" {
			patch[key] = &value
		}
	}
	return patch
}

// ApplyTo changes a template as the API server would.
func (p MetadataPatch) ApplyTo(template metav1.Object) {
	template.SetLabels(patched(template.GetLabels(), p.Labels))
	template.SetAnnotations(patched(template.GetAnnotations(), p.Annotations))
	if p.Finalizers != nil {
		template.SetFinalizers(p.Finalizers)
	}
}

func patched(values map[string]string, patch map[string]*string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	for key, value := range patch {
		if delete(values, key); value != nil {
			values[key] = *value
		}
	}
	if len(values) == 0 {
		return nil
	}
	return values
}

// PatchMetadata changes exactly this version of a template, and returns the next.
func (w *Watcher) PatchMetadata(ctx context.Context, template *unstructured.Unstructured, patch MetadataPatch) (*unstructured.Unstructured, error) {
	patch.ResourceVersion = template.GetResourceVersion()
	body, err := json.Marshal(map[string]MetadataPatch{"metadata": patch})
	if err != nil {
		return nil, err
	}
	return w.write(template, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Patch(ctx, template.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	})
}

// SetReplicas changes spec.replicas in exactly this version of a template, and returns the next.
func (w *Watcher) SetReplicas(ctx context.Context, template *unstructured.Unstructured, replicas int32) (*unstructured.Unstructured, error) {
	body := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"spec":{"replicas":%d}}`, template.GetResourceVersion(), replicas)
	return w.write(template, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Patch(ctx, template.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	})
}

// UpdateStatus replaces the status of exactly this version of a template.
func (w *Watcher) UpdateStatus(ctx context.Context, template *unstructured.Unstructured, status map[string]any) error {
	updated := &unstructured.Unstructured{Object: maps.Clone(template.Object)}
	updated.Object["status"] = status
	_, err := w.write(template, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	})
	return err
}

// DryRun returns what the hub would store if a template were replaced by edited.
func (w *Watcher) DryRun(ctx context.Context, edited *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	key := object.KeyOf(edited)
	watch, err := w.served(key, edited.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	return w.client.Resource(watch.resource).Namespace(key.Namespace).Update(ctx, edited, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
}

// Exists asks the API server, not the cache, whether the object has this UID.
func (w *Watcher) Exists(ctx context.Context, key object.Key, uid types.UID) (bool, error) {
	watch, err := w.served(key, "")
	if err != nil {
		return false, err
	}
	live, err := w.client.Resource(watch.resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		// The other kind of 404 says that the path is not served, which says nothing of the object.
		return false, nil
	}
	return err == nil && live.GetUID() == uid, err
}

// write makes one change and keeps its result, so that the next read sees it.
func (w *Watcher) write(template *unstructured.Unstructured, change func(dynamic.ResourceInterface) (*unstructured.Unstructured, error)) (*unstructured.Unstructured, error) {
	key := object.KeyOf(template)
	watch, err := w.served(key, template.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	written, err := change(w.client.Resource(watch.resource).Namespace(key.Namespace))
	if err != nil {
		return nil, err
	}
	watch.objects.Put(key, kept(written, watch.objects, nil))
	return written, nil
}

// served returns a copy of the watch of one version of the object's kind, or of any if version is empty.
func (w *Watcher) served(key object.Key, version string) (watch, error) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for candidate, watch := range w.watches[key.GroupKind()] {
		if watch.phase == listed && (version == "" || version == candidate) {
			return *watch, nil
		}
	}
	return watch{}, fmt.Errorf("the hub does not serve %s", key.GroupKind())
}
