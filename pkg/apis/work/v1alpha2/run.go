package v1alpha2

import (
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// Run is how far one cluster's copy of a job got, where the binding's status cannot say so: the job has left the
// cluster, or the binding was deleted and has come back.
type Run struct {
	// Cluster that had the copy.
	Cluster string `json:"cluster"`
	// Completions was its share of a Job's.
	Completions *int32 `json:"completions,omitempty"`
	// Indexed is true for a Job whose successes count only if they are complete.
	Indexed bool `json:"indexed,omitempty"`
	// Stopping is true until the member has given the copy's last status.
	Stopping bool `json:"stopping,omitempty"`
	// Pods are a Job's counts, as spec.retired has taken them in.
	Pods PodCounts `json:"pods,omitempty,omitzero"`
	// Status is the copy's last.
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`
	// Health of the copy at that time.
	Health workv1alpha1.Health `json:"health,omitempty"`
}
