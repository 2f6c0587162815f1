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

// These mean something on the hub alone, so members do not get them.
var (
	hubLabels      = []string{flotillav1alpha1.RolloutRequestLabel, flotillav1alpha1.InertLabel}
	hubAnnotations = []string{
		flotillav1alpha1.DormantAnnotation, flotillav1alpha1.AutoscaledAnnotation, flotillav1alpha1.OnHubAnnotation,
		flotillav1alpha1.ClaimedAnnotation, flotillav1alpha1.ExternalServicesAnnotation, flotillav1alpha1.WrittenInAnnotation,
	}
)

// Content is a template, read once for everything that is decided about it.
type Content struct {
	Template *unstructured.Unstructured
	// Rules are those of its kind.
	Rules interpreter.Rules
	// Manifest is the part that members get.
	Manifest *unstructured.Unstructured
	// Hash identifies what its user wrote: Manifest, less the keys by which the federation is steered.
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
	for _, hubs := range hubLabels {
		if _, set := labels[hubs]; set {
			delete(labels, hubs)
			manifest.SetLabels(labels)
		}
	}
	for _, hubs := range hubAnnotations {
		if _, set := annotations[hubs]; set {
			delete(annotations, hubs)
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

// Finished reports whether the template's status shows that it has run to its end.
func (c *Content) Finished() bool {
	return c != nil && Finished(c.Workload)
}

// Finished reports whether a workload, which may be nil, has run to its end.
func Finished(w *interpreter.Workload) bool {
	return w != nil && (w.Finished || w.Job != nil && w.Job.Finished)
}

// WithoutFederationKeys returns labels or annotations less those by which the federation is steered.
func WithoutFederationKeys(all map[string]string) map[string]string {
	users := map[string]string{}
	for key, value := range all {
		if !strings.Contains(key, ".karmada.io") || key == policyv1alpha1.SkipAutoPropagationLabel {
			users[key] = value
		}
	}
	return users
}
