package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProvisioningRequestConfig configures an admission check that asks an autoscaler for nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=prc
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
type ProvisioningRequestConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProvisioningRequestConfigSpec `json:"spec,omitempty"`
}

// ProvisioningRequestConfigList is a list of ProvisioningRequestConfig objects.
//
// +kubebuilder:object:root=true
type ProvisioningRequestConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProvisioningRequestConfig `json:"items"`
}

// ProvisioningRequestConfigSpec says what to request from the autoscaler, and how to retry.
type ProvisioningRequestConfigSpec struct {
	// ProvisioningClassName is passed to the autoscaler.
	// +kubebuilder:validation:MinLength=1
	ProvisioningClassName ObjectName `json:"provisioningClassName"`
	// Parameters are passed to the autoscaler.
	// +kubebuilder:validation:MaxProperties=100
	Parameters map[string]Parameter `json:"parameters,omitempty"`
	// ManagedResources limits requests to the pod sets that request one of these resources. If it is empty, all are included.
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	ManagedResources []corev1.ResourceName `json:"managedResources,omitempty"`
	// RetryStrategy says how a failed request is retried.
	// +kubebuilder:default={backoffLimitCount:3,backoffBaseSeconds:60,backoffMaxSeconds:1800}
	RetryStrategy *RetryStrategy `json:"retryStrategy,omitempty"`
	// PodSetUpdates copies details from a provisioned request to the admitted pods.
	PodSetUpdates *ProvisioningPodSetUpdates `json:"podSetUpdates,omitempty"`
	// PodSetMergePolicy merges similar pod sets into one item of the request.
	PodSetMergePolicy *PodSetMergePolicy `json:"podSetMergePolicy,omitempty"`
}

// Parameter is a value for the autoscaler.
//
// +kubebuilder:validation:MaxLength=255
type Parameter string

// RetryStrategy is an exponential back-off.
type RetryStrategy struct {
	// BackoffLimitCount is the number of retries.
	// +kubebuilder:default=3
	BackoffLimitCount *int32 `json:"backoffLimitCount,omitempty"`
	// BackoffBaseSeconds is the first wait, which then doubles.
	// +kubebuilder:default=60
	BackoffBaseSeconds *int32 `json:"backoffBaseSeconds,omitempty"`
	// BackoffMaxSeconds is the longest wait.
	// +kubebuilder:default=1800
	BackoffMaxSeconds *int32 `json:"backoffMaxSeconds,omitempty"`
}

// ProvisioningPodSetUpdates lists what admitted pods take from their request.
type ProvisioningPodSetUpdates struct {
	// NodeSelector lists the entries to add to the pods' nodeSelector.
	// +listType=map
	// +listMapKey=key
	// +kubebuilder:validation:MaxItems=8
	NodeSelector []NodeSelectorFromDetail `json:"nodeSelector,omitempty"`
}

// NodeSelectorFromDetail is one item of a nodeSelector.
type NodeSelectorFromDetail struct {
	// Key is the node label to select by.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$`
	Key string `json:"key"`
	// ValueFromProvisioningClassDetail is a key of the request's status.provisioningClassDetails.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32768
	ValueFromProvisioningClassDetail string `json:"valueFromProvisioningClassDetail"`
}

// PodSetMergePolicy says which pod sets are alike.
//
// +kubebuilder:validation:Enum=IdenticalPodTemplates;IdenticalWorkloadSchedulingRequirements
type PodSetMergePolicy string

// The values of PodSetMergePolicy.
const (
	IdenticalPodTemplates                   PodSetMergePolicy = "IdenticalPodTemplates"
	IdenticalWorkloadSchedulingRequirements PodSetMergePolicy = "IdenticalWorkloadSchedulingRequirements"
)
