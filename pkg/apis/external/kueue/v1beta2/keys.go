package v1beta2

// Keys that users put on jobs and pods.
const (
	QueueLabel                 = "kueue.x-k8s.io/queue-name"
	PriorityClassLabel         = "kueue.x-k8s.io/priority-class"
	MaxExecutionTimeLabel      = "kueue.x-k8s.io/max-exec-time-seconds"
	MinParallelismAnnotation   = "kueue.x-k8s.io/job-min-parallelism"
	PodGroupLabel              = "kueue.x-k8s.io/pod-group-name"
	PodGroupCountAnnotation    = "kueue.x-k8s.io/pod-group-total-count"
	RetriableInGroupAnnotation = "kueue.x-k8s.io/retriable-in-group"
	// ProvisioningParameterPrefix starts the annotations that become parameters of a ProvisioningRequest.
	ProvisioningParameterPrefix = "provreq.kueue.x-k8s.io/"
)

// Keys that the hub puts on pods and Workloads.
const (
	ManagedLabel            = "kueue.x-k8s.io/managed"
	ManagedFinalizer        = "kueue.x-k8s.io/managed"
	SchedulingGate          = "kueue.x-k8s.io/admission"
	RoleHashAnnotation      = "kueue.x-k8s.io/role-hash"
	JobUIDLabel             = "kueue.x-k8s.io/job-uid"
	GroupWorkloadAnnotation = "kueue.x-k8s.io/is-group-workload"
	// InUseFinalizer is also on flavors, ClusterQueues and AdmissionChecks.
	InUseFinalizer = "kueue.x-k8s.io/resource-in-use"
)

const (
	// DefaultPodSet names the only pod set of a Workload.
	DefaultPodSet = "main"
	// DefaultQueue is the LocalQueue, if a namespace has it, of jobs that name none.
	DefaultQueue = "default"
	// ProvisioningController is the controllerName of the admission check that the hub carries out.
	ProvisioningController = "kueue.x-k8s.io/provisioning-request"
)

// Conditions. Active is that of queues and checks, and the others are a Workload's.
const (
	Active        = "Active"
	QuotaReserved = "QuotaReserved"
	Admitted      = "Admitted"
	Evicted       = "Evicted"
	Finished      = "Finished"
)

// Reasons of QuotaReserved when it is False.
const (
	ReasonPending      = "Pending"
	ReasonInadmissible = "Inadmissible"
)

// Reasons of Evicted.
const (
	ReasonPreempted           = "Preempted"
	ReasonAdmissionCheck      = "AdmissionCheck"
	ReasonClusterQueueStopped = "ClusterQueueStopped"
	ReasonLocalQueueStopped   = "LocalQueueStopped"
	ReasonDeactivated         = "Deactivated"
	// ReasonMemberLost is for a Workload whose nodes were provisioned on a member that it can no longer use.
	ReasonMemberLost = "MemberLost"
)

// Reasons of Finished.
const (
	ReasonSucceeded     = "Succeeded"
	ReasonFailed        = "Failed"
	ReasonFailedToStart = "FailedToStart"
)

// These aliases give a string its limits in the schema.

// ObjectName names a queue, a cohort, a flavor or a class.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
type ObjectName = string

// PodSetName names a pod set of a Workload.
//
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
type PodSetName = string

// CheckName names an AdmissionCheck.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=316
type CheckName = string
