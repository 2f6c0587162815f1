package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadRebalancer is a one-time request to schedule workloads again as if they were new.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type WorkloadRebalancer struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec lists the workloads to reschedule.
	Spec RebalancerSpec `json:"spec"`
	// Status reports the result for each workload.
	Status RebalancerStatus `json:"status,omitempty,omitzero"`
}

// RebalancerSpec lists the workloads to reschedule.
type RebalancerSpec struct {
	// Workloads are the objects to reschedule.
	// +kubebuilder:validation:MinItems=1
	Workloads []Workload `json:"workloads"`
	// TTLSecondsAfterFinished is how long after status.finishTime the rebalancer is deleted.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// Workload names an object on the hub.
type Workload struct {
	// APIVersion is the API group and version of the object.
	APIVersion string `json:"apiVersion"`
	// Kind is the kind of the object.
	Kind string `json:"kind"`
	// Name is the name of the object.
	Name string `json:"name"`
	// Namespace is the namespace of the object. It is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
}

// RebalancerStatus reports the result for each workload.
type RebalancerStatus struct {
	// ObservedWorkloads has one result for each workload, sorted by apiVersion, kind, namespace and name.
	ObservedWorkloads []ObservedWorkload `json:"observedWorkloads,omitempty"`
	// ObservedGeneration is the generation of the rebalancer that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// FinishTime is when the last workload got its result.
	FinishTime *metav1.Time `json:"finishTime,omitempty"`
}

// ObservedWorkload is the result for one workload.
type ObservedWorkload struct {
	// Workload identifies the object.
	Workload Workload `json:"workload"`
	// Result is Successful once rescheduling has been requested on the workload's binding, or else Failed.
	Result string `json:"result,omitempty"`
	// Reason says why the result is Failed.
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
