package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// ClusterQueue is a pool of quota across all member clusters, with the rules for sharing it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cq
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:deprecatedversion:warning="This version is deprecated. Use v1beta2 instead."
// +kubebuilder:printcolumn:name="Cohort",type=string,JSONPath=`.spec.cohort`
// +kubebuilder:printcolumn:name="Strategy",type=string,JSONPath=`.spec.queueingStrategy`,priority=1
// +kubebuilder:printcolumn:name="Pending Workloads",type=integer,JSONPath=`.status.pendingWorkloads`
// +kubebuilder:printcolumn:name="Admitted Workloads",type=integer,JSONPath=`.status.admittedWorkloads`,priority=1
type ClusterQueue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterQueueSpec   `json:"spec,omitempty"`
	Status ClusterQueueStatus `json:"status,omitempty"`
}

// ClusterQueueList is a list of ClusterQueue objects.
//
// +kubebuilder:object:root=true
type ClusterQueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterQueue `json:"items"`
}

// ClusterQueueSpec holds the quota and the rules.
//
// +kubebuilder:validation:XValidation:rule="has(self.cohort) || !has(self.resourceGroups) || !self.resourceGroups.exists(g, g.flavors.exists(f, f.resources.exists(r, has(r.borrowingLimit))))",message="a borrowingLimit needs a cohort to borrow from"
type ClusterQueueSpec struct {
	// ResourceGroups holds the quota. A pod set is assigned one flavor from each group whose resources it requests.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	ResourceGroups []kueue.ResourceGroup `json:"resourceGroups,omitempty"`
	// Cohort names the group of ClusterQueues that can borrow unused quota from each other.
	Cohort kueue.ObjectName `json:"cohort,omitempty"`
	// QueueingStrategy says whether a Workload that does not fit blocks those behind it.
	// +kubebuilder:default=BestEffortFIFO
	QueueingStrategy kueue.QueueingStrategy `json:"queueingStrategy,omitempty"`
	// NamespaceSelector selects the namespaces that may use the queue. If it is not set none may, and {} selects all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// FlavorFungibility says whether to try the next flavor when one fits only by borrowing or preempting.
	// +kubebuilder:default={}
	FlavorFungibility *FlavorFungibility `json:"flavorFungibility,omitempty"`
	// Preemption says which Workloads a pending Workload may preempt.
	// +kubebuilder:default={}
	Preemption *kueue.Preemption `json:"preemption,omitempty"`
	// AdmissionChecks names the checks that Workloads must pass.
	// +kubebuilder:validation:MaxItems=64
	AdmissionChecks []kueue.CheckName `json:"admissionChecks,omitempty"`
	// AdmissionChecksStrategy is used instead of admissionChecks when some checks apply only to certain flavors.
	AdmissionChecksStrategy *AdmissionChecksStrategy `json:"admissionChecksStrategy,omitempty"`
	// StopPolicy stops new admissions (Hold), or also evicts the admitted Workloads (HoldAndDrain).
	// +kubebuilder:default=None
	StopPolicy *kueue.StopPolicy `json:"stopPolicy,omitempty"`
	// FairSharing has no effect.
	FairSharing *kueue.FairSharing `json:"fairSharing,omitempty"`
	// AdmissionScope has no effect.
	AdmissionScope *kueue.AdmissionScope `json:"admissionScope,omitempty"`
}

// FlavorFungibility says whether to try the next flavor when one fits only by borrowing or preempting.
//
// +kubebuilder:validation:XValidation:rule="!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt].all(p, p == 'TryNextFlavor')",message="a preference needs TryNextFlavor in both whenCanBorrow and whenCanPreempt"
type FlavorFungibility struct {
	// WhenCanBorrow says whether to try the next flavor when this one fits by borrowing.
	// +kubebuilder:default=MayStopSearch
	// +kubebuilder:validation:Enum=MayStopSearch;TryNextFlavor;Borrow
	WhenCanBorrow string `json:"whenCanBorrow,omitempty"`
	// WhenCanPreempt says whether to try the next flavor when this one fits by preempting.
	// +kubebuilder:default=TryNextFlavor
	// +kubebuilder:validation:Enum=MayStopSearch;TryNextFlavor;Preempt
	WhenCanPreempt string `json:"whenCanPreempt,omitempty"`
	// Preference chooses between borrowing and preempting when both policies are TryNextFlavor.
	Preference *kueue.FungibilityPreference `json:"preference,omitempty"`
}

// The names that MayStopSearch also has in this version.
const (
	Borrow  = "Borrow"
	Preempt = "Preempt"
)

// AdmissionChecksStrategy lists checks.
type AdmissionChecksStrategy struct {
	// +kubebuilder:validation:MaxItems=64
	AdmissionChecks []kueue.AdmissionCheckRule `json:"admissionChecks,omitempty"`
}

// ClusterQueueStatus counts the queue's Workloads.
type ClusterQueueStatus struct {
	// Conditions holds the Active condition.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// FlavorsReservation is the quota that Workloads have reserved, by flavor.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsReservation []kueue.FlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorsUsage is the part of the reserved quota that admitted Workloads use.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsUsage []kueue.FlavorUsage `json:"flavorsUsage,omitempty"`
	// PendingWorkloads counts the Workloads that are waiting for quota.
	// +optional
	PendingWorkloads int32 `json:"pendingWorkloads"`
	// ReservingWorkloads counts the Workloads that have reserved quota.
	// +optional
	ReservingWorkloads int32 `json:"reservingWorkloads"`
	// AdmittedWorkloads counts the Workloads that have reserved quota and passed their admission checks.
	// +optional
	AdmittedWorkloads int32 `json:"admittedWorkloads"`
	// FairSharing is never set by the hub.
	FairSharing *kueue.LocalFairSharingStatus `json:"fairSharing,omitempty"`
	// PendingWorkloadsStatus is not stored.
	PendingWorkloadsStatus *PendingWorkloadsStatus `json:"pendingWorkloadsStatus,omitempty"`
}

// PendingWorkloadsStatus is not stored.
type PendingWorkloadsStatus struct {
	// +listType=atomic
	Head           []PendingWorkload `json:"clusterQueuePendingWorkload,omitempty"`
	LastChangeTime metav1.Time       `json:"lastChangeTime"`
}

// PendingWorkload is not stored.
type PendingWorkload struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}
