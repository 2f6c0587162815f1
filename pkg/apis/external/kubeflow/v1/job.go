package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReplicaType is a role within a job.
type ReplicaType string

// ReplicaSpec describes the pods of one role.
type ReplicaSpec struct {
	// Replicas is the number of pods in the role. It defaults to 1.
	Replicas *int32 `json:"replicas,omitempty"`
	// Template describes each pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	Template corev1.PodTemplateSpec `json:"template,omitempty"`
	// RestartPolicy says what happens when a pod fails. It defaults to Never.
	RestartPolicy RestartPolicy `json:"restartPolicy,omitempty"`
}

// RestartPolicy says what happens when a pod fails.
type RestartPolicy string

// The values of RestartPolicy.
const (
	RestartNever     RestartPolicy = "Never"
	RestartOnFailure RestartPolicy = "OnFailure"
	RestartAlways    RestartPolicy = "Always"
	RestartExitCode  RestartPolicy = "ExitCode"
)

// RunPolicy controls a job's lifecycle.
type RunPolicy struct {
	// CleanPodPolicy says which pods are deleted when the job finishes. It defaults to None.
	CleanPodPolicy *CleanPodPolicy `json:"cleanPodPolicy,omitempty"`
	// TTLSecondsAfterFinished is how long after it finishes the job is deleted.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// ActiveDeadlineSeconds is how long after its start the job is failed if it has not finished.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// BackoffLimit is the number of restarts at which the job is failed.
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
	// SchedulingPolicy is used only by a gang scheduler.
	SchedulingPolicy *SchedulingPolicy `json:"schedulingPolicy,omitempty"`
	// Suspend, while it is true, deletes the job's pods and creates no new ones.
	// +kubebuilder:default=false
	Suspend *bool `json:"suspend,omitempty"`
	// ManagedBy names the controller that runs the job. It is immutable.
	ManagedBy *string `json:"managedBy,omitempty"`
}

// CleanPodPolicy says which pods are deleted when a job finishes.
type CleanPodPolicy string

// The values of CleanPodPolicy.
const (
	CleanAll     CleanPodPolicy = "All"
	CleanRunning CleanPodPolicy = "Running"
	CleanNone    CleanPodPolicy = "None"
)

// SchedulingPolicy is used only by a gang scheduler.
type SchedulingPolicy struct {
	MinAvailable *int32 `json:"minAvailable,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec.runPolicy.schedulingPolicy.queue is immutable"
	Queue                  string              `json:"queue,omitempty"`
	MinResources           corev1.ResourceList `json:"minResources,omitempty"`
	PriorityClass          string              `json:"priorityClass,omitempty"`
	ScheduleTimeoutSeconds *int32              `json:"scheduleTimeoutSeconds,omitempty"`
}

// JobStatus reports a job's progress.
type JobStatus struct {
	// Conditions are in the order of their last change.
	Conditions []JobCondition `json:"conditions,omitempty"`
	// ReplicaStatuses counts the pods of each role.
	ReplicaStatuses map[ReplicaType]ReplicaStatus `json:"replicaStatuses,omitempty"`
	// StartTime is when the job was last started or resumed.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the job finished.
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
