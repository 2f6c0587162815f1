package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
)

// ProvisioningRequest asks a cluster's autoscaler for the capacity to run a set of pods.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName={provreq,provreqs}
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
type ProvisioningRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change"
	// +required
	Spec   v1beta1.ProvisioningRequestSpec   `json:"spec,omitempty"`
	Status v1beta1.ProvisioningRequestStatus `json:"status,omitempty"`
}

// ProvisioningRequestList is a list of ProvisioningRequest objects.
//
// +kubebuilder:object:root=true
type ProvisioningRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProvisioningRequest `json:"items"`
}
