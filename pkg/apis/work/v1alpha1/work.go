package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Work is the desired state of one object on one member cluster. The hub computes Works from the objects and their
// bindings and does not store them, so only their status can be written.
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

	// Spec is the desired state on the member cluster.
	Spec WorkSpec `json:"spec"`
	// Status is what the member's agent has reported.
	Status WorkStatus `json:"status,omitempty,omitzero"`
}

// WorkSpec is the desired state of an object on a member cluster.
type WorkSpec struct {
	// Workload holds the manifest to apply.
	Workload Workload `json:"workload,omitempty"`
	// SuspendDispatching leaves the member's copy as it is. It does not stop a deletion.
	SuspendDispatching *bool `json:"suspendDispatching,omitempty"`
	// PreserveResourcesOnDeletion leaves the copy running, unmanaged, when the Work is deleted.
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`
	// Withdrawal says why and how the copy is to be removed. It is set only on a terminating Work.
	Withdrawal *WithdrawalTerms `json:"withdrawal,omitempty"`
}

// WithdrawalTerms are the hub's input to the decision whether to delete a copy. The agent also checks whether it holds data.
type WithdrawalTerms struct {
	// Cause is why the copy is no longer wanted. Only TemplateDeleted allows data to be deleted with it.
	Cause WithdrawalCause `json:"cause,omitempty"`
	// WithdrawnEarlier is true if the object was deleted on the hub after the copy had been withdrawn for another cause.
	WithdrawnEarlier bool `json:"withdrawnEarlier,omitempty"`
	// Protected is true if the object on the hub had the deletion-protected label, which may not have reached the copy.
	Protected bool `json:"protected,omitempty"`
	// Exclusive is true if the copy's replacement is not created until the copy's pods are gone.
	Exclusive bool `json:"exclusive,omitempty"`
	// OrphanPods deletes the copy but not its pods, because the object on the hub was deleted in that way.
	OrphanPods bool `json:"orphanPods,omitempty"`
	// Prune deletes a retained copy together with its data. It is set by karmadactl prune.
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

// Retention is an agent's report that it has kept a copy which is no longer wanted.
type Retention struct {
	// Retained says why the member kept the copy. It is empty if the copy was not retained.
	Retained string `json:"retained,omitempty"`
	// Running is true if the retained copy may still run pods.
	Running bool `json:"running,omitempty"`
}

// Workload holds a Work's object.
type Workload struct {
	// Manifests holds the object. It always has exactly one item.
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
	// Conditions are Applied and Dispatching. Their observedGeneration says which generation of the Work they describe.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ManifestStatuses reports on the copy. It has one item while the member has the copy.
	ManifestStatuses []ManifestStatus `json:"manifestStatuses,omitempty"`
	// Withdrawn echoes the Work's flotilla.dev/withdrawal annotation to confirm that the copy is deleted, released or retained.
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
	// Health says whether the copy is healthy.
	Health Health `json:"health,omitempty"`
}

// ResourceIdentifier names an object on a member.
type ResourceIdentifier struct {
	// Ordinal is the index of the object in the Work's manifests.
	Ordinal int `json:"ordinal"`
	// Group is the API group of the object.
	Group string `json:"group,omitempty"`
	// Version is the API version of the object.
	Version string `json:"version"`
	// Kind is the kind of the object.
	Kind string `json:"kind"`
	// Resource is the plural name of the resource, as used in URLs.
	Resource string `json:"resource"`
	// Namespace is the namespace of the object. It is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
	// Name is the name of the object.
	Name string `json:"name"`
}

// Health says whether a copy is working as intended.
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
