package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Workload represents a job in the queue, and records the quota that is reserved for it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName={kwl,kueueworkload,kueueworkloads}
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:deprecatedversion:warning="This version is deprecated. Use v1beta2 instead."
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
	PodSets []kueue.PodSet `json:"podSets"`
	// QueueName names a LocalQueue in the same namespace.
	QueueName kueue.ObjectName `json:"queueName,omitempty"`
	// PriorityClassName names the class that the priority came from.
	PriorityClassName kueue.ObjectName `json:"priorityClassName,omitempty"`
	// PriorityClassSource is the kind of that class. Empty means a PriorityClass.
	// +kubebuilder:default=""
	// +kubebuilder:validation:Enum=kueue.x-k8s.io/workloadpriorityclass;scheduling.k8s.io/priorityclass;""
	PriorityClassSource string `json:"priorityClassSource,omitempty"`
	// Priority orders the queue. Workloads with a higher value are admitted first.
	Priority *int32 `json:"priority,omitempty"`
	// Active set to false evicts the Workload and keeps it out of the queue.
	// +kubebuilder:default=true
	Active *bool `json:"active,omitempty"`
	// MaximumExecutionTimeSeconds deactivates the Workload once it has been admitted for this long in total.
	// +kubebuilder:validation:Minimum=1
	MaximumExecutionTimeSeconds *int32 `json:"maximumExecutionTimeSeconds,omitempty"`
}

// The values of PriorityClassSource.
const (
	WorkloadPriorityClassSource = "kueue.x-k8s.io/workloadpriorityclass"
	PodPriorityClassSource      = "scheduling.k8s.io/priorityclass"
)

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
	RequeueState *kueue.RequeueState `json:"requeueState,omitempty"`
	// ReclaimablePods counts the pods of each set that no longer need their quota.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ReclaimablePods []kueue.ReclaimablePod `json:"reclaimablePods,omitempty"`
	// AdmissionChecks holds the state of each check. All must be Ready before the Workload is admitted.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=8
	AdmissionChecks []kueue.AdmissionCheckState `json:"admissionChecks,omitempty"`
	// ResourceRequests lists the resources that a pending Workload requests.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	ResourceRequests []kueue.PodSetRequest `json:"resourceRequests,omitempty"`
	// AccumulatedPastExecutionTimeSeconds is how long the Workload ran under earlier admissions. The misspelling is part of the API.
	AccumulatedPastExecutionTimeSeconds *int32 `json:"accumulatedPastExexcutionTimeSeconds,omitempty"`
	// SchedulingStats counts the Workload's evictions.
	SchedulingStats *kueue.SchedulingStats `json:"schedulingStats,omitempty"`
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
	UnhealthyNodes []kueue.UnhealthyNode `json:"unhealthyNodes,omitempty"`
}

// Admission is a reservation of quota.
type Admission struct {
	// ClusterQueue names the queue in which the quota is reserved.
	ClusterQueue kueue.ObjectName `json:"clusterQueue"`
	// PodSetAssignments has one item for each pod set.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=18
	PodSetAssignments []PodSetAssignment `json:"podSetAssignments"`
}

// PodSetAssignment is one pod set's quota.
type PodSetAssignment struct {
	// Name is the name of the pod set.
	// +required
	// +kubebuilder:default=main
	Name kueue.PodSetName `json:"name,omitempty"`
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

// TopologyAssignment has no effect.
type TopologyAssignment struct {
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=317
	Levels  []string         `json:"levels"`
	Domains []TopologyDomain `json:"domains"`
}

// TopologyDomain is one value for each level, and the number of pods there.
type TopologyDomain struct {
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	Values []string `json:"values"`
	// +kubebuilder:validation:Minimum=1
	Count int32 `json:"count"`
}
