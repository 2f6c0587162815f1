package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Withdrawal names the copies of one object that members still have to remove, or have retained. The hub writes it
// before a binding stops wanting a copy, and deletes it when no such copy is left.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name=Kind,type=string,JSONPath=`.spec.resource.kind`
// +kubebuilder:printcolumn:name=Object-Namespace,type=string,JSONPath=`.spec.resource.namespace`
// +kubebuilder:printcolumn:name=Object-Name,type=string,JSONPath=`.spec.resource.name`
// +kubebuilder:printcolumn:name=Waiting-For,type=string,JSONPath=`.spec.entries[*].cluster`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.spec.entries[*].cause`
// +kubebuilder:printcolumn:name=Retained,type=string,JSONPath=`.spec.entries[*].retained`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Withdrawal struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the object and its copies.
	Spec WithdrawalSpec `json:"spec"`
}

// WithdrawalSpec names an object and the copies of it to remove.
type WithdrawalSpec struct {
	// Resource is the object. Its UID is in each entry, since a name can be used again.
	Resource workv1alpha2.ObjectReference `json:"resource"`
	// Entries are the copies, oldest first.
	Entries []WithdrawalEntry `json:"entries,omitempty"`
	// LastPlacement lets a binding that was deleted while its template lives come back as it was.
	LastPlacement *LastPlacement `json:"lastPlacement,omitempty"`
}

// WithdrawalEntry is one copy to remove.
type WithdrawalEntry struct {
	// Cluster that has the copy.
	Cluster string `json:"cluster"`
	// ClusterUID ties the entry to one joining of that cluster.
	ClusterUID types.UID `json:"clusterUID"`
	// TemplateUID is the object that the copy was made from. A copy of any other is left alone.
	TemplateUID types.UID `json:"templateUID"`
	// Preserve releases the copy instead of deleting it.
	Preserve bool `json:"preserve,omitempty"`
	// BindingUID is the binding that last wanted the copy. An automatic namespace has none.
	BindingUID types.UID `json:"bindingUID,omitempty"`
	// BindingGeneration is that binding's generation when the entry was written.
	BindingGeneration int64 `json:"bindingGeneration,omitempty"`

	workv1alpha1.WithdrawalTerms `json:",inline"`
	workv1alpha1.Retention       `json:",inline"`
}

// LastPlacement is what a deleted binding knew that cannot be worked out again.
type LastPlacement struct {
	// TemplateUID is the object that it placed.
	TemplateUID types.UID `json:"templateUID"`
	// AppliedPlacement is its policy.karmada.io/applied-placement annotation.
	AppliedPlacement string `json:"appliedPlacement,omitempty"`
	// Clusters is its spec.clusters.
	Clusters []workv1alpha2.TargetCluster `json:"clusters,omitempty"`
	// Retired is its spec.retired.
	Retired *workv1alpha2.PodCounts `json:"retired,omitempty"`
	// Rollout is its spec.rollout.
	Rollout *workv1alpha2.RolloutState `json:"rollout,omitempty"`
	// Spec holds the content and the policy's settings that it had accepted, and how far its copies had run.
	Spec *workv1alpha2.BindingSpec `json:"spec,omitempty"`
	// StatusCounts is its flotilla.dev/status-counts annotation.
	StatusCounts string `json:"statusCounts,omitempty"`
}

// WithdrawalList is a list of Withdrawals.
//
// +kubebuilder:object:root=true
type WithdrawalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Withdrawal `json:"items"`
}
