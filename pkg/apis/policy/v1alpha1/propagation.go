package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PropagationPolicy sends objects of its own namespace to member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pp,categories=karmada-io
// +kubebuilder:printcolumn:name=Conflict-Resolution,type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name=Priority,type=string,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type PropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects are propagated, and to which clusters.
	Spec PropagationSpec `json:"spec"`
}

// ClusterPropagationPolicy sends cluster-scoped objects, and objects of any namespace, to member clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cpp,categories=karmada-io
// +kubebuilder:printcolumn:name=Conflict-Resolution,type=string,JSONPath=`.spec.conflictResolution`
// +kubebuilder:printcolumn:name=Priority,type=string,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterPropagationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which objects are propagated, and to which clusters.
	Spec PropagationSpec `json:"spec"`
}

// PropagationSpec says which objects go where.
type PropagationSpec struct {
	// ResourceSelectors select the objects to propagate. An object has to match only one of them.
	// +kubebuilder:validation:MinItems=1
	ResourceSelectors []ResourceSelector `json:"resourceSelectors"`
	// Association is the older name of propagateDeps and has no effect.
	Association bool `json:"association,omitempty"`
	// PropagateDeps also propagates the ConfigMaps, Secrets and other objects that a selected object refers to.
	PropagateDeps bool `json:"propagateDeps,omitempty"`
	// Placement chooses the clusters and divides the replicas.
	Placement Placement `json:"placement,omitempty"`
	// Priority decides among policies of one kind that select an unclaimed object. The highest wins.
	// +kubebuilder:default=0
	Priority *int32 `json:"priority,omitempty"`
	// Preemption, if it is Always, lets this policy take over objects that a lower-ranking policy has claimed.
	// +kubebuilder:default=Never
	Preemption Preemption `json:"preemption,omitempty"`
	// DependentOverrides names override policies that must exist before this policy applies.
	DependentOverrides []string `json:"dependentOverrides,omitempty"`
	// SchedulerName names the scheduler that chooses the clusters. The hub does so only for "default-scheduler".
	// +kubebuilder:default=default-scheduler
	SchedulerName string `json:"schedulerName,omitempty"`
	// Failover says when and how workloads leave a failing cluster.
	Failover *Failover `json:"failover,omitempty"`
	// ConflictResolution says what to do when a member already has an unmanaged object of the same name:
	// leave it alone (Abort) or adopt it in place (Overwrite).
	// +kubebuilder:default=Abort
	ConflictResolution ConflictResolution `json:"conflictResolution,omitempty"`
	// ActivationPreference, if it is Lazy, delays the effect of this policy on each object until that object next changes.
	ActivationPreference ActivationPreference `json:"activationPreference,omitempty"`
	// Suspension stops changes from being dispatched to member clusters.
	Suspension *Suspension `json:"suspension,omitempty"`
	// PreserveResourcesOnDeletion leaves a copy running on its member, unmanaged, when it would otherwise be deleted.
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`
	// SchedulePriority orders workloads that wait to be scheduled.
	SchedulePriority *SchedulePriority `json:"schedulePriority,omitempty"`
	// Rollout updates the clusters in stages. If it is not set, a change goes to all clusters at once.
	Rollout *Rollout `json:"rollout,omitempty"`
}

// ResourceSelector chooses objects of one kind.
type ResourceSelector struct {
	// APIVersion is the API group and version of the objects. Member clusters get them in this version.
	APIVersion string `json:"apiVersion"`
	// Kind is the kind of the objects.
	Kind string `json:"kind"`
	// Namespace limits the selection to one namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name selects a single object. If it is set, labelSelector is ignored.
	Name string `json:"name,omitempty"`
	// LabelSelector selects objects by their labels.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
}

// Preemption says whether a policy takes objects from others.
//
// +kubebuilder:validation:Enum=Always;Never
type Preemption string

// The kinds of preemption.
const (
	PreemptAlways Preemption = "Always"
	PreemptNever  Preemption = "Never"
)

// ConflictResolution says what happens when a member already has an unmanaged object with a copy's name.
//
// +kubebuilder:validation:Enum=Abort;Overwrite
type ConflictResolution string

// The ways to resolve a conflict.
const (
	ConflictAbort     ConflictResolution = "Abort"
	ConflictOverwrite ConflictResolution = "Overwrite"
)

// ActivationPreference says when a policy's edits take effect.
//
// +kubebuilder:validation:Enum=Lazy
type ActivationPreference string

// LazyActivation waits for the next change of the object.
const LazyActivation ActivationPreference = "Lazy"

// Suspension stops changes from being dispatched to member clusters. Deletions are still dispatched.
type Suspension struct {
	// Dispatching, if it is true, suspends dispatching to every cluster.
	Dispatching *bool `json:"dispatching,omitempty"`
	// DispatchingOnClusters suspends dispatching to the listed clusters only.
	DispatchingOnClusters *SuspendedClusters `json:"dispatchingOnClusters,omitempty"`
}

// SuspendedClusters names clusters that get no changes.
type SuspendedClusters struct {
	// ClusterNames lists the clusters to which dispatching is suspended.
	ClusterNames []string `json:"clusterNames,omitempty"`
}

// SchedulePriority takes a priority from a priority class.
type SchedulePriority struct {
	// PriorityClassSource says which kind of priority class the name refers to.
	// +kubebuilder:validation:Enum=KubePriorityClass
	PriorityClassSource string `json:"priorityClassSource"`
	// PriorityClassName is the name of a priority class on the hub.
	PriorityClassName string `json:"priorityClassName"`
}

// PropagationPolicyList is a list of PropagationPolicies.
//
// +kubebuilder:object:root=true
type PropagationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []PropagationPolicy `json:"items"`
}

// ClusterPropagationPolicyList is a list of ClusterPropagationPolicies.
//
// +kubebuilder:object:root=true
type ClusterPropagationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterPropagationPolicy `json:"items"`
}
