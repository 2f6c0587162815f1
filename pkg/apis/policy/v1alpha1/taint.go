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

	// Spec says which taints, where and when.
	Spec TaintPolicySpec `json:"spec"`
}

// TaintPolicySpec says which taints go on which clusters, and when.
type TaintPolicySpec struct {
	// TargetClusters limits the policy to some clusters.
	TargetClusters *ClusterAffinity `json:"targetClusters,omitempty"`
	// AddOnConditions add the taints when all of them hold. An empty list never does.
	AddOnConditions []ConditionMatch `json:"addOnConditions,omitempty"`
	// RemoveOnConditions remove the taints when all of them hold. An empty list never does.
	RemoveOnConditions []ConditionMatch `json:"removeOnConditions,omitempty"`
	// Taints are told apart by key and effect.
	// +kubebuilder:validation:MinItems=1
	Taints []Taint `json:"taints"`
}

// ConditionMatch tests one condition of a cluster. An absent condition never matches.
type ConditionMatch struct {
	// ConditionType names the condition.
	ConditionType string `json:"conditionType"`
	// Operator is In or NotIn.
	Operator corev1.NodeSelectorOperator `json:"operator"`
	// StatusValues are among True, False and Unknown.
	StatusValues []metav1.ConditionStatus `json:"statusValues"`
}

// Taint is a taint to put on a cluster.
type Taint struct {
	// Key of the taint.
	Key string `json:"key"`
	// Effect is NoSchedule, or NoExecute to evict the workloads that do not tolerate it.
	Effect corev1.TaintEffect `json:"effect"`
	// Value of the taint.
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
