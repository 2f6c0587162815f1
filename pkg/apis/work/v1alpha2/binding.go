package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ResourceBinding records the clusters on which one namespaced object is placed, and the status of its copies.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rb,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Scheduled,type=string,JSONPath=`.status.conditions[?(@.type=="Scheduled")].status`
// +kubebuilder:printcolumn:name=FullyApplied,type=string,JSONPath=`.status.conditions[?(@.type=="FullyApplied")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ResourceBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec identifies the object, and holds its policy's settings and the chosen clusters.
	Spec BindingSpec `json:"spec"`
	// Status holds the scheduler's reasons and each cluster's report.
	Status BindingStatus `json:"status,omitempty,omitzero"`
}

// ResourceBindingList is a list of ResourceBindings.
//
// +kubebuilder:object:root=true
type ResourceBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ResourceBinding `json:"items"`
}

// ClusterResourceBinding records the clusters on which one cluster-scoped object is placed, and the status of its copies.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=crb,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Scheduled,type=string,JSONPath=`.status.conditions[?(@.type=="Scheduled")].status`
// +kubebuilder:printcolumn:name=FullyApplied,type=string,JSONPath=`.status.conditions[?(@.type=="FullyApplied")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterResourceBinding struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec identifies the object, and holds its policy's settings and the chosen clusters.
	Spec BindingSpec `json:"spec"`
	// Status holds the scheduler's reasons and each cluster's report.
	Status BindingStatus `json:"status,omitempty,omitzero"`
}

// ClusterResourceBindingList is a list of ClusterResourceBindings.
//
// +kubebuilder:object:root=true
type ClusterResourceBindingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterResourceBinding `json:"items"`
}
