package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations that list, on a Work, the overrides applied to it.
const (
	AppliedOverridesAnnotation        = "policy.karmada.io/applied-overrides"
	AppliedClusterOverridesAnnotation = "policy.karmada.io/applied-cluster-overrides"
)

// OverridePolicy changes objects of its own namespace on their way to some clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=op,categories=karmada-io
type OverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects change, where and how.
	Spec OverrideSpec `json:"spec"`
}

// OverridePolicyList is a list of OverridePolicies.
//
// +kubebuilder:object:root=true
type OverridePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []OverridePolicy `json:"items"`
}

// ClusterOverridePolicy changes objects of any namespace, or of none, on their way to some clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cop,categories=karmada-io
type ClusterOverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects change, where and how.
	Spec OverrideSpec `json:"spec"`
}

// ClusterOverridePolicyList is a list of ClusterOverridePolicies.
//
// +kubebuilder:object:root=true
type ClusterOverridePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterOverridePolicy `json:"items"`
}

// OverrideSpec says which objects change, where and how.
type OverrideSpec struct {
	// ResourceSelectors choose the objects. Without any, every object is chosen.
	ResourceSelectors []ResourceSelector `json:"resourceSelectors,omitempty"`
	// OverrideRules are applied in order.
	OverrideRules []OverrideRule `json:"overrideRules,omitempty"`
	// TargetCluster and overriders are the older form of a single rule. They exclude overrideRules.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders and targetCluster are the older form of a single rule. They exclude overrideRules.
	Overriders Overriders `json:"overriders,omitempty,omitzero"`
}

// OverrideRule is a change for some clusters.
type OverrideRule struct {
	// TargetCluster selects the clusters. Without it the rule is for all.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders are the change.
	Overriders Overriders `json:"overriders"`
}
