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
	// Withdrawal says why and how the copy is to go. Only a terminating Work has it.
	Withdrawal *WithdrawalTerms `json:"withdrawal,omitempty"`
}

// WithdrawalTerms are the hub's part of the decision whether a copy is deleted. The agent adds what the copy holds.
type WithdrawalTerms struct {
	// Cause is why the copy is no longer wanted. Only TemplateDeleted lets data go.
	Cause WithdrawalCause `json:"cause,omitempty"`
	// WithdrawnEarlier is set if the template was deleted after the copy had been withdrawn for another cause.
	WithdrawnEarlier bool `json:"withdrawnEarlier,omitempty"`
	// Protected is set if the template had the label deletion-protected, which may not have reached the copy.
	Protected bool `json:"protected,omitempty"`
	// Exclusive is set if the copy's replacement waits until the copy's pods are gone.
	Exclusive bool `json:"exclusive,omitempty"`
	// OrphanPods deletes the copy and leaves its pods, as the deletion of its template asked.
	OrphanPods bool `json:"orphanPods,omitempty"`
	// Prune deletes a retained copy with all that it holds. karmadactl prune sets it.
	Prune bool `json:"prune,omitempty"`
}

// WithdrawalCause is why a copy is no longer wanted.
type WithdrawalCause string

// The causes of a withdrawal.
const (
	CauseTemplateDeleted WithdrawalCause = "TemplateDeleted"
	CausePlacement       WithdrawalCause = "Placement"
	CauseEviction        WithdrawalCause = "Eviction"
	CauseDependency      WithdrawalCause = "Dependency"
	CauseQueue           WithdrawalCause = "Queue"
	CauseUnjoin          WithdrawalCause = "Unjoin"
)

// Retention is an agent's answer that it has kept a copy which is no longer wanted.
type Retention struct {
	// Retained is the reason. It is empty if the copy was not retained.
	Retained string `json:"retained,omitempty"`
	// Running is set if the retained copy may still run pods.
	Running bool `json:"running,omitempty"`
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
	// Withdrawn confirms that the copy is gone, released or retained, by quoting the Work's flotilla.dev/withdrawal
	// annotation.
	Withdrawn string `json:"withdrawn,omitempty"`

	Retention `json:",inline"`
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
