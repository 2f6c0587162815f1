package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// AdmissionCheck is a step that a Workload must pass between reserving quota and starting.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=ac
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:deprecatedversion:warning="This version is deprecated. Use v1beta2 instead."
type AdmissionCheck struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AdmissionCheckSpec         `json:"spec,omitempty"`
	Status kueue.AdmissionCheckStatus `json:"status,omitempty"`
}

// AdmissionCheckList is a list of AdmissionCheck objects.
//
// +kubebuilder:object:root=true
type AdmissionCheckList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []AdmissionCheck `json:"items"`
}

// AdmissionCheckSpec says which controller carries out the check.
type AdmissionCheckSpec struct {
	kueue.AdmissionCheckSpec `json:",inline"`

	// RetryDelayMinutes has no effect, and is not stored.
	// +kubebuilder:default=15
	RetryDelayMinutes *int64 `json:"retryDelayMinutes,omitempty"`
}
