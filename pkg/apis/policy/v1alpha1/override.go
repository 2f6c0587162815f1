package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations that list, on a Work, the overrides applied to it.
const (
	AppliedOverridesAnnotation        = "policy.karmada.io/applied-overrides"
	AppliedClusterOverridesAnnotation = "policy.karmada.io/applied-cluster-overrides"
)

// OverridePolicy changes the copies that selected clusters get of objects in its own namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=op,categories=karmada-io
type OverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects are changed, for which clusters, and how.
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

// ClusterOverridePolicy changes the copies that selected clusters get of cluster-scoped objects, or of objects in any namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cop,categories=karmada-io
type ClusterOverridePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects are changed, for which clusters, and how.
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
	// ResourceSelectors select the objects to change. If the list is empty, every object is selected.
	ResourceSelectors []ResourceSelector `json:"resourceSelectors,omitempty"`
	// OverrideRules lists the changes, which are applied in order.
	OverrideRules []OverrideRule `json:"overrideRules,omitempty"`
	// TargetCluster, with overriders, is the older form of a single rule. It cannot be combined with overrideRules.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders, with targetCluster, is the older form of a single rule. It cannot be combined with overrideRules.
	Overriders Overriders `json:"overriders,omitempty,omitzero"`
}

// OverrideRule is a change for some clusters.
type OverrideRule struct {
	// TargetCluster selects the clusters to which the rule applies. If it is not set, the rule applies to all.
	TargetCluster *ClusterAffinity `json:"targetCluster,omitempty"`
	// Overriders are the changes to make.
	Overriders Overriders `json:"overriders"`
}
