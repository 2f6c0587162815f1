package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TFJob is a distributed TensorFlow job.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.conditions[-1:].type`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TFJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   TFJobSpec `json:"spec,omitempty"`
	Status JobStatus `json:"status,omitempty"`
}

// TFJobList is a list of TFJob objects.
//
// +kubebuilder:object:root=true
type TFJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TFJob `json:"items"`
}

// TFJobSpec describes the job.
type TFJobSpec struct {
	// RunPolicy controls the job's lifecycle.
	RunPolicy RunPolicy `json:"runPolicy,omitempty"`
	// SuccessPolicy is empty, or AllWorkers to have the job succeed only once every worker has.
	SuccessPolicy *string `json:"successPolicy,omitempty"`
	// TFReplicaSpecs describes the pods of each role. The keys are Chief, Master, PS, Worker and Evaluator, in any letter case.
	TFReplicaSpecs map[ReplicaType]ReplicaSpec `json:"tfReplicaSpecs"`
	// EnableDynamicWorker allows the number of workers to change while the job runs.
	EnableDynamicWorker bool `json:"enableDynamicWorker,omitempty"`
}
