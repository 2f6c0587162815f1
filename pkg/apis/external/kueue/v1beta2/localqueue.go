package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LocalQueue is the way from a namespace into a ClusterQueue.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
// +kubebuilder:resource:shortName={queue,queues,lq}
// +kubebuilder:printcolumn:name="ClusterQueue",type=string,JSONPath=`.spec.clusterQueue`
// +kubebuilder:printcolumn:name="Pending Workloads",type=integer,JSONPath=`.status.pendingWorkloads`
// +kubebuilder:printcolumn:name="Admitted Workloads",type=integer,JSONPath=`.status.admittedWorkloads`
type LocalQueue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   LocalQueueSpec   `json:"spec,omitempty"`
	Status LocalQueueStatus `json:"status,omitempty"`
}

// LocalQueueList is a list of LocalQueue objects.
//
// +kubebuilder:object:root=true
type LocalQueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []LocalQueue `json:"items"`
}

// LocalQueueSpec names the ClusterQueue.
type LocalQueueSpec struct {
	// ClusterQueue cannot change.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change"
	ClusterQueue ObjectName `json:"clusterQueue,omitempty"`
	// StopPolicy stops admission through this queue.
	// +kubebuilder:default=None
	StopPolicy *StopPolicy `json:"stopPolicy,omitempty"`
	// FairSharing has no effect.
	FairSharing *FairSharing `json:"fairSharing,omitempty"`
}

// LocalQueueStatus counts the queue's Workloads.
type LocalQueueStatus struct {
	// Conditions holds Active.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// PendingWorkloads wait for quota.
	// +optional
	PendingWorkloads int32 `json:"pendingWorkloads"`
	// ReservingWorkloads hold quota.
	// +optional
	ReservingWorkloads int32 `json:"reservingWorkloads"`
	// AdmittedWorkloads hold quota and have passed their checks.
	// +optional
	AdmittedWorkloads int32 `json:"admittedWorkloads"`
	// FlavorsReservation is the quota that is held.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsReservation []LocalFlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorsUsage is the part that admitted Workloads hold.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsUsage []LocalFlavorUsage `json:"flavorsUsage,omitempty"`
	// FairSharing is never set by the hub.
	FairSharing *LocalFairSharingStatus `json:"fairSharing,omitempty"`
}

// LocalFlavorUsage is the use of one flavor.
type LocalFlavorUsage struct {
	Name ObjectName `json:"name"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Resources []LocalResourceUsage `json:"resources"`
}

// LocalResourceUsage is the use of one resource.
type LocalResourceUsage struct {
	Name  corev1.ResourceName `json:"name"`
	Total resource.Quantity   `json:"total,omitempty"`
}

// LocalFairSharingStatus is never set by the hub.
type LocalFairSharingStatus struct {
	WeightedShare              int64                       `json:"weightedShare"`
	AdmissionFairSharingStatus *AdmissionFairSharingStatus `json:"admissionFairSharingStatus,omitempty"`
}

// AdmissionFairSharingStatus is never set by the hub.
type AdmissionFairSharingStatus struct {
	ConsumedResources corev1.ResourceList `json:"consumedResources"`
	LastUpdate        metav1.Time         `json:"lastUpdate"`
}
