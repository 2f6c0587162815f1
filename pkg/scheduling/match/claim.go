package match

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// Claim names the policy that holds an object. The zero Claim is no policy.
type Claim struct {
	// Namespace is empty for a ClusterPropagationPolicy.
	Namespace, Name, ID string
}

// ClaimBy returns the claim that a policy writes.
func ClaimBy(policy *Policy) Claim {
	claim := Claim{Namespace: policy.Namespace, Name: policy.Name}
	claim.ID = policy.Labels[claim.idLabel()]
	return claim
}

// ClaimOn reads the claim on a template or a binding.
func ClaimOn(obj metav1.Object) Claim {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	if id := labels[policyv1alpha1.IDLabel]; id != "" {
		return Claim{ID: id, Namespace: annotations[policyv1alpha1.NamespaceAnnotation], Name: annotations[policyv1alpha1.NameAnnotation]}
	}
	return Claim{ID: labels[policyv1alpha1.ClusterIDLabel], Name: annotations[policyv1alpha1.ClusterNameAnnotation]}
}

// Labels returns the value of every label that a claim can use. An empty value means that the label is absent.
func (c Claim) Labels() map[string]string {
	labels := map[string]string{policyv1alpha1.IDLabel: "", policyv1alpha1.ClusterIDLabel: ""}
	labels[c.idLabel()] = c.ID
	return labels
}

// Annotations is Labels for the claim's annotations.
func (c Claim) Annotations() map[string]string {
	name, clusterName := c.Name, ""
	if c.Namespace == "" {
		name, clusterName = "", c.Name
	}
	return map[string]string{
		policyv1alpha1.NamespaceAnnotation:   c.Namespace,
		policyv1alpha1.NameAnnotation:        name,
		policyv1alpha1.ClusterNameAnnotation: clusterName,
	}
}

// String gives the form used in messages.
func (c Claim) String() string {
	if c.Namespace == "" {
		return "ClusterPropagationPolicy " + c.Name
	}
	return "PropagationPolicy " + c.Namespace + "/" + c.Name
}

func (c Claim) idLabel() string {
	if c.Namespace == "" {
		return policyv1alpha1.ClusterIDLabel
	}
	return policyv1alpha1.IDLabel
}

// Activation says to what extent a policy takes effect on an object that it has claimed.
type Activation int

// The activations. Only a Lazy policy is ever less than Active.
const (
	// Active gives the binding the policy's settings.
	Active Activation = iota
	// Unchanged goes on reconciling the binding with the settings that it has.
	Unchanged
	// Dormant neither creates nor updates a binding.
	Dormant
)

// Versions tells whether the user has changed an object since its policy was written.
type Versions struct {
	// Hash is the hash of the current content, Bound that of the binding's, and DormantAt that of the content when the
	// policy was found to be Dormant.
	Hash, Bound, DormantAt string
	// NewClaim is set if the policy has not written its claim yet, and Newer if the object was written after the policy.
	NewClaim, Newer bool
}

// Activate returns the policy's Activation for an object now.
func Activate(policy *Policy, versions Versions) Activation {
	switch {
	case policy.Spec.ActivationPreference != policyv1alpha1.LazyActivation:
		return Active
	case versions.Hash == versions.Bound:
		return Unchanged
	case versions.Hash == versions.DormantAt, versions.NewClaim && !versions.Newer:
		return Dormant
	}
	return Active
}
