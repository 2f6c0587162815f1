package admission

import (
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// This file warns of the fields that the schemas accept and the hub does not act on.

func idleInPolicy(spec *policyv1alpha1.PropagationSpec) []string {
	if spec.Association && !spec.PropagateDeps {
		return []string{"spec.association has no effect: use spec.propagateDeps"}
	}
	return nil
}

func idleInCluster(spec *clusterv1alpha1.ClusterSpec) []string {
	if spec.SyncMode == clusterv1alpha1.Pull {
		return []string{"spec.syncMode Pull has no effect in this version of the hub: there is no agent, so the cluster gets no objects"}
	}
	return nil
}
