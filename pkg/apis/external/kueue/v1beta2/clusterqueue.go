package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterQueue is a pool of fleet-wide quota, with the rules for sharing it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cq
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Cohort",type=string,JSONPath=`.spec.cohortName`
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
// +kubebuilder:validation:XValidation:rule="has(self.cohortName) || !has(self.resourceGroups) || !self.resourceGroups.exists(g, g.flavors.exists(f, f.resources.exists(r, has(r.borrowingLimit))))",message="a borrowingLimit needs a cohort to borrow from"
type ClusterQueueSpec struct {
	// ResourceGroups hold the quota. A pod set gets one flavor of each group that it needs.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	ResourceGroups []ResourceGroup `json:"resourceGroups,omitempty"`
	// CohortName joins the queues that borrow from each other.
	CohortName ObjectName `json:"cohortName,omitempty"`
	// QueueingStrategy says whether a Workload that does not fit blocks those behind it.
	// +kubebuilder:default=BestEffortFIFO
	QueueingStrategy QueueingStrategy `json:"queueingStrategy,omitempty"`
	// NamespaceSelector says who may use the queue. Absent means nobody, and {} everybody.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// FlavorFungibility says where the search for a flavor stops.
	// +kubebuilder:default={}
	FlavorFungibility *FlavorFungibility `json:"flavorFungibility,omitempty"`
	// Preemption says whom a Workload may evict.
	// +kubebuilder:default={}
	Preemption *Preemption `json:"preemption,omitempty"`
	// AdmissionChecksStrategy lists the checks that Workloads must pass.
	AdmissionChecksStrategy *AdmissionChecksStrategy `json:"admissionChecksStrategy,omitempty"`
	// StopPolicy stops admission.
	// +kubebuilder:default=None
	StopPolicy *StopPolicy `json:"stopPolicy,omitempty"`
	// FairSharing has no effect.
	FairSharing *FairSharing `json:"fairSharing,omitempty"`
	// AdmissionScope has no effect.
	AdmissionScope *AdmissionScope `json:"admissionScope,omitempty"`
	// ConcurrentAdmissionPolicy has no effect.
	ConcurrentAdmissionPolicy *ConcurrentAdmissionPolicy `json:"concurrentAdmissionPolicy,omitempty"`
}

// ResourceGroup is resources that come from the same node.
//
// +kubebuilder:validation:XValidation:rule="self.flavors.all(f, f.resources.size() == self.coveredResources.size())",message="each flavor must list all of coveredResources, and no more"
type ResourceGroup struct {
	// CoveredResources names them.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	CoveredResources []corev1.ResourceName `json:"coveredResources"`
	// Flavors are tried in order.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Flavors []FlavorQuotas `json:"flavors"`
}

// FlavorQuotas is the quota in one flavor.
type FlavorQuotas struct {
	// Name names a ResourceFlavor.
	Name ObjectName `json:"name"`
	// Resources lists the covered resources, in their order.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Resources []ResourceQuota `json:"resources"`
}

// ResourceQuota is the quota of one resource in one flavor.
type ResourceQuota struct {
	// Name names the resource.
	Name corev1.ResourceName `json:"name"`
	// NominalQuota is the queue's own.
	NominalQuota resource.Quantity `json:"nominalQuota"`
	// BorrowingLimit is the most that it takes from its cohort. Absent means no limit.
	BorrowingLimit *resource.Quantity `json:"borrowingLimit,omitempty"`
	// LendingLimit is the most that it lends. Absent means all.
	LendingLimit *resource.Quantity `json:"lendingLimit,omitempty"`
}

// QueueingStrategy says what happens behind a Workload that does not fit.
//
// +kubebuilder:validation:Enum=StrictFIFO;BestEffortFIFO
type QueueingStrategy string

// The values of QueueingStrategy.
const (
	StrictFIFO     QueueingStrategy = "StrictFIFO"
	BestEffortFIFO QueueingStrategy = "BestEffortFIFO"
)

// FlavorFungibility says where the search for a flavor stops.
//
// +kubebuilder:validation:XValidation:rule="!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt].all(p, p == 'TryNextFlavor')",message="a preference needs TryNextFlavor in both whenCanBorrow and whenCanPreempt"
type FlavorFungibility struct {
	// WhenCanBorrow applies at a flavor that fits by borrowing.
	// +kubebuilder:default=MayStopSearch
	WhenCanBorrow FungibilityPolicy `json:"whenCanBorrow,omitempty"`
	// WhenCanPreempt applies at a flavor that fits by preempting.
	// +kubebuilder:default=TryNextFlavor
	WhenCanPreempt FungibilityPolicy `json:"whenCanPreempt,omitempty"`
	// Preference chooses between the two when neither stops the search.
	Preference *FungibilityPreference `json:"preference,omitempty"`
}

// FungibilityPolicy says whether to look further.
//
// +kubebuilder:validation:Enum=MayStopSearch;TryNextFlavor
type FungibilityPolicy string

// The values of FungibilityPolicy.
const (
	MayStopSearch FungibilityPolicy = "MayStopSearch"
	TryNextFlavor FungibilityPolicy = "TryNextFlavor"
)

// FungibilityPreference ranks borrowing against preemption.
//
// +kubebuilder:validation:Enum=BorrowingOverPreemption;PreemptionOverBorrowing
type FungibilityPreference string

// The values of FungibilityPreference.
const (
	BorrowingOverPreemption FungibilityPreference = "BorrowingOverPreemption"
	PreemptionOverBorrowing FungibilityPreference = "PreemptionOverBorrowing"
)

// Preemption says whom a Workload that does not fit may evict.
//
// +kubebuilder:validation:XValidation:rule="self.reclaimWithinCohort != 'Never' || !has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == 'Never'",message="borrowWithinCohort needs a reclaimWithinCohort other than Never"
type Preemption struct {
	// ReclaimWithinCohort applies to other queues' Workloads that borrow.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority;Any
	ReclaimWithinCohort PreemptionPolicy `json:"reclaimWithinCohort,omitempty"`
	// BorrowWithinCohort lets a Workload preempt and borrow at once.
	// +kubebuilder:default={}
	BorrowWithinCohort *BorrowWithinCohort `json:"borrowWithinCohort,omitempty"`
	// WithinClusterQueue applies to the queue's own Workloads.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority;LowerOrNewerEqualPriority
	WithinClusterQueue PreemptionPolicy `json:"withinClusterQueue,omitempty"`
}

// BorrowWithinCohort says whom a borrowing Workload may evict.
type BorrowWithinCohort struct {
	// Policy is Never or LowerPriority.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority
	Policy PreemptionPolicy `json:"policy,omitempty"`
	// MaxPriorityThreshold is the highest priority of a victim.
	MaxPriorityThreshold *int32 `json:"maxPriorityThreshold,omitempty"`
}

// PreemptionPolicy selects victims.
type PreemptionPolicy string

// The values of PreemptionPolicy.
const (
	PreemptNever                     PreemptionPolicy = "Never"
	PreemptAny                       PreemptionPolicy = "Any"
	PreemptLowerPriority             PreemptionPolicy = "LowerPriority"
	PreemptLowerOrNewerEqualPriority PreemptionPolicy = "LowerOrNewerEqualPriority"
)

// AdmissionChecksStrategy lists checks.
type AdmissionChecksStrategy struct {
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	AdmissionChecks []AdmissionCheckRule `json:"admissionChecks"`
}

// AdmissionCheckRule is one check.
type AdmissionCheckRule struct {
	// Name names an AdmissionCheck.
	Name CheckName `json:"name"`
	// OnFlavors limits it to Workloads that got one of these. Empty means all.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	OnFlavors []ObjectName `json:"onFlavors,omitempty"`
}

// StopPolicy says how far a queue is stopped.
//
// +kubebuilder:validation:Enum=None;Hold;HoldAndDrain
type StopPolicy string

// The values of StopPolicy.
const (
	StopNone     StopPolicy = "None"
	Hold         StopPolicy = "Hold"
	HoldAndDrain StopPolicy = "HoldAndDrain"
)

// FairSharing has no effect.
type FairSharing struct {
	// +kubebuilder:default=1
	Weight *resource.Quantity `json:"weight,omitempty"`
}

// AdmissionScope has no effect.
type AdmissionScope struct {
	// +kubebuilder:validation:Enum=UsageBasedAdmissionFairSharing;NoAdmissionFairSharing
	AdmissionMode string `json:"admissionMode"`
}

// ConcurrentAdmissionPolicy has no effect.
type ConcurrentAdmissionPolicy struct {
	Migration Migration `json:"migration"`
}

// Migration has no effect.
type Migration struct {
	// +kubebuilder:validation:Enum=TryPreferredFlavors;RetainFirstAdmission
	// +kubebuilder:validation:MaxLength=253
	Mode        string                `json:"mode"`
	Constraints *MigrationConstraints `json:"constraints,omitempty"`
}

// MigrationConstraints has no effect.
type MigrationConstraints struct {
	LastAcceptableFlavorName *ObjectName `json:"lastAcceptableFlavorName,omitempty"`
}

// ClusterQueueStatus counts the queue's Workloads.
type ClusterQueueStatus struct {
	// Conditions holds Active.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// FlavorsReservation is the quota that is held.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsReservation []FlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorsUsage is the part that admitted Workloads hold.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsUsage []FlavorUsage `json:"flavorsUsage,omitempty"`
	// PendingWorkloads wait for quota.
	// +optional
	PendingWorkloads int32 `json:"pendingWorkloads"`
	// ReservingWorkloads hold quota.
	// +optional
	ReservingWorkloads int32 `json:"reservingWorkloads"`
	// AdmittedWorkloads hold quota and have passed their checks.
	// +optional
	AdmittedWorkloads int32 `json:"admittedWorkloads"`
	// FairSharing is never set by the hub.
	FairSharing *FairSharingStatus `json:"fairSharing,omitempty"`
}

// FlavorUsage is the use of one flavor.
type FlavorUsage struct {
	Name ObjectName `json:"name"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Resources []ResourceUsage `json:"resources"`
}

// ResourceUsage is the use of one resource.
type ResourceUsage struct {
	Name  corev1.ResourceName `json:"name"`
	Total resource.Quantity   `json:"total,omitempty"`
	// Borrowed is the part above the nominal quota.
	Borrowed resource.Quantity `json:"borrowed,omitempty"`
}

// FairSharingStatus is never set by the hub.
type FairSharingStatus struct {
	WeightedShare int64 `json:"weightedShare"`
}
