package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// LocalQueue is a namespaced queue through which jobs are submitted to a ClusterQueue.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:deprecatedversion:warning="This version is deprecated. Use v1beta2 instead."
// +kubebuilder:resource:shortName={queue,queues,lq}
// +kubebuilder:printcolumn:name="ClusterQueue",type=string,JSONPath=`.spec.clusterQueue`
// +kubebuilder:printcolumn:name="Pending Workloads",type=integer,JSONPath=`.status.pendingWorkloads`
// +kubebuilder:printcolumn:name="Admitted Workloads",type=integer,JSONPath=`.status.admittedWorkloads`
type LocalQueue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   kueue.LocalQueueSpec `json:"spec,omitempty"`
	Status LocalQueueStatus     `json:"status,omitempty"`
}

// LocalQueueList is a list of LocalQueue objects.
//
// +kubebuilder:object:root=true
type LocalQueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []LocalQueue `json:"items"`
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
	FlavorsReservation []kueue.LocalFlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorUsage is the part of the reserved quota that admitted Workloads use.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorUsage []kueue.LocalFlavorUsage `json:"flavorUsage,omitempty"`
	// FairSharing is never set by the hub.
	FairSharing *kueue.LocalFairSharingStatus `json:"fairSharing,omitempty"`
	// Flavors is not stored.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Flavors []LocalFlavor `json:"flavors,omitempty"`
}

// LocalFlavor is not stored.
type LocalFlavor struct {
	Name kueue.ObjectName `json:"name"`
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	Resources []corev1.ResourceName `json:"resources,omitempty"`
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=8
	NodeLabels map[string]string `json:"nodeLabels,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	NodeTaints []corev1.Taint  `json:"nodeTaints,omitempty"`
	Topology   *FlavorTopology `json:"topology,omitempty"`
}

// FlavorTopology is not stored.
type FlavorTopology struct {
	Name kueue.ObjectName `json:"name"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Levels []string `json:"levels"`
}
