package match

import policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"

// Activation says how far a policy takes effect on an object that it has claimed.
type Activation int

// The activations. Only a Lazy policy is ever less than Active.
const (
	// Active gives the binding the policy's settings.
	Active Activation = iota
	// Unchanged keeps the binding going with the settings that it has.
	Unchanged
	// Dormant neither creates nor updates a binding.
	Dormant
)

// Versions is what tells whether an object's user has changed it since its policy was written.
type Versions struct {
	// Hash identifies the content now, Bound the content that the binding has, and DormantAt the content when the
	// policy was found to be Dormant.
	Hash, Bound, DormantAt string
	// NewClaim is set if the policy has not written its claim yet, and Newer if the object was written after the policy.
	NewClaim, Newer bool
}

// Activate returns how far a policy takes effect now.
func Activate(policy *Policy, seen Versions) Activation {
	switch {
	case policy.Spec.ActivationPreference != policyv1alpha1.LazyActivation:
		return Active
	case seen.Hash == seen.Bound:
		return Unchanged
	case seen.Hash == seen.DormantAt, seen.NewClaim && !seen.Newer:
		return Dormant
	}
	return Active
}
