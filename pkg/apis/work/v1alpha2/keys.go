package v1alpha2

// Keys that name a binding on its Works and on the members' copies. The id labels are on the binding too.
const (
	IDLabel               = "resourcebinding.karmada.io/permanent-id"
	NamespaceAnnotation   = "resourcebinding.karmada.io/namespace"
	NameAnnotation        = "resourcebinding.karmada.io/name"
	ClusterIDLabel        = "clusterresourcebinding.karmada.io/permanent-id"
	ClusterNameAnnotation = "clusterresourcebinding.karmada.io/name"
)

// Keys that tie a binding to those of its dependencies.
const (
	// DependenciesAnnotation lists, as JSON, what a binding's object needs.
	DependenciesAnnotation = "resourcebinding.karmada.io/dependencies"
	// DependedByLabelPrefix, with a hash of a binding's name, labels the bindings of its dependencies. The value is its id.
	DependedByLabelPrefix = "resourcebinding.karmada.io/depended-by-"
)

// Finalizers keep a deleted binding until a Withdrawal names its copies.
const (
	Finalizer        = "karmada.io/binding-controller"
	ClusterFinalizer = "karmada.io/cluster-resource-binding-controller"
)

// Conditions of a binding.
const (
	ConditionScheduled    = "Scheduled"
	ConditionFullyApplied = "FullyApplied"
	// ConditionHeld is present while some copy is left as it is, and says why.
	ConditionHeld = "Held"
)

// Reasons of the Scheduled condition.
const (
	ReasonSuccess        = "Success"
	ReasonNoClusterFit   = "NoClusterFit"
	ReasonUnschedulable  = "Unschedulable"
	ReasonQuotaExceeded  = "QuotaExceeded"
	ReasonSchedulerError = "SchedulerError"
	// ReasonQueued is for a job or a pod that the hub's queue has not admitted.
	ReasonQueued = "Queued"
)

// Reasons of the FullyApplied condition.
const (
	ReasonFullyAppliedSuccess = "FullyAppliedSuccess"
	ReasonFullyAppliedFailed  = "FullyAppliedFailed"
)
