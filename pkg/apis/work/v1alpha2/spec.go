package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// BindingSpec holds an object, its policy's settings and the clusters chosen.
type BindingSpec struct {
	// Resource is the template: the object on the hub that members get copies of.
	Resource ObjectReference `json:"resource"`
	// TemplateHash identifies the template content that was scheduled. Other content does not reach members.
	TemplateHash string `json:"templateHash,omitempty"`
	// PropagateDeps is copied from the policy.
	PropagateDeps bool `json:"propagateDeps,omitempty"`
	// ReplicaRequirements is what each replica needs.
	ReplicaRequirements *ReplicaRequirements `json:"replicaRequirements,omitempty"`
	// Replicas is the number that the template asks for.
	Replicas int32 `json:"replicas,omitempty"`
	// Components replace replicas for a workload with several pod templates.
	Components []Component `json:"components,omitempty"`
	// Clusters is the scheduler's result.
	Clusters []TargetCluster `json:"clusters,omitempty"`
	// Retired counts a Job's pods on clusters that it has left.
	Retired *PodCounts `json:"retired,omitempty"`
	// Runs keep finished work from running again.
	Runs []Run `json:"runs,omitempty"`
	// ResumeOn are the clusters on which the queue stopped a job that has claims. It goes back to them.
	ResumeOn []string `json:"resumeOn,omitempty"`
	// Placement is copied from the policy.
	Placement *policyv1alpha1.Placement `json:"placement,omitempty"`
	// GracefulEvictionTasks are clusters that the workload is leaving.
	GracefulEvictionTasks []GracefulEvictionTask `json:"gracefulEvictionTasks,omitempty"`
	// RequiredBy lists the bindings whose objects depend on this one.
	RequiredBy []BindingSnapshot `json:"requiredBy,omitempty"`
	// SchedulerName is copied from the policy.
	SchedulerName string `json:"schedulerName,omitempty"`
	// Failover is copied from the policy.
	Failover *policyv1alpha1.Failover `json:"failover,omitempty"`
	// ConflictResolution is copied from the policy.
	// +kubebuilder:default=Abort
	ConflictResolution policyv1alpha1.ConflictResolution `json:"conflictResolution,omitempty"`
	// RescheduleTriggeredAt asks for a fresh division when it is later than status.lastScheduledTime.
	RescheduleTriggeredAt *metav1.Time `json:"rescheduleTriggeredAt,omitempty"`
	// Suspension stops scheduling, or changes from reaching members.
	Suspension *Suspension `json:"suspension,omitempty"`
	// PreserveResourcesOnDeletion is copied from the policy.
	PreserveResourcesOnDeletion *bool `json:"preserveResourcesOnDeletion,omitempty"`
	// SchedulePriority is the value of the policy's priority class.
	SchedulePriority *SchedulePriority `json:"schedulePriority,omitempty"`
	// WorkloadAffinityGroups are the groups that the workload belongs to.
	WorkloadAffinityGroups *WorkloadAffinityGroups `json:"workloadAffinityGroups,omitempty"`
	// Rollout says which revision each cluster gets, if the policy has a rollout.
	Rollout *RolloutState `json:"rollout,omitempty"`
}

// ObjectReference names an object on the hub.
type ObjectReference struct {
	// APIVersion of the object.
	APIVersion string `json:"apiVersion"`
	// Kind of the object.
	Kind string `json:"kind"`
	// Namespace of the object, if it has one.
	Namespace string `json:"namespace,omitempty"`
	// Name of the object.
	Name string `json:"name"`
	// UID of the object.
	UID types.UID `json:"uid,omitempty"`
	// ResourceVersion that the object had when its content last changed.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// TargetCluster is one cluster's share.
type TargetCluster struct {
	// Name of the cluster.
	Name string `json:"name"`
	// Replicas that it runs. For a Job this is the parallelism.
	Replicas int32 `json:"replicas,omitempty"`
	// Completions is its share of a divided Job's completions. Members cannot change it, so it is set once.
	Completions *int32 `json:"completions,omitempty"`
}

// PodCounts counts a Job's finished pods.
type PodCounts struct {
	// Succeeded pods.
	Succeeded int32 `json:"succeeded,omitempty"`
	// Failed pods.
	Failed int32 `json:"failed,omitempty"`
	// CompletedIndexes are those of an unfinished Indexed Job, which its next copy starts with. Succeeded leaves them out.
	CompletedIndexes string `json:"completedIndexes,omitempty"`
}

// ReplicaRequirements is what each replica of a workload needs.
type ReplicaRequirements struct {
	PodRequirements `json:",inline"`

	// Namespace that the replicas run in.
	Namespace string `json:"namespace,omitempty"`
}

// PodRequirements is what one pod needs.
type PodRequirements struct {
	// NodeClaim limits the nodes that it can run on.
	NodeClaim *NodeClaim `json:"nodeClaim,omitempty"`
	// ResourceRequest is the total of its requests.
	ResourceRequest corev1.ResourceList `json:"resourceRequest,omitempty"`
	// PriorityClassName is that of the pod.
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// NodeClaim limits the nodes that a pod can run on.
type NodeClaim struct {
	// HardNodeAffinity is the pod's required node affinity.
	HardNodeAffinity *corev1.NodeSelector `json:"hardNodeAffinity,omitempty"`
	// NodeSelector is that of the pod.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are those of the pod.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Component is one pod template of a workload that has several.
type Component struct {
	// Name of the component.
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`
	// Replicas of the component.
	Replicas int32 `json:"replicas"`
	// ReplicaRequirements is what each of them needs.
	ReplicaRequirements *PodRequirements `json:"replicaRequirements,omitempty"`
}

// GracefulEvictionTask is a cluster that a workload is leaving.
type GracefulEvictionTask struct {
	// FromCluster is the cluster.
	FromCluster string `json:"fromCluster"`
	// PurgeMode says when its copy is deleted.
	// +kubebuilder:validation:Enum=Immediately;Directly;Graciously;Gracefully;Never
	PurgeMode policyv1alpha1.PurgeMode `json:"purgeMode,omitempty"`
	// Replicas that it ran.
	Replicas *int32 `json:"replicas,omitempty"`
	// Reason for the eviction, in one word.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`
	Reason string `json:"reason"`
	// Message gives the details.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
	// Producer is the controller that evicted.
	Producer string `json:"producer"`
	// GracePeriodSeconds bounds the wait for a healthy replacement.
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// SuppressDeletion keeps the copy while true.
	SuppressDeletion *bool `json:"suppressDeletion,omitempty"`
	// PreservedLabelState holds labels for the replacement.
	PreservedLabelState map[string]string `json:"preservedLabelState,omitempty"`
	// CreationTimestamp is when a replacement was scheduled. The grace period starts then.
	CreationTimestamp *metav1.Time `json:"creationTimestamp,omitempty"`
	// ClustersBeforeFailover were the workload's clusters at that time.
	ClustersBeforeFailover []string `json:"clustersBeforeFailover,omitempty"`
}

// BindingSnapshot is the placement of a binding that depends on another.
type BindingSnapshot struct {
	// Namespace of the binding.
	Namespace string `json:"namespace,omitempty"`
	// Name of the binding.
	Name string `json:"name"`
	// Clusters of the binding.
	Clusters []TargetCluster `json:"clusters,omitempty"`
}

// Suspension stops scheduling, or changes from reaching members.
type Suspension struct {
	policyv1alpha1.Suspension `json:",inline"`

	// Scheduling keeps the clusters as they are. It is set on the binding itself and outlives policy edits.
	Scheduling *bool `json:"scheduling,omitempty"`
}

// SchedulePriority orders bindings that wait to be scheduled.
type SchedulePriority struct {
	// Priority is higher for those that go first.
	// +kubebuilder:default=0
	Priority int32 `json:"priority,omitempty"`
}

// WorkloadAffinityGroups are the groups that a workload belongs to, each as "key=value".
type WorkloadAffinityGroups struct {
	// AffinityGroup shares its clusters.
	AffinityGroup string `json:"affinityGroup,omitempty"`
	// AntiAffinityGroup shares none.
	AntiAffinityGroup string `json:"antiAffinityGroup,omitempty"`
}
