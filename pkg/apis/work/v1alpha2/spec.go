package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// BindingSpec holds an object, its policy's settings and the clusters chosen.
type BindingSpec struct {
	// Resource identifies the template, which is the object on the hub that member clusters get copies of.
	Resource ObjectReference `json:"resource"`
	// TemplateHash identifies the version of the template that was scheduled. No other version is sent to members.
	TemplateHash string `json:"templateHash,omitempty"`
	// PropagateDeps is copied from the policy.
	PropagateDeps bool `json:"propagateDeps,omitempty"`
	// ReplicaRequirements are the resource requests and node constraints of one replica.
	ReplicaRequirements *ReplicaRequirements `json:"replicaRequirements,omitempty"`
	// Replicas is the number of replicas that the template asks for.
	Replicas int32 `json:"replicas,omitempty"`
	// Components is set instead of replicas for a workload with several pod templates.
	Components []Component `json:"components,omitempty"`
	// Clusters lists the clusters that the scheduler has chosen, with the replicas of each.
	Clusters []TargetCluster `json:"clusters,omitempty"`
	// Retired counts a Job's finished pods on clusters that it has left.
	Retired *PodCounts `json:"retired,omitempty"`
	// Runs records the progress of a job's earlier copies, so that finished work does not run again.
	Runs []Run `json:"runs,omitempty"`
	// ResumeOn lists the clusters on which the queue stopped a job that has PersistentVolumeClaims. The job resumes there.
	ResumeOn []string `json:"resumeOn,omitempty"`
	// Placement is copied from the policy.
	Placement *policyv1alpha1.Placement `json:"placement,omitempty"`
	// GracefulEvictionTasks has an item for each cluster that the workload is leaving.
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
	// RescheduleTriggeredAt has the object scheduled again from scratch if it is later than status.lastScheduledTime.
	RescheduleTriggeredAt *metav1.Time `json:"rescheduleTriggeredAt,omitempty"`
	// Suspension stops scheduling, or stops changes from being dispatched to member clusters.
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
	// APIVersion is the API group and version of the object.
	APIVersion string `json:"apiVersion"`
	// Kind is the kind of the object.
	Kind string `json:"kind"`
	// Namespace is the namespace of the object. It is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
	// Name is the name of the object.
	Name string `json:"name"`
	// UID is the UID of the object.
	UID types.UID `json:"uid,omitempty"`
	// ResourceVersion is the version that the object had when its content last changed.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// TargetCluster is a chosen cluster with its share of the replicas.
type TargetCluster struct {
	// Name is the name of the cluster.
	Name string `json:"name"`
	// Replicas is the number of replicas that the cluster runs. For a Job it is the parallelism.
	Replicas int32 `json:"replicas,omitempty"`
	// Completions is the cluster's share of a divided Job's completions. It is set once, since a member cannot change it.
	Completions *int32 `json:"completions,omitempty"`
}

// PodCounts counts a Job's finished pods.
type PodCounts struct {
	// Succeeded is the number of pods that succeeded.
	Succeeded int32 `json:"succeeded,omitempty"`
	// Failed is the number of pods that failed.
	Failed int32 `json:"failed,omitempty"`
	// CompletedIndexes lists what an unfinished Indexed Job has completed. Its next copy skips these, and succeeded omits them.
	CompletedIndexes string `json:"completedIndexes,omitempty"`
}

// ReplicaRequirements is what each replica of a workload needs.
type ReplicaRequirements struct {
	PodRequirements `json:",inline"`

	// Namespace is the namespace in which the replicas run.
	Namespace string `json:"namespace,omitempty"`
}

// PodRequirements is what one pod needs.
type PodRequirements struct {
	// NodeClaim limits the nodes on which the pod can run.
	NodeClaim *NodeClaim `json:"nodeClaim,omitempty"`
	// ResourceRequest is the total of the pod's resource requests.
	ResourceRequest corev1.ResourceList `json:"resourceRequest,omitempty"`
	// PriorityClassName is the pod's priority class.
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// NodeClaim limits the nodes that a pod can run on.
type NodeClaim struct {
	// HardNodeAffinity is the pod's required node affinity.
	HardNodeAffinity *corev1.NodeSelector `json:"hardNodeAffinity,omitempty"`
	// NodeSelector is the pod's node selector.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are the pod's tolerations.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Component is one pod template of a workload that has several.
type Component struct {
	// Name identifies the component within the workload.
	// +kubebuilder:validation:MaxLength=32
	Name string `json:"name"`
	// Replicas is the number of pods of the component.
	Replicas int32 `json:"replicas"`
	// ReplicaRequirements are the resource requests and node constraints of one of those pods.
	ReplicaRequirements *PodRequirements `json:"replicaRequirements,omitempty"`
}

// GracefulEvictionTask tracks a workload's departure from one cluster.
type GracefulEvictionTask struct {
	// FromCluster is the name of the cluster that the workload is leaving.
	FromCluster string `json:"fromCluster"`
	// PurgeMode says when the copy on that cluster is deleted.
	// +kubebuilder:validation:Enum=Immediately;Directly;Graciously;Gracefully;Never
	PurgeMode policyv1alpha1.PurgeMode `json:"purgeMode,omitempty"`
	// Replicas is the number of replicas that the cluster ran.
	Replicas *int32 `json:"replicas,omitempty"`
	// Reason is the cause of the eviction, in one CamelCase word.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`
	Reason string `json:"reason"`
	// Message gives the details.
	// +kubebuilder:validation:MaxLength=1024
	Message string `json:"message,omitempty"`
	// Producer names the controller that started the eviction.
	Producer string `json:"producer"`
	// GracePeriodSeconds is the longest that the old copy waits for its replacement to become healthy.
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// SuppressDeletion keeps the old copy for as long as it is true.
	SuppressDeletion *bool `json:"suppressDeletion,omitempty"`
	// PreservedLabelState holds the values read from the old copy's status, which become labels on the replacement.
	PreservedLabelState map[string]string `json:"preservedLabelState,omitempty"`
	// CreationTimestamp is when a replacement was scheduled. The grace period starts then.
	CreationTimestamp *metav1.Time `json:"creationTimestamp,omitempty"`
	// ClustersBeforeFailover lists the clusters that the workload had when the eviction began.
	ClustersBeforeFailover []string `json:"clustersBeforeFailover,omitempty"`
}

// BindingSnapshot is the placement of a binding that depends on another.
type BindingSnapshot struct {
	// Namespace is the namespace of the binding.
	Namespace string `json:"namespace,omitempty"`
	// Name is the name of the binding.
	Name string `json:"name"`
	// Clusters lists the clusters of the binding.
	Clusters []TargetCluster `json:"clusters,omitempty"`
}

// Suspension stops scheduling, or stops changes from being dispatched to member clusters.
type Suspension struct {
	policyv1alpha1.Suspension `json:",inline"`

	// Scheduling, if it is true, keeps the chosen clusters as they are. It is set on the binding, and survives policy edits.
	Scheduling *bool `json:"scheduling,omitempty"`
}

// SchedulePriority orders bindings that wait to be scheduled.
type SchedulePriority struct {
	// Priority orders the bindings. A higher value is scheduled first.
	// +kubebuilder:default=0
	Priority int32 `json:"priority,omitempty"`
}

// WorkloadAffinityGroups are the groups that a workload belongs to, each as "key=value".
type WorkloadAffinityGroups struct {
	// AffinityGroup is the group whose workloads are placed on the same clusters.
	AffinityGroup string `json:"affinityGroup,omitempty"`
	// AntiAffinityGroup is the group whose workloads are placed on different clusters.
	AntiAffinityGroup string `json:"antiAffinityGroup,omitempty"`
}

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
