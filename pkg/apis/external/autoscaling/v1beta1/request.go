package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProvisioningRequest asks a cluster's autoscaler for the capacity to run a set of pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName={provreq,provreqs}
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
type ProvisioningRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change"
	// +required
	Spec   ProvisioningRequestSpec   `json:"spec,omitempty"`
	Status ProvisioningRequestStatus `json:"status,omitempty"`
}

// ProvisioningRequestList is a list of ProvisioningRequest objects.
//
// +kubebuilder:object:root=true
type ProvisioningRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProvisioningRequest `json:"items"`
}

// ProvisioningRequestSpec describes the pods that need capacity. It is immutable.
type ProvisioningRequestSpec struct {
	// PodSets lists the pods that need capacity.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	PodSets []PodSet `json:"podSets"`
	// ProvisioningClassName selects how the autoscaler provides the capacity.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	ProvisioningClassName string `json:"provisioningClassName"`
	// Parameters are passed to the autoscaler. Their meaning depends on the provisioning class.
	// +kubebuilder:validation:MaxProperties=100
	Parameters map[string]Parameter `json:"parameters,omitempty"`
}

// Parameter is a value for the autoscaler.
//
// +kubebuilder:validation:MaxLength=255
type Parameter string

// PodSet is a number of pods that have the same template.
type PodSet struct {
	// PodTemplateRef names a PodTemplate in the same namespace.
	PodTemplateRef Reference `json:"podTemplateRef"`
	// Count is the number of pods.
	// +kubebuilder:validation:Minimum=1
	Count int32 `json:"count"`
}

// Reference names an object of the namespace.
type Reference struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name,omitempty"`
}

// ProvisioningRequestStatus is written by the autoscaler.
type ProvisioningRequestStatus struct {
	// Conditions report the autoscaler's progress with the request.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ProvisioningClassDetails are results from the autoscaler. Their meaning depends on the provisioning class.
	// +kubebuilder:validation:MaxProperties=64
	ProvisioningClassDetails map[string]string `json:"provisioningClassDetails,omitempty"`
}

// Conditions that an autoscaler sets.
const (
	Accepted        = "Accepted"
	Provisioned     = "Provisioned"
	Failed          = "Failed"
	BookingExpired  = "BookingExpired"
	CapacityRevoked = "CapacityRevoked"
)
