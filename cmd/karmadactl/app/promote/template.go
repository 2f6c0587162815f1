package promote

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// allocated holds what a member decided for its own copy. It stays there, and would be wrong on any other.
var allocated = map[schema.GroupKind][][]string{
	{Kind: "Pod"}:              {{"spec", "nodeName"}},
	{Kind: "PersistentVolume"}: {{"spec", "claimRef"}},
	{Kind: "Service"}:          {{"spec", "healthCheckNodePort"}},
	{Kind: "PersistentVolumeClaim"}: {
		{"spec", "volumeName"},
		{"metadata", "annotations", "pv.kubernetes.io/bind-completed"},
		{"metadata", "annotations", "pv.kubernetes.io/bound-by-controller"},
		{"metadata", "annotations", "volume.kubernetes.io/storage-provisioner"},
		{"metadata", "annotations", "volume.beta.kubernetes.io/storage-provisioner"},
	},
}

func managed(live *unstructured.Unstructured) bool {
	return live.GetLabels()[workv1alpha1.ManagedLabel] == "true"
}

// checkPromotable says why a member's object is not one to promote, whatever the hub has.
func checkPromotable(live *unstructured.Unstructured) error {
	key := object.KeyOf(live)
	switch owner := metav1.GetControllerOf(live); {
	case object.Reserved(key, live.GetLabels()):
		return fmt.Errorf("%s is never propagated: its kind, its namespace or its name is reserved", key)
	case key.GroupKind() == schema.GroupKind{Kind: "ConfigMap"} && key.Name == "kube-root-ca.crt":
		return fmt.Errorf("%s is published by each cluster for itself", key)
	case live.GetDeletionTimestamp() != nil:
		return fmt.Errorf("%s is being deleted", key)
	case owner != nil:
		return fmt.Errorf("%s is controlled by %s %s", key, owner.Kind, owner.Name)
	}
	return nil
}

// templateOf returns the hub's form of a member's object.
func templateOf(live *unstructured.Unstructured) *unstructured.Unstructured {
	key, template := object.KeyOf(live), interpreter.Strip(live).DeepCopy()
	for _, path := range allocated[key.GroupKind()] {
		unstructured.RemoveNestedField(template.Object, path...)
	}
	if ttl, set, _ := unstructured.NestedInt64(live.Object, "spec", "ttlSecondsAfterFinished"); set {
		// Members do not get a Job's, as it is for the hub to act on.
		_ = unstructured.SetNestedField(template.Object, ttl, "spec", "ttlSecondsAfterFinished")
	}
	marks, notes := template.GetLabels(), template.GetAnnotations()
	for _, values := range []map[string]string{marks, notes} {
		maps.DeleteFunc(values, func(name, _ string) bool { return hubsKey(name) })
	}
	if key.IsNamespace() {
		// Otherwise it would take over objects of its name on every other cluster.
		marks = labels.Merge(marks, labels.Set{policyv1alpha1.SkipAutoPropagationLabel: "true"})
	}
	template.SetLabels(marks)
	template.SetAnnotations(labels.Merge(notes, labels.Set{workv1alpha1.ConflictResolutionAnnotation: workv1alpha1.ConflictOverwrite}))
	return template
}

// hubsKey reports whether a label or an annotation is one that an earlier hub left.
func hubsKey(name string) bool {
	prefix, _, _ := strings.Cut(name, "/")
	return name != workv1alpha1.RetainReplicasLabel &&
		(prefix == "flotilla.dev" || prefix == "karmada.io" || strings.HasSuffix(prefix, ".karmada.io"))
}

func subjectOf(template *unstructured.Unstructured) match.Template {
	return match.Template{Key: object.KeyOf(template), Labels: template.GetLabels(), APIVersions: []string{template.GetAPIVersion()}}
}

// policyFor returns the policy that keeps the templates on their cluster. It names the dependencies too, and outranks
// the existing policies that select any of them, so that none of those can spread them.
func policyFor(name string, templates []*unstructured.Unstructured, cluster string, existing []*match.Policy) *match.Policy {
	policy := &match.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: templates[0].GetNamespace(), Name: name}}
	policy.Spec.Placement.ClusterAffinity = &policyv1alpha1.ClusterAffinity{ClusterNames: []string{cluster}}
	for _, template := range templates {
		policy.Spec.ResourceSelectors = append(policy.Spec.ResourceSelectors, policyv1alpha1.ResourceSelector{
			APIVersion: template.GetAPIVersion(), Kind: template.GetKind(), Namespace: template.GetNamespace(), Name: template.GetName(),
		})
		for _, rival := range match.Rank(subjectOf(template), existing) {
			theirs := min(ptr.Deref(rival.Policy.Spec.Priority, 0), math.MaxInt32-1)
			if rival.Policy.Namespace == policy.Namespace && theirs >= ptr.Deref(policy.Spec.Priority, 0) {
				policy.Spec.Priority = new(theirs + 1)
			}
		}
	}
	return policy
}

// checkOverrides says how the override policies would keep a template from being adopted as it runs now.
func checkOverrides(template *unstructured.Unstructured, policies []*override.Policy, cluster *clusterv1alpha1.Cluster) error {
	result, applied, err := override.Apply(template, override.Select(template, policies), override.Target{Cluster: cluster})
	if err != nil || len(applied) == 0 {
		return err
	}
	before, after := maps.Clone(template.Object), maps.Clone(result.Object)
	before["metadata"], after["metadata"] = nil, nil
	if reflect.DeepEqual(before, after) {
		return nil
	}
	names := make([]string, len(applied))
	for i, rule := range applied {
		names[i] = override.Describe(rule.Policy)
	}
	return fmt.Errorf("overrides would change %s on the member (%s); if that is meant, apply what --output=yaml prints",
		object.KeyOf(template), strings.Join(names, ", "))
}
