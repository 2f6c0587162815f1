package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ClusterQueue is a pool of quota across all member clusters, with the rules for sharing it.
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
	// ResourceGroups holds the quota. A pod set is assigned one flavor from each group whose resources it requests.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	ResourceGroups []ResourceGroup `json:"resourceGroups,omitempty"`
	// CohortName names the group of ClusterQueues that can borrow unused quota from each other.
	CohortName ObjectName `json:"cohortName,omitempty"`
	// QueueingStrategy says whether a Workload that does not fit blocks those behind it.
	// +kubebuilder:default=BestEffortFIFO
	QueueingStrategy QueueingStrategy `json:"queueingStrategy,omitempty"`
	// NamespaceSelector selects the namespaces that may use the queue. If it is not set none may, and {} selects all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// FlavorFungibility says whether to try the next flavor when one fits only by borrowing or preempting.
	// +kubebuilder:default={}
	FlavorFungibility *FlavorFungibility `json:"flavorFungibility,omitempty"`
	// Preemption says which Workloads a pending Workload may preempt.
	// +kubebuilder:default={}
	Preemption *Preemption `json:"preemption,omitempty"`
	// AdmissionChecksStrategy lists the checks that Workloads must pass.
	AdmissionChecksStrategy *AdmissionChecksStrategy `json:"admissionChecksStrategy,omitempty"`
	// StopPolicy stops new admissions (Hold), or also evicts the admitted Workloads (HoldAndDrain).
	// +kubebuilder:default=None
	StopPolicy *StopPolicy `json:"stopPolicy,omitempty"`
	// FairSharing has no effect.
	FairSharing *FairSharing `json:"fairSharing,omitempty"`
	// AdmissionScope has no effect.
	AdmissionScope *AdmissionScope `json:"admissionScope,omitempty"`
	// ConcurrentAdmissionPolicy has no effect.
	ConcurrentAdmissionPolicy *ConcurrentAdmissionPolicy `json:"concurrentAdmissionPolicy,omitempty"`
}

// ResourceGroup is a set of resources that a pod gets from the same flavor.
//
// +kubebuilder:validation:XValidation:rule="self.flavors.all(f, f.resources.size() == self.coveredResources.size())",message="each flavor must list all of coveredResources, and no more"
type ResourceGroup struct {
	// CoveredResources names the resources in the group.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	CoveredResources []corev1.ResourceName `json:"coveredResources"`
	// Flavors holds the quota of each flavor. They are tried in order.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Flavors []FlavorQuotas `json:"flavors"`
}

// FlavorQuotas is the quota in one flavor.
type FlavorQuotas struct {
	// Name is the name of a ResourceFlavor.
	Name ObjectName `json:"name"`
	// Resources holds the quota of each covered resource, in the order of coveredResources.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Resources []ResourceQuota `json:"resources"`
}

// ResourceQuota is the quota of one resource in one flavor.
type ResourceQuota struct {
	// Name is the name of the resource.
	Name corev1.ResourceName `json:"name"`
	// NominalQuota is the amount that belongs to this queue.
	NominalQuota resource.Quantity `json:"nominalQuota"`
	// BorrowingLimit is the most that the queue may borrow from its cohort. If it is not set, there is no limit.
	BorrowingLimit *resource.Quantity `json:"borrowingLimit,omitempty"`
	// LendingLimit is the most that the queue lends to its cohort. If it is not set, all unused quota may be lent.
	LendingLimit *resource.Quantity `json:"lendingLimit,omitempty"`
}

// QueueingStrategy says whether a Workload that does not fit blocks those behind it.
//
// +kubebuilder:validation:Enum=StrictFIFO;BestEffortFIFO
type QueueingStrategy string

// The values of QueueingStrategy.
const (
	StrictFIFO     QueueingStrategy = "StrictFIFO"
	BestEffortFIFO QueueingStrategy = "BestEffortFIFO"
)

// FlavorFungibility says whether to try the next flavor when one fits only by borrowing or preempting.
//
// +kubebuilder:validation:XValidation:rule="!has(self.preference) || [self.whenCanBorrow, self.whenCanPreempt].all(p, p == 'TryNextFlavor')",message="a preference needs TryNextFlavor in both whenCanBorrow and whenCanPreempt"
type FlavorFungibility struct {
	// WhenCanBorrow says whether to try the next flavor when this one fits by borrowing.
	// +kubebuilder:default=MayStopSearch
	WhenCanBorrow FungibilityPolicy `json:"whenCanBorrow,omitempty"`
	// WhenCanPreempt says whether to try the next flavor when this one fits by preempting.
	// +kubebuilder:default=TryNextFlavor
	WhenCanPreempt FungibilityPolicy `json:"whenCanPreempt,omitempty"`
	// Preference chooses between borrowing and preempting when both policies are TryNextFlavor.
	Preference *FungibilityPreference `json:"preference,omitempty"`
}

// FungibilityPolicy says whether to try the next flavor.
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

// Preemption says which Workloads may be preempted by one that does not fit.
//
// +kubebuilder:validation:XValidation:rule="self.reclaimWithinCohort != 'Never' || !has(self.borrowWithinCohort) || self.borrowWithinCohort.policy == 'Never'",message="borrowWithinCohort needs a reclaimWithinCohort other than Never"
type Preemption struct {
	// ReclaimWithinCohort says which Workloads may be preempted in queues of the cohort that are borrowing.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority;Any
	ReclaimWithinCohort PreemptionPolicy `json:"reclaimWithinCohort,omitempty"`
	// BorrowWithinCohort lets a Workload preempt and borrow at once.
	// +kubebuilder:default={}
	BorrowWithinCohort *BorrowWithinCohort `json:"borrowWithinCohort,omitempty"`
	// WithinClusterQueue says which Workloads of the same queue may be preempted.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority;LowerOrNewerEqualPriority
	WithinClusterQueue PreemptionPolicy `json:"withinClusterQueue,omitempty"`
}

// BorrowWithinCohort says which Workloads may be preempted by one that has to borrow.
type BorrowWithinCohort struct {
	// Policy is Never or LowerPriority.
	// +kubebuilder:default=Never
	// +kubebuilder:validation:Enum=Never;LowerPriority
	Policy PreemptionPolicy `json:"policy,omitempty"`
	// MaxPriorityThreshold is the highest priority that a Workload may have and still be preempted in this way.
	MaxPriorityThreshold *int32 `json:"maxPriorityThreshold,omitempty"`
}

// PreemptionPolicy says which Workloads may be preempted.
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
	// Name is the name of an AdmissionCheck.
	Name CheckName `json:"name"`
	// OnFlavors limits the check to Workloads that are assigned one of these flavors. If it is empty, it applies to all.
	// +listType=set
	// +kubebuilder:validation:MaxItems=64
	OnFlavors []ObjectName `json:"onFlavors,omitempty"`
}

// StopPolicy says whether a queue is stopped, and whether its admitted Workloads are evicted.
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
	// Conditions holds the Active condition.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// FlavorsReservation is the quota that Workloads have reserved, by flavor.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsReservation []FlavorUsage `json:"flavorsReservation,omitempty"`
	// FlavorsUsage is the part of the reserved quota that admitted Workloads use.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	FlavorsUsage []FlavorUsage `json:"flavorsUsage,omitempty"`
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
