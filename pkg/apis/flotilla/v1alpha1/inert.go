package v1alpha1

// OnHubAnnotation set to "true" keeps a webhook, role binding or similar object in effect on the hub after a policy claims it.
const OnHubAnnotation = "flotilla.dev/on-hub"

// Keys that only the hub sets, on objects that could take effect on the hub itself. They are not propagated.
const (
	// ClaimedAnnotation is "true" once a policy has claimed the object. It stays when the claim is removed.
	ClaimedAnnotation = "flotilla.dev/claimed"
	// ExternalServicesAnnotation lists the ExternalName Services that the object names, separated by commas.
	ExternalServicesAnnotation = "flotilla.dev/external-services"
	// InertLabel says why the object has no effect on the hub: InertClaimed or InertUnreachable.
	InertLabel = "flotilla.dev/inert"
	// WrittenInAnnotation holds the apiVersion in which a custom resource was written, if the hub cannot convert it.
	WrittenInAnnotation = "flotilla.dev/written-in"
)

// The values of InertLabel.
const (
	InertClaimed     = "Claimed"
	InertUnreachable = "Unreachable"
)
