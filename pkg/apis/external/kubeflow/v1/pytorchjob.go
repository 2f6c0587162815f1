package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PyTorchJob is a distributed PyTorch job.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:metadata:labels={"app.kubernetes.io/managed-by=flotilla","karmada.io/system=true"}
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.conditions[-1:].type`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PyTorchJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PyTorchJobSpec `json:"spec,omitempty"`
	Status JobStatus      `json:"status,omitempty"`
}

// PyTorchJobList is a list of PyTorchJob objects.
//
// +kubebuilder:object:root=true
type PyTorchJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PyTorchJob `json:"items"`
}

// PyTorchJobSpec describes the job.
type PyTorchJobSpec struct {
	// RunPolicy controls the job's lifecycle.
	RunPolicy RunPolicy `json:"runPolicy,omitempty"`
	// PyTorchReplicaSpecs describes the pods of each role. The keys are Master and Worker, in any letter case.
	PyTorchReplicaSpecs map[ReplicaType]ReplicaSpec `json:"pytorchReplicaSpecs"`
	// NprocPerNode is the number of processes in each pod: auto, cpu, gpu or a number.
	NprocPerNode *string `json:"nprocPerNode,omitempty"`
	// ElasticPolicy is not supported. A job that sets it is rejected.
	// +kubebuilder:pruning:PreserveUnknownFields
	ElasticPolicy *ElasticPolicy `json:"elasticPolicy,omitempty"`
}

// ElasticPolicy is declared only so that it can be rejected instead of silently pruned.
type ElasticPolicy struct{}
