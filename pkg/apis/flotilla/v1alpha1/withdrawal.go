package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Withdrawal lists the copies of one object that member clusters still have to remove, or have retained. The hub writes
// it before it takes a cluster out of a binding, and deletes it when no such copy is left.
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

	// Spec identifies the object and the copies to remove.
	Spec WithdrawalSpec `json:"spec"`
}

// WithdrawalSpec names an object and the copies of it to remove.
type WithdrawalSpec struct {
	// Resource identifies the object on the hub. Its UID is in each entry, because a name can be reused.
	Resource workv1alpha2.ObjectReference `json:"resource"`
	// Entries lists the copies to remove, oldest first.
	Entries []WithdrawalEntry `json:"entries,omitempty"`
	// LastPlacement records a binding that was deleted while its object still exists, so that the hub can recreate it.
	LastPlacement *LastPlacement `json:"lastPlacement,omitempty"`
}

// WithdrawalEntry is one copy to remove.
type WithdrawalEntry struct {
	// Cluster is the name of the cluster that has the copy.
	Cluster string `json:"cluster"`
	// ClusterUID is the UID of that Cluster. The entry does not apply to a cluster that has joined again since.
	ClusterUID types.UID `json:"clusterUID"`
	// TemplateUID is the UID of the object that the copy was made from. A copy of any other object is left alone.
	TemplateUID types.UID `json:"templateUID"`
	// Preserve leaves the copy on the member, unmanaged, instead of deleting it.
	Preserve bool `json:"preserve,omitempty"`
	// BindingUID is the UID of the binding that last had the cluster. An automatically propagated Namespace has none.
	BindingUID types.UID `json:"bindingUID,omitempty"`
	// BindingGeneration is the generation of that binding when the entry was written.
	BindingGeneration int64 `json:"bindingGeneration,omitempty"`

	workv1alpha1.WithdrawalTerms `json:",inline"`
	workv1alpha1.Retention       `json:",inline"`
}

// LastPlacement is the part of a deleted binding that cannot be computed again.
type LastPlacement struct {
	// TemplateUID is the UID of the object that the binding placed.
	TemplateUID types.UID `json:"templateUID"`
	// AppliedPlacement is the binding's policy.karmada.io/applied-placement annotation.
	AppliedPlacement string `json:"appliedPlacement,omitempty"`
	// Clusters is the binding's spec.clusters.
	Clusters []workv1alpha2.TargetCluster `json:"clusters,omitempty"`
	// Retired is the binding's spec.retired.
	Retired *workv1alpha2.PodCounts `json:"retired,omitempty"`
	// Rollout is the binding's spec.rollout.
	Rollout *workv1alpha2.RolloutState `json:"rollout,omitempty"`
	// Spec is the rest of the binding's spec: the accepted content, the policy's settings and the progress of its copies.
	Spec *workv1alpha2.BindingSpec `json:"spec,omitempty"`
	// StatusCounts is the binding's flotilla.dev/status-counts annotation.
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
