package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadRebalancer asks, once, for workloads to be scheduled as if they were new.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type WorkloadRebalancer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the workloads.
	Spec RebalancerSpec `json:"spec"`
	// Status says which of them have been asked.
	Status RebalancerStatus `json:"status,omitempty,omitzero"`
}

// RebalancerSpec names workloads.
type RebalancerSpec struct {
	// Workloads to schedule afresh.
	// +kubebuilder:validation:MinItems=1
	Workloads []Workload `json:"workloads"`
	// TTLSecondsAfterFinished deletes the rebalancer so long after its finishTime.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// Workload names an object on the hub.
type Workload struct {
	// APIVersion of the object.
	APIVersion string `json:"apiVersion"`
	// Kind of the object.
	Kind string `json:"kind"`
	// Name of the object.
	Name string `json:"name"`
	// Namespace of the object, if it has one.
	Namespace string `json:"namespace,omitempty"`
}

// RebalancerStatus says which workloads have been asked.
type RebalancerStatus struct {
	// ObservedWorkloads are sorted by apiVersion, kind, namespace and name.
	ObservedWorkloads []ObservedWorkload `json:"observedWorkloads,omitempty"`
	// ObservedGeneration is the generation that this status is about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// FinishTime is when every workload had a result.
	FinishTime *metav1.Time `json:"finishTime,omitempty"`
}

// ObservedWorkload is the result for one workload.
type ObservedWorkload struct {
	// Workload names it.
	Workload Workload `json:"workload"`
	// Result is Successful once its binding has the request, or Failed.
	Result string `json:"result,omitempty"`
	// Reason says why it failed.
	Reason string `json:"reason,omitempty"`
}

// Results of an ObservedWorkload, and the reason for a failure.
const (
	ResultSuccessful      = "Successful"
	ResultFailed          = "Failed"
	ReasonBindingNotFound = "ReferencedBindingNotFound"
)

// WorkloadRebalancerList is a list of WorkloadRebalancers.
//
// +kubebuilder:object:root=true
type WorkloadRebalancerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WorkloadRebalancer `json:"items"`
}
