package admission

import (
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// This file warns of the fields that the schemas accept and the hub does not act on.

func idleInPolicy(spec *policyv1alpha1.PropagationSpec) []string {
	if spec.Association && !spec.PropagateDeps {
		return []string{"spec.association has no effect: use spec.propagateDeps"}
	}
	return nil
}
