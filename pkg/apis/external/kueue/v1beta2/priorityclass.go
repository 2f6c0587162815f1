package v1beta2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WorkloadPriorityClass gives Workloads a priority in the queue, without changing the priority of their pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=wpc
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Value",type=integer,JSONPath=`.value`
type WorkloadPriorityClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Value is the priority. Workloads with a higher value are admitted first.
	Value int32 `json:"value"`
	// Description says when to use the class.
	// +kubebuilder:validation:MaxLength=2048
	Description string `json:"description,omitempty"`
}

// WorkloadPriorityClassList is a list of WorkloadPriorityClass objects.
//
// +kubebuilder:object:root=true
type WorkloadPriorityClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadPriorityClass `json:"items"`
}
