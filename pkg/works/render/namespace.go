package render

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// ShouldAutoPropagate reports whether an object is a Namespace that should go to every cluster.
func ShouldAutoPropagate(template *unstructured.Unstructured) bool {
	key := object.KeyOf(template)
	return key.IsNamespace() && !object.Reserved(key, template.GetLabels()) && !object.ReservedNamespace(key.Name) &&
		template.GetDeletionTimestamp() == nil && !NamespaceOptedOut(template)
}

// NamespaceOptedOut reports whether a Namespace has the label that keeps it from going to every cluster.
func NamespaceOptedOut(namespace *unstructured.Unstructured) bool {
	return strings.EqualFold(namespace.GetLabels()[policyv1alpha1.SkipAutoPropagationLabel], "true")
}

// IsAutoPropagated reports whether an object is a Namespace whose copies are tracked by its finalizer instead of a binding.
func IsAutoPropagated(template *unstructured.Unstructured) bool {
	return HasNamespaceFinalizer(template) && !NamespaceEmptied(template)
}

// HasNamespaceFinalizer reports whether an object is a Namespace that has gone to every cluster.
func HasNamespaceFinalizer(template *unstructured.Unstructured) bool {
	return object.KeyOf(template).IsNamespace() && slices.Contains(template.GetFinalizers(), flotillav1alpha1.NamespaceFinalizer)
}

// NamespaceEmptied reports whether a Namespace is being deleted and has no content left. Only then are its copies
// withdrawn, so that the copies inside them have been deleted or released first.
func NamespaceEmptied(namespace *unstructured.Unstructured) bool {
	waiting, _, _ := unstructured.NestedStringSlice(namespace.Object, "spec", "finalizers")
	return namespace.GetDeletionTimestamp() != nil && len(waiting) == 0
}

// namespaceWork returns the Work of a Namespace that needs no binding.
func (in Input) namespaceWork(cluster *clusterv1alpha1.Cluster) *workv1alpha1.Work {
	namespace := in.Content.Template
	if cluster.DeletionTimestamp != nil {
		return in.unjoining(namespace.GetAPIVersion(), namespace.GetUID(), cluster)
	}
	work := in.newWork(cluster, namespace.GetUID(), namespace.GetCreationTimestamp())
	work.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(namespace, namespace.GroupVersionKind())}
	reason := "the namespace is being deleted, or has opted out of automatic propagation"
	if ShouldAutoPropagate(namespace) {
		work.Annotations[workv1alpha1.ConflictResolutionAnnotation] = conflictResolution(namespace, policyv1alpha1.ConflictAbort)
		err := in.setOverridden(work, in.Content.Manifest, cluster)
		if err == nil {
			return work
		}
		reason = err.Error()
	}
	in.setIdentity(work, namespace.GetAPIVersion(), namespace.GetUID())
	hold(work, reason)
	return work
}
