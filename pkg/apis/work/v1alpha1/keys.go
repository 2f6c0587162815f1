package v1alpha1

// Keys on a member's copy. IDLabel is on the Work too.
const (
	// ManagedLabel is "true" on every copy that a hub may update.
	ManagedLabel                 = "karmada.io/managed"
	IDLabel                      = "work.karmada.io/permanent-id"
	NamespaceAnnotation          = "work.karmada.io/namespace"
	NameAnnotation               = "work.karmada.io/name"
	TemplateUIDAnnotation        = "resourcetemplate.karmada.io/uid"
	TemplateGenerationAnnotation = "resourcetemplate.karmada.io/generation"
	ManagedLabelsAnnotation      = "resourcetemplate.karmada.io/managed-labels"
	ManagedAnnotationsAnnotation = "resourcetemplate.karmada.io/managed-annotations"
)

// ConflictResolutionAnnotation on a template overrides its policy's conflictResolution. Works and copies carry the result.
const (
	ConflictResolutionAnnotation = "work.karmada.io/conflict-resolution"
	ConflictOverwrite            = "overwrite"
	ConflictAbort                = "abort"
)

const (
	// RetainReplicasLabel set to "true" on a Deployment leaves its replica count to each member.
	RetainReplicasLabel = "resourcetemplate.karmada.io/retain-replicas"
	// Finalizer is shown on every Work.
	Finalizer = "karmada.io/execution-controller"
)

// AppliedMessage is the message of a true Applied condition, unless the agent has a problem to report.
const AppliedMessage = "Manifest has been successfully applied"

// Conditions of a Work, each followed by its reasons.
const (
	ConditionApplied        = "Applied"
	ReasonAppliedSuccessful = "AppliedSuccessful"
	ReasonAppliedFailed     = "AppliedFailed"
	// ReasonDeleting says that the copy's deletion has begun, so the status reported with it is final.
	ReasonDeleting = "Deleting"

	ConditionDispatching     = "Dispatching"
	ReasonDispatching        = "Dispatching"
	ReasonSuspendDispatching = "SuspendDispatching"
)
