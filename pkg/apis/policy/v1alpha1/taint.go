package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterTaintPolicy adds taints to clusters, and removes them, as the clusters' conditions change.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type ClusterTaintPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which taints are set on which clusters, and when.
	Spec TaintPolicySpec `json:"spec"`
}

// TaintPolicySpec says which taints go on which clusters, and when.
type TaintPolicySpec struct {
	// TargetClusters limits the policy to the selected clusters.
	TargetClusters *ClusterAffinity `json:"targetClusters,omitempty"`
	// AddOnConditions adds the taints when all of these conditions match. An empty list never matches.
	AddOnConditions []ConditionMatch `json:"addOnConditions,omitempty"`
	// RemoveOnConditions removes the taints when all of these conditions match. An empty list never matches.
	RemoveOnConditions []ConditionMatch `json:"removeOnConditions,omitempty"`
	// Taints are the taints to add or remove. A taint is identified by its key and effect.
	// +kubebuilder:validation:MinItems=1
	Taints []Taint `json:"taints"`
}

// ConditionMatch tests one condition of a cluster. An absent condition never matches.
type ConditionMatch struct {
	// ConditionType is the type of the cluster's condition, such as Ready.
	ConditionType string `json:"conditionType"`
	// Operator is In or NotIn.
	Operator corev1.NodeSelectorOperator `json:"operator"`
	// StatusValues lists the statuses to compare with: True, False or Unknown.
	StatusValues []metav1.ConditionStatus `json:"statusValues"`
}

// Taint is a taint to put on a cluster.
type Taint struct {
	// Key is the key of the taint.
	Key string `json:"key"`
	// Effect is NoSchedule, or NoExecute to evict the workloads that do not tolerate it.
	Effect corev1.TaintEffect `json:"effect"`
	// Value is the value of the taint.
	Value string `json:"value,omitempty"`
}

// ClusterTaintPolicyList is a list of ClusterTaintPolicies.
//
// +kubebuilder:object:root=true
type ClusterTaintPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterTaintPolicy `json:"items"`
}
