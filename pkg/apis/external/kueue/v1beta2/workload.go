package v1beta2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload represents a job in the queue, and records the quota that is reserved for it. The rules between its fields
// are checked at admission, because CEL rules would slow down every status write.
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
	// PodSets lists the job's pods. Quota is reserved for all of the sets or for none.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=18
	PodSets []PodSet `json:"podSets,omitempty"`
	// QueueName names a LocalQueue in the same namespace.
	QueueName ObjectName `json:"queueName,omitempty"`
	// PriorityClassRef names the class that the priority came from.
	PriorityClassRef *PriorityClassRef `json:"priorityClassRef,omitempty"`
	// Priority orders the queue. Workloads with a higher value are admitted first.
	Priority *int32 `json:"priority,omitempty"`
	// Active set to false evicts the Workload and keeps it out of the queue.
	// +kubebuilder:default=true
	Active *bool `json:"active,omitempty"`
	// MaximumExecutionTimeSeconds deactivates the Workload once it has been admitted for this long in total.
	// +kubebuilder:validation:Minimum=1
	MaximumExecutionTimeSeconds *int32 `json:"maximumExecutionTimeSeconds,omitempty"`
	// PreemptionGates has no effect.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	PreemptionGates []PreemptionGate `json:"preemptionGates,omitempty"`
}

// PodSet is a number of pods that have the same template.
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
	// MinCount is the smallest number of pods with which the Workload may be admitted.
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

// WorkloadStatus reports the Workload's progress through the queue.
type WorkloadStatus struct {
	// Conditions are QuotaReserved, Admitted, Evicted and Finished.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Admission is the quota that is reserved for the Workload.
	Admission *Admission `json:"admission,omitempty"`
	// RequeueState says when an evicted Workload returns to the queue.
	RequeueState *RequeueState `json:"requeueState,omitempty"`
	// ReclaimablePods counts the pods of each set that no longer need their quota.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ReclaimablePods []ReclaimablePod `json:"reclaimablePods,omitempty"`
	// AdmissionChecks holds the state of each check. All must be Ready before the Workload is admitted.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	AdmissionChecks []AdmissionCheckState `json:"admissionChecks,omitempty"`
	// ResourceRequests lists the resources that a pending Workload requests.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ResourceRequests []PodSetRequest `json:"resourceRequests,omitempty"`
	// AccumulatedPastExecutionTimeSeconds is how long the Workload ran under earlier admissions.
	AccumulatedPastExecutionTimeSeconds *int32 `json:"accumulatedPastExecutionTimeSeconds,omitempty"`
	// SchedulingStats counts the Workload's evictions.
	SchedulingStats *SchedulingStats `json:"schedulingStats,omitempty"`
	// ClusterName is the member cluster that was chosen for a Workload that needs one before it is admitted.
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
	// ClusterQueue names the queue in which the quota is reserved.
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
	// Name is the name of the pod set.
	// +kubebuilder:default=main
	Name PodSetName `json:"name,omitempty"`
	// Flavors names the flavor of each resource.
	Flavors map[corev1.ResourceName]string `json:"flavors,omitempty"`
	// ResourceUsage is the total that the pods of the set request.
	ResourceUsage corev1.ResourceList `json:"resourceUsage,omitempty"`
	// Count is the number of pods for which quota is reserved. If it is not set, that is all of them.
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
	// Count is the number of times that the Workload has been requeued.
	// +kubebuilder:validation:Minimum=0
	Count *int32 `json:"count,omitempty"`
	// RequeueAt is when the Workload returns to the queue.
	RequeueAt *metav1.Time `json:"requeueAt,omitempty"`
}

// ReclaimablePod counts pods that no longer need quota.
type ReclaimablePod struct {
	// Name is the name of the pod set.
	Name PodSetName `json:"name"`
	// Count is the number of pods that no longer need quota. It cannot decrease while quota is reserved.
	// +kubebuilder:validation:Minimum=0
	Count int32 `json:"count"`
}

// AdmissionCheckState is the state of one admission check for a Workload.
type AdmissionCheckState struct {
	// Name is the name of the AdmissionCheck.
	Name CheckName `json:"name"`
	// State is the result of the check.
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
	// PodSetUpdates are merged into the pod templates when the Workload is admitted.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=18
	PodSetUpdates []PodSetUpdate `json:"podSetUpdates,omitempty"`
}

// CheckState is the result of an admission check.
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
