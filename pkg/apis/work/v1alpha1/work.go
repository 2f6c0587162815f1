package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Work is one object as one member should have it. The hub computes Works from templates and bindings and does
// not store them, so only their status can be written.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wk,categories=karmada-io
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Workload-Kind,type=string,JSONPath=`.spec.workload.manifests[*].kind`
// +kubebuilder:printcolumn:name=Applied,type=string,JSONPath=`.status.conditions[?(@.type=="Applied")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Work struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is what the member should have.
	Spec WorkSpec `json:"spec"`
	// Status is the agent's report.
	Status WorkStatus `json:"status,omitempty,omitzero"`
}

// WorkSpec is what a member should have.
type WorkSpec struct {
	// Workload holds the object.
	Workload Workload `json:"workload,omitempty"`
	// SuspendDispatching leaves the member's copy as it is. It does not stop a deletion.
	SuspendDispatching *bool `json:"suspendDispatching,omitempty"`
	// PreserveResourcesOnDeletion leaves the copy running, unmanaged, when the Work is deleted.
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`
}

// Workload holds a Work's object.
type Workload struct {
	// Manifests has exactly one item.
	Manifests []Manifest `json:"manifests,omitempty"`
}

// Manifest is a whole Kubernetes object.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Manifest struct {
	runtime.RawExtension `json:",inline"`
}

// WorkStatus is an agent's report.
type WorkStatus struct {
	// Conditions are Applied and Dispatching. Their observedGeneration says which Work they are about.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ManifestStatuses has one item while the member has the copy.
	ManifestStatuses []ManifestStatus `json:"manifestStatuses,omitempty"`
	// Withdrawn confirms that the copy is gone or released, by quoting the Work's flotilla.dev/withdrawal annotation.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// ManifestStatus is the state of a member's copy.
type ManifestStatus struct {
	// Identifier names the copy.
	Identifier ResourceIdentifier `json:"identifier"`
	// Status is the part of the copy's status that the hub needs.
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`
	// Health of the copy.
	Health Health `json:"health,omitempty"`
}

// ResourceIdentifier names an object on a member.
type ResourceIdentifier struct {
	// Ordinal is its index in the Work's manifests.
	Ordinal int `json:"ordinal"`
	// Group of its API.
	Group string `json:"group,omitempty"`
	// Version of its API.
	Version string `json:"version"`
	// Kind of the object.
	Kind string `json:"kind"`
	// Resource is the plural used in URLs.
	Resource string `json:"resource"`
	// Namespace of the object, if it has one.
	Namespace string `json:"namespace,omitempty"`
	// Name of the object.
	Name string `json:"name"`
}

// Health says whether a copy does its job.
//
// +kubebuilder:validation:Enum=Healthy;Unhealthy;Unknown
type Health string

// The states of health.
const (
	Healthy       Health = "Healthy"
	Unhealthy     Health = "Unhealthy"
	HealthUnknown Health = "Unknown"
)

// WorkList is a list of Works.
//
// +kubebuilder:object:root=true
type WorkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Work `json:"items"`
}
