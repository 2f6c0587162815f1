package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload is a job's place in the queue, and then its hold on quota.
// Admission checks the rules between its fields, which as CEL would slow every write of its status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName={kwl,kueueworkload,kueueworkloads}
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:storageversion
// +kubebuilder:selectablefield:JSONPath=`.status.admission.clusterQueue`
// +kubebuilder:printcolumn:name="Queue",type=string,JSONPath=`.spec.queueName`
// +kubebuilder:printcolumn:name="Reserved in",type=string,JSONPath=`.status.admission.clusterQueue`
// +kubebuilder:printcolumn:name="Admitted",type=string,JSONPath=`.status.conditions[?(@.type=="Admitted")].status`
// +kubebuilder:printcolumn:name="Finished",type=string,JSONPath=`.status.conditions[?(@.type=="Finished")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Member",type=string,JSONPath=`.status.clusterName`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="QuotaReserved")].message`,priority=1
type Workload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkloadSpec   `json:"spec,omitempty"`
	Status WorkloadStatus `json:"status,omitempty"`
}

// WorkloadList is a list of Workload objects.
//
// +kubebuilder:object:root=true
type WorkloadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Workload `json:"items"`
}

// WorkloadSpec says what the job needs.
type WorkloadSpec struct {
	// PodSets get quota together or not at all.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=18
	PodSets []PodSet `json:"podSets,omitempty"`
	// QueueName names a LocalQueue of the namespace.
	QueueName ObjectName `json:"queueName,omitempty"`
	// PriorityClassRef is where the priority came from.
	PriorityClassRef *PriorityClassRef `json:"priorityClassRef,omitempty"`
	// Priority is higher for those that go first.
	Priority *int32 `json:"priority,omitempty"`
	// Active set to false evicts the Workload and keeps it out of the queue.
	// +kubebuilder:default=true
	Active *bool `json:"active,omitempty"`
	// MaximumExecutionTimeSeconds deactivates a Workload that has been admitted for this long in all.
	// +kubebuilder:validation:Minimum=1
	MaximumExecutionTimeSeconds *int32 `json:"maximumExecutionTimeSeconds,omitempty"`
	// PreemptionGates has no effect.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	PreemptionGates []PreemptionGate `json:"preemptionGates,omitempty"`
}

// PodSet is pods that are all alike.
type PodSet struct {
	// Name is unique within the Workload.
	// +kubebuilder:default=main
	Name PodSetName `json:"name,omitempty"`
	// Template describes each pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Template corev1.PodTemplateSpec `json:"template"`
	// Count is the number of pods.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count"`
	// MinCount lets the Workload start with fewer.
	// +kubebuilder:validation:Minimum=1
	MinCount *int32 `json:"minCount,omitempty"`
	// TopologyRequest has no effect.
	TopologyRequest *TopologyRequest `json:"topologyRequest,omitempty"`
}

// PriorityClassRef names a WorkloadPriorityClass or a PriorityClass.
type PriorityClassRef struct {
	// +kubebuilder:validation:Enum=kueue.x-k8s.io;scheduling.k8s.io
	Group string `json:"group"`
	// +kubebuilder:validation:Enum=WorkloadPriorityClass;PriorityClass
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	Name ObjectName `json:"name"`
}

// PreemptionGate has no effect.
type PreemptionGate struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
}

// WorkloadStatus says how far the Workload has come.
type WorkloadStatus struct {
	// Conditions are QuotaReserved, Admitted, Evicted and Finished.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Admission is the quota that it holds.
	Admission *Admission `json:"admission,omitempty"`
	// RequeueState keeps it out of the queue for a time.
	RequeueState *RequeueState `json:"requeueState,omitempty"`
	// ReclaimablePods no longer need their quota.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ReclaimablePods []ReclaimablePod `json:"reclaimablePods,omitempty"`
	// AdmissionChecks must all be Ready before it starts.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	AdmissionChecks []AdmissionCheckState `json:"admissionChecks,omitempty"`
	// ResourceRequests is what a waiting Workload asks for.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ResourceRequests []PodSetRequest `json:"resourceRequests,omitempty"`
	// AccumulatedPastExecutionTimeSeconds is how long it ran under earlier admissions.
	AccumulatedPastExecutionTimeSeconds *int32 `json:"accumulatedPastExecutionTimeSeconds,omitempty"`
	// SchedulingStats counts its evictions.
	SchedulingStats *SchedulingStats `json:"schedulingStats,omitempty"`
	// ClusterName is the member chosen for a Workload that needs one before it starts.
	// +kubebuilder:validation:MaxLength=256
	ClusterName *string `json:"clusterName,omitempty"`
	// NominatedClusterNames is never set by the hub.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=256
	NominatedClusterNames []string `json:"nominatedClusterNames,omitempty"`
	// UnhealthyNodes is never set by the hub.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	UnhealthyNodes []UnhealthyNode `json:"unhealthyNodes,omitempty"`
	// PreemptionGates is never set by the hub.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	PreemptionGates []PreemptionGateState `json:"preemptionGates,omitempty"`
}

// Admission is a reservation of quota.
type Admission struct {
	// ClusterQueue names the queue that it is from.
	ClusterQueue ObjectName `json:"clusterQueue,omitempty"`
	// PodSetAssignments has one item for each pod set.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	PodSetAssignments []PodSetAssignment `json:"podSetAssignments"`
}

// PodSetAssignment is one pod set's quota.
type PodSetAssignment struct {
	// Name names the pod set.
	// +kubebuilder:default=main
	Name PodSetName `json:"name,omitempty"`
	// Flavors names the flavor of each resource.
	Flavors map[corev1.ResourceName]string `json:"flavors,omitempty"`
	// ResourceUsage is the total for its pods.
	ResourceUsage corev1.ResourceList `json:"resourceUsage,omitempty"`
	// Count is the number of pods. Absent means all.
	// +kubebuilder:validation:Minimum=0
	Count *int32 `json:"count,omitempty"`
	// TopologyAssignment has no effect.
	TopologyAssignment *TopologyAssignment `json:"topologyAssignment,omitempty"`
	// DelayedTopologyRequest has no effect.
	// +kubebuilder:validation:Enum=Pending;Ready
	// +kubebuilder:validation:MaxLength=7
	DelayedTopologyRequest *string `json:"delayedTopologyRequest,omitempty"`
}

// RequeueState keeps a Workload out of the queue for a time.
type RequeueState struct {
	// Count is how often that has happened.
	// +kubebuilder:validation:Minimum=0
	Count *int32 `json:"count,omitempty"`
	// RequeueAt is when it returns.
	RequeueAt *metav1.Time `json:"requeueAt,omitempty"`
}

// ReclaimablePod counts pods that no longer need quota.
type ReclaimablePod struct {
	// Name names the pod set.
	Name PodSetName `json:"name"`
	// Count only grows while quota is held.
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count"`
}

// AdmissionCheckState is the answer of one check.
type AdmissionCheckState struct {
	// Name names the AdmissionCheck.
	Name CheckName `json:"name"`
	// State is the answer.
	State CheckState `json:"state"`
	// LastTransitionTime is when the state last changed.
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
	// Message gives the details.
	// +kubebuilder:validation:MaxLength=32768
	Message string `json:"message"`
	// RequeueAfterSeconds is how long to wait after Retry.
	// +kubebuilder:validation:Minimum=0
	RequeueAfterSeconds *int32 `json:"requeueAfterSeconds,omitempty"`
	// RetryCount counts the retries.
	// +kubebuilder:validation:Minimum=0
	RetryCount *int32 `json:"retryCount,omitempty"`
	// PodSetUpdates are merged into the pods when they start.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=18
	PodSetUpdates []PodSetUpdate `json:"podSetUpdates,omitempty"`
}

// CheckState is the answer of a check.
//
// +kubebuilder:validation:Enum=Pending;Ready;Retry;Rejected
type CheckState string

// The values of CheckState.
const (
	CheckPending  CheckState = "Pending"
	CheckReady    CheckState = "Ready"
	CheckRetry    CheckState = "Retry"
	CheckRejected CheckState = "Rejected"
)

// PodSetUpdate is what a check adds to the pods of one set.
type PodSetUpdate struct {
	Name         PodSetName        `json:"name"`
	Labels       map[string]string `json:"labels,omitempty"`
	Annotations  map[string]string `json:"annotations,omitempty"`
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// PodSetRequest is the total that a pod set asks for.
type PodSetRequest struct {
	Name      PodSetName          `json:"name"`
	Resources corev1.ResourceList `json:"resources,omitempty"`
}

// SchedulingStats counts evictions.
type SchedulingStats struct {
	// +listType=map
	// +listMapKey=reason
	// +listMapKey=underlyingCause
	// +kubebuilder:validation:MaxItems=256
	Evictions []EvictionCount `json:"evictions,omitempty"`
}

// EvictionCount counts the evictions for one reason.
type EvictionCount struct {
	// +kubebuilder:validation:MaxLength=316
	Reason string `json:"reason"`
	// +kubebuilder:validation:MaxLength=316
	UnderlyingCause string `json:"underlyingCause"`
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count"`
}

// UnhealthyNode is never set by the hub.
type UnhealthyNode struct {
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
}

// PreemptionGateState is never set by the hub.
type PreemptionGateState struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// +kubebuilder:validation:Enum=Closed;Open
	Position           string      `json:"position"`
	LastTransitionTime metav1.Time `json:"lastTransitionTime"`
}
