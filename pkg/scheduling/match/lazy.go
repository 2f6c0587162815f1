package match

import policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"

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
