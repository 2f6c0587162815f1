package object

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// WithWorkIdentity returns a Work's manifest as its member gets it: with the Work's id and namespace. The hub's memory has it
// without them, so that the Works of many clusters can share it. A manifest that only names a copy stays as it is.
//
// A Work's fingerprint does not cover what this adds, so a release that adds anything else must change fingerprints too.
func WithWorkIdentity(manifest *unstructured.Unstructured, work *workv1alpha1.Work) *unstructured.Unstructured {
	metadata, _ := manifest.Object["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	if labels == nil || annotations[workv1alpha1.NameAnnotation] == nil || labels[workv1alpha1.IDLabel] != nil {
		return manifest
	}
	content := maps.Clone(manifest.Object)
	metadata, labels, annotations = maps.Clone(metadata), maps.Clone(labels), maps.Clone(annotations)
	labels[workv1alpha1.IDLabel], annotations[workv1alpha1.NamespaceAnnotation] = work.Labels[workv1alpha1.IDLabel], work.Namespace
	content["metadata"], metadata["labels"], metadata["annotations"] = metadata, labels, annotations
	return &unstructured.Unstructured{Object: content}
}
