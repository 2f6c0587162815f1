package v1alpha2

import (
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// Run records the progress of a job on one cluster when the binding's status cannot: the job has left the cluster, or
// the binding was deleted and recreated.
type Run struct {
	// Cluster is the name of the cluster that had the copy.
	Cluster string `json:"cluster"`
	// Completions is the share of a Job's completions that the cluster had.
	Completions *int32 `json:"completions,omitempty"`
	// Indexed is true for an Indexed Job, whose succeeded pods count only once all of them have succeeded.
	Indexed bool `json:"indexed,omitempty"`
	// Stopping is true until the member has reported the copy's final status.
	Stopping bool `json:"stopping,omitempty"`
	// Pods are the copy's finished pods, as far as they have been counted in spec.retired.
	Pods PodCounts `json:"pods,omitempty,omitzero"`
	// Status is the final status of the copy.
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`
	// Health is the copy's health in its final status.
	Health workv1alpha1.Health `json:"health,omitempty"`
}
