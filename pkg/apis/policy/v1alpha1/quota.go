package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels that name a FederatedResourceQuota on its Works.
const (
	QuotaNamespaceLabel = "federatedresourcequota.karmada.io/namespace"
	QuotaNameLabel      = "federatedresourcequota.karmada.io/name"
)

// FederatedResourceQuota limits the resources that a namespace may use across all member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Overall,type=string,JSONPath=`.status.overall`
// +kubebuilder:printcolumn:name=Overall_Used,type=string,JSONPath=`.status.overallUsed`
type FederatedResourceQuota struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec holds the limits.
	Spec QuotaSpec `json:"spec"`
	// Status reports the current usage.
	Status QuotaStatus `json:"status,omitempty,omitzero"`
}

// QuotaSpec holds a namespace's limits.
type QuotaSpec struct {
	// Overall is the limit for all member clusters together.
	Overall corev1.ResourceList `json:"overall"`
	// StaticAssignments split the limit among clusters. Each of them gets a ResourceQuota with this quota's name.
	StaticAssignments []StaticAssignment `json:"staticAssignments,omitempty"`
}

// StaticAssignment is one cluster's part of a quota.
type StaticAssignment struct {
	// ClusterName names the cluster.
	ClusterName string `json:"clusterName"`
	// Hard is the limit in that cluster.
	Hard corev1.ResourceList `json:"hard"`
}

// QuotaStatus holds what a namespace uses.
type QuotaStatus struct {
	// Overall is the limit that is being enforced.
	Overall corev1.ResourceList `json:"overall,omitempty"`
	// OverallUsed is the usage in all member clusters together.
	OverallUsed corev1.ResourceList `json:"overallUsed,omitempty"`
	// AggregatedStatus reports the ResourceQuota of each cluster in staticAssignments.
	AggregatedStatus []ClusterQuotaStatus `json:"aggregatedStatus,omitempty"`
}

// ClusterQuotaStatus is the status of one cluster's ResourceQuota.
type ClusterQuotaStatus struct {
	// ClusterName names the cluster.
	ClusterName string `json:"clusterName"`

	corev1.ResourceQuotaStatus `json:",inline"`
}

// FederatedResourceQuotaList is a list of FederatedResourceQuotas.
//
// +kubebuilder:object:root=true
type FederatedResourceQuotaList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []FederatedResourceQuota `json:"items"`
}
