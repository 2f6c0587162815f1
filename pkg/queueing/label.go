package queueing

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
)

// Queued reports whether the hub's queue decides when an object runs. The queue label alone does not say so: the
// object may be older than the queue, and meant for a member's Kueue.
func Queued(obj metav1.Object) bool {
	return obj.GetAnnotations()[flotillav1alpha1.QueuedAnnotation] == "true"
}

// Mark sets what Queued reports. It is for admission alone.
func Mark(obj metav1.Object, queued bool) {
	annotations := obj.GetAnnotations()
	if queued {
		obj.SetAnnotations(labels.Merge(annotations, labels.Set{flotillav1alpha1.QueuedAnnotation: "true"}))
	} else if _, set := annotations[flotillav1alpha1.QueuedAnnotation]; set {
		annotations = maps.Clone(annotations)
		delete(annotations, flotillav1alpha1.QueuedAnnotation)
		obj.SetAnnotations(annotations)
	}
}
