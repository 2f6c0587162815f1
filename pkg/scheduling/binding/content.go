package binding

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/kube/limits"
)

// These have meaning only on the hub, so they are not propagated.
var (
	hubLabels      = []string{flotillav1alpha1.RolloutRequestLabel, flotillav1alpha1.InertLabel}
	hubAnnotations = []string{
		flotillav1alpha1.DormantAnnotation, flotillav1alpha1.AutoscaledAnnotation, flotillav1alpha1.OnHubAnnotation,
		flotillav1alpha1.ClaimedAnnotation, flotillav1alpha1.ExternalServicesAnnotation, flotillav1alpha1.WrittenInAnnotation,
	}
)

// Content is a template, parsed once for all the decisions about it.
type Content struct {
	Template *unstructured.Unstructured
	// Rules interpret the template's kind.
	Rules interpreter.Rules
	// Manifest is the part that members get.
	Manifest *unstructured.Unstructured
	// Hash identifies what the user wrote: Manifest without the federation's own labels and annotations.
	Hash string
	// Workload is nil for a kind without replicas.
	Workload *interpreter.Workload
}

// Read returns the Content of a template.
func Read(template *unstructured.Unstructured, rules interpreter.Rules) (*Content, error) {
	if limits.Depth(template.Object) > limits.MaxDepth {
		return nil, fmt.Errorf("reading the object: %w", limits.ErrTooDeep)
	}
	workload, err := rules.WorkloadOf(template)
	if err != nil {
		return nil, fmt.Errorf("reading the replicas: %w", err)
	}
	manifest := rules.Strip(template)
	labels, annotations := manifest.GetLabels(), manifest.GetAnnotations()
	for _, hubKey := range hubLabels {
		if _, set := labels[hubKey]; set {
			delete(labels, hubKey)
			manifest.SetLabels(labels)
		}
	}
	for _, hubKey := range hubAnnotations {
		if _, set := annotations[hubKey]; set {
			delete(annotations, hubKey)
			manifest.SetAnnotations(annotations)
		}
	}
	body, hash := maps.Clone(manifest.Object), sha256.New()
	delete(body, "metadata")
	if err := json.NewEncoder(hash).Encode([]any{body, WithoutFederationKeys(labels), WithoutFederationKeys(annotations)}); err != nil {
		return nil, fmt.Errorf("hashing the template: %w", err)
	}
	return &Content{Template: template, Rules: rules, Manifest: manifest, Hash: hex.EncodeToString(hash.Sum(nil)[:16]), Workload: workload}, nil
}

// HasReplicas reports whether the object has one replica count, which clusters can share.
func (c *Content) HasReplicas() bool {
	return c != nil && c.Workload != nil && len(c.Workload.Components) == 0
}

// Colocated reports whether the object's components must run together on one cluster.
func (c *Content) Colocated() bool {
	return c != nil && c.Workload != nil && c.Workload.Whole
}

// Finished reports whether the template's status shows that it has run to completion.
func (c *Content) Finished() bool {
	return c != nil && Finished(c.Workload)
}

// Finished reports whether a workload, which may be nil, has run to completion.
func Finished(w *interpreter.Workload) bool {
	return w != nil && (w.Finished || w.Job != nil && w.Job.Finished)
}

// WithoutFederationKeys returns labels or annotations without those that control propagation.
func WithoutFederationKeys(all map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range all {
		if !strings.Contains(key, ".karmada.io") || key == policyv1alpha1.SkipAutoPropagationLabel {
			kept[key] = value
		}
	}
	return kept
}
