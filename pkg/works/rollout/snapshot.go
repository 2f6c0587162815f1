package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
)

// Snapshot is the content of a revision. It may hold a Secret's data. It is stored as JSON, so its fields must not change.
type Snapshot struct {
	// Manifest is the part of the template that members get.
	Manifest *unstructured.Unstructured `json:"manifest"`
	// Overrides are the policies that selected it, in the order in which they apply.
	Overrides []*override.Policy `json:"overrides,omitempty"`
}

// Stageable reports whether an object can be rolled out. One that runs to completion cannot be updated to a next revision.
func Stageable(content *binding.Content) bool {
	job := content.Workload != nil && content.Workload.Job != nil
	return !job && !content.Colocated() && content.Template.GroupVersionKind().GroupKind() != schema.GroupKind{Kind: "Pod"}
}

// NewSnapshot returns the Snapshot of a template, given the override policies that may select it, and the hash that
// identifies it. The hash leaves out the replica count, and the labels and annotations that control propagation.
func NewSnapshot(content *binding.Content, candidates []*override.Policy) (*Snapshot, string, error) {
	snapshot := &Snapshot{Manifest: content.Manifest}
	var rules []any
	for _, policy := range override.Select(content.Template, candidates) {
		kept := &override.Policy{ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: policy.Name}, Spec: policy.Spec}
		kept.Spec.ResourceSelectors = nil
		snapshot.Overrides, rules = append(snapshot.Overrides, kept), append(rules, kept.Namespace, kept.Spec)
		if mark := override.Mark(policy); mark != "" {
			kept.Annotations, rules = map[string]string{mark: "true"}, append(rules, mark)
		}
	}
	unscaled := withReplicas(content, 1)
	body, annotations := maps.Clone(unscaled.Object), binding.WithoutFederationKeys(unscaled.GetAnnotations())
	delete(body, "metadata")
	// This annotation repeats the replica count.
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	var hashes []string
	for _, part := range [][]any{{body, binding.WithoutFederationKeys(unscaled.GetLabels()), annotations}, rules} {
		hash := sha256.New()
		if err := json.NewEncoder(hash).Encode(part); err != nil {
			return nil, "", fmt.Errorf("hashing the revision: %w", err)
		}
		hashes = append(hashes, hex.EncodeToString(hash.Sum(nil)[:12]))
	}
	return snapshot, strings.Join(hashes, "-"), nil
}

// Changed says which parts of two revisions differ, given their hashes.
func Changed(before, after string) (template, overrides bool) {
	oldTemplate, oldOverrides, _ := strings.Cut(before, "-")
	newTemplate, newOverrides, _ := strings.Cut(after, "-")
	return oldTemplate != newTemplate, oldOverrides != newOverrides
}

// EquivalentOverrides reports whether other overrides give the same manifest as the snapshot's own, for every target.
func (s *Snapshot) EquivalentOverrides(others []*override.Policy, targets []override.Target) bool {
	budget := override.NewBudget(2 * len(targets))
	for _, target := range targets {
		if target.Budget = budget; *budget <= 0 {
			return false
		}
		own, _, ownErr := override.Apply(s.Manifest, s.Overrides, target)
		other, _, otherErr := override.Apply(s.Manifest, others, target)
		if (ownErr == nil) != (otherErr == nil) || !reflect.DeepEqual(own, other) {
			return false
		}
	}
	return true
}

// Content returns the template as it was at a generation, with the current replica count and federation keys.
func (s *Snapshot) Content(current *binding.Content, generation int64, rules interpreter.Rules) (*binding.Content, error) {
	template := &unstructured.Unstructured{Object: maps.Clone(s.Manifest.Object)}
	template.Object["metadata"] = runtime.DeepCopyJSONValue(s.Manifest.Object["metadata"])
	template.SetLabels(withCurrentKeys(s.Manifest.GetLabels(), current.Manifest.GetLabels()))
	template.SetAnnotations(withCurrentKeys(s.Manifest.GetAnnotations(), current.Manifest.GetAnnotations()))
	template.SetUID(current.Template.GetUID())
	template.SetGeneration(generation)
	content, err := binding.Read(template, rules)
	if err != nil || !current.HasReplicas() || !content.HasReplicas() || content.Workload.Replicas == current.Workload.Replicas {
		return content, err
	}
	content.Manifest = withReplicas(content, current.Workload.Replicas)
	content.Workload, err = rules.WorkloadOf(content.Manifest)
	return content, err
}

// withReplicas leaves the manifest as it is if the hub cannot set its replicas. They then count as content.
func withReplicas(content *binding.Content, replicas int32) *unstructured.Unstructured {
	if content.HasReplicas() {
		if revised, err := content.Rules.Revise(content.Manifest, workv1alpha2.TargetCluster{Replicas: replicas}); err == nil {
			return revised
		}
	}
	return content.Manifest
}

// withCurrentKeys returns the user's keys from then, and the federation's keys from current.
func withCurrentKeys(then, current map[string]string) map[string]string {
	all, users := binding.WithoutFederationKeys(then), binding.WithoutFederationKeys(current)
	for key, value := range current {
		if _, own := users[key]; !own {
			all[key] = value
		}
	}
	return all
}
