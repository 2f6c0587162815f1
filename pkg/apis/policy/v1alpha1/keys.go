package v1alpha1

// A claim is a policy's id and name, written on a template, its binding and its copies.
const (
	IDLabel               = "propagationpolicy.karmada.io/permanent-id"
	NamespaceAnnotation   = "propagationpolicy.karmada.io/namespace"
	NameAnnotation        = "propagationpolicy.karmada.io/name"
	ClusterIDLabel        = "clusterpropagationpolicy.karmada.io/permanent-id"
	ClusterNameAnnotation = "clusterpropagationpolicy.karmada.io/name"
)

// Finalizers keep a deleted policy until its claims are released.
const (
	Finalizer        = "karmada.io/propagation-policy-controller"
	ClusterFinalizer = "karmada.io/cluster-propagation-policy-controller"
)

const (
	// ClaimedByLabel hides a template from every policy.
	ClaimedByLabel = "resourcetemplate.karmada.io/claimed-by"
	// SkipAutoPropagationLabel set to "true" keeps a Namespace from going to every cluster.
	SkipAutoPropagationLabel = "namespace.karmada.io/skip-auto-propagation"
	// AppliedPlacementAnnotation holds, on a binding, the placement last scheduled, as JSON.
	AppliedPlacementAnnotation = "policy.karmada.io/applied-placement"
	// DeletionProtectedLabel set to ProtectedAlways makes the hub reject the deletion of an object.
	DeletionProtectedLabel = "resourcetemplate.karmada.io/deletion-protected"
	// ProtectedAlways is the only value of that label with an effect.
	ProtectedAlways = "Always"
	// DefaultScheduler is the schedulerName of the hub's own scheduler.
	DefaultScheduler = "default-scheduler"
)
