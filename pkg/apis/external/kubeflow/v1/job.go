package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReplicaType is a role within a job.
type ReplicaType string

// ReplicaSpec describes the pods of one role.
type ReplicaSpec struct {
	// Replicas is 1 if absent.
	Replicas *int32 `json:"replicas,omitempty"`
	// Template describes each pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Template corev1.PodTemplateSpec `json:"template,omitempty"`
	// RestartPolicy is Never if absent.
	RestartPolicy RestartPolicy `json:"restartPolicy,omitempty"`
}

// RestartPolicy says what follows the failure of a pod.
type RestartPolicy string

// The values of RestartPolicy.
const (
	RestartNever     RestartPolicy = "Never"
	RestartOnFailure RestartPolicy = "OnFailure"
	RestartAlways    RestartPolicy = "Always"
	RestartExitCode  RestartPolicy = "ExitCode"
)

// RunPolicy governs a job's life.
type RunPolicy struct {
	// CleanPodPolicy says which pods go when it ends. It is None if absent.
	CleanPodPolicy *CleanPodPolicy `json:"cleanPodPolicy,omitempty"`
	// TTLSecondsAfterFinished deletes the job so long after its end.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// ActiveDeadlineSeconds fails it so long after its start.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// BackoffLimit fails it at so many restarts.
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
	// SchedulingPolicy matters only to a gang scheduler.
	SchedulingPolicy *SchedulingPolicy `json:"schedulingPolicy,omitempty"`
	// Suspend removes its pods until it is false again.
	// +kubebuilder:default=false
	Suspend *bool `json:"suspend,omitempty"`
	// ManagedBy names the controller that runs it. It cannot change.
	ManagedBy *string `json:"managedBy,omitempty"`
}

// CleanPodPolicy says which pods go when a job ends.
type CleanPodPolicy string

// The values of CleanPodPolicy.
const (
	CleanAll     CleanPodPolicy = "All"
	CleanRunning CleanPodPolicy = "Running"
	CleanNone    CleanPodPolicy = "None"
)

// SchedulingPolicy matters only to a gang scheduler.
type SchedulingPolicy struct {
	MinAvailable *int32 `json:"minAvailable,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec.runPolicy.schedulingPolicy.queue is immutable"
	Queue                  string              `json:"queue,omitempty"`
	MinResources           corev1.ResourceList `json:"minResources,omitempty"`
	PriorityClass          string              `json:"priorityClass,omitempty"`
	ScheduleTimeoutSeconds *int32              `json:"scheduleTimeoutSeconds,omitempty"`
}

// JobStatus says how far a job has come.
type JobStatus struct {
	// Conditions are in the order of their last change.
	Conditions []JobCondition `json:"conditions,omitempty"`
	// ReplicaStatuses counts the pods of each role.
	ReplicaStatuses map[ReplicaType]ReplicaStatus `json:"replicaStatuses,omitempty"`
	// StartTime is when it was last started or resumed.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when it ended.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// LastReconcileTime is never set by Flotilla.
	LastReconcileTime *metav1.Time `json:"lastReconcileTime,omitempty"`
}

// ReplicaStatus counts the pods of one role.
type ReplicaStatus struct {
	Active        int32                 `json:"active,omitempty"`
	Succeeded     int32                 `json:"succeeded,omitempty"`
	Failed        int32                 `json:"failed,omitempty"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	Selector      string                `json:"selector,omitempty"`
}

// JobCondition is one aspect of the state of a job.
type JobCondition struct {
	Type               ConditionType          `json:"type"`
	Status             corev1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastUpdateTime     metav1.Time            `json:"lastUpdateTime,omitempty"`
	LastTransitionTime metav1.Time            `json:"lastTransitionTime,omitempty"`
}

// ConditionType names a JobCondition.
type ConditionType string

// The values of ConditionType.
const (
	Created    ConditionType = "Created"
	Running    ConditionType = "Running"
	Restarting ConditionType = "Restarting"
	Succeeded  ConditionType = "Succeeded"
	Suspended  ConditionType = "Suspended"
	Failed     ConditionType = "Failed"
)
