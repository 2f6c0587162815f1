package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LocalQueue is a namespaced queue through which jobs are submitted to a ClusterQueue.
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
	// ClusterQueue names the ClusterQueue that admits this queue's Workloads. It is immutable.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot change"
	ClusterQueue ObjectName `json:"clusterQueue,omitempty"`
	// StopPolicy stops new admissions through this queue (Hold), or also evicts its admitted Workloads (HoldAndDrain).
	// +kubebuilder:default=None
	StopPolicy *StopPolicy `json:"stopPolicy,omitempty"`
	// FairSharing has no effect.
	FairSharing *FairSharing `json:"fairSharing,omitempty"`
}

// LocalQueueStatus counts the queue's Workloads.
type LocalQueueStatus struct {
	// Conditions holds the Active condition.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// PendingWorkloads counts the Workloads that are waiting for quota.
	// +optional
	PendingWorkloads int32 `json:"pendingWorkloads"`
	// ReservingWorkloads counts the Workloads that have reserved quota.
	// +optional
	ReservingWorkloads int32 `json:"reservingWorkloads"`
	// AdmittedWorkloads counts the Workloads that have reserved quota and passed their admission checks.
	// +optional
	AdmittedWorkloads int32 `json:"admittedWorkloads"`
	// FlavorsReservation is the quota that Workloads have reserved, by flavor.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsReservation []LocalFlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorsUsage is the part of the reserved quota that admitted Workloads use.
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
