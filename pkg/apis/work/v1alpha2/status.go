package v1alpha2

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// BindingStatus holds the scheduler's reasons and each cluster's report.
type BindingStatus struct {
	// SchedulerObservedGeneration is the last generation of the binding that was scheduled successfully.
	SchedulerObservedGeneration int64 `json:"schedulerObservedGeneration,omitempty"`
	// SchedulerObservingAffinityName is the term of clusterAffinities in use.
	SchedulerObservingAffinityName string `json:"schedulerObservingAffinityName,omitempty"`
	// LastScheduledTime is when that generation was scheduled.
	LastScheduledTime *metav1.Time `json:"lastScheduledTime,omitempty"`
	// Verdicts say why each cluster was or was not chosen. Clusters with the same reason share an item.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Conditions are Scheduled, FullyApplied, Held and RolledOut.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// AggregatedStatus has one item for each cluster that should have a copy, sorted by name.
	AggregatedStatus []AggregatedStatusItem `json:"aggregatedStatus,omitempty"`
}

// Verdict says why some clusters were or were not chosen.
type Verdict struct {
	// Chosen is true for clusters that get a copy.
	Chosen bool `json:"chosen"`
	// Rule names, in one word, the scheduling rule that decided.
	Rule string `json:"rule"`
	// Message gives the details.
	Message string `json:"message"`
	// Clusters lists the clusters to which the verdict applies.
	Clusters []string `json:"clusters"`
}

// AggregatedStatusItem is one cluster's report on its copy.
type AggregatedStatusItem struct {
	// ClusterName names the cluster.
	ClusterName string `json:"clusterName"`
	// Status is the part of the copy's status that the hub needs.
	// +kubebuilder:pruning:PreserveUnknownFields
	Status *runtime.RawExtension `json:"status,omitempty"`
	// Applied is true when the member has applied the current manifest.
	Applied bool `json:"applied,omitempty"`
	// AppliedMessage says why the manifest is not applied. If the member rejected it, this is the member's error.
	AppliedMessage string `json:"appliedMessage,omitempty"`
	// Health says whether the copy is healthy.
	Health workv1alpha1.Health `json:"health,omitempty"`
}
