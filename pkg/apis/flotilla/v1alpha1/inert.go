package v1alpha1

// OnHubAnnotation set to "true" makes a webhook, a role binding or the like act on the hub although a policy has claimed it.
const OnHubAnnotation = "flotilla.dev/on-hub"

// Keys that only the hub sets, on objects of the kinds that could act on it. Members do not get them.
const (
	// ClaimedAnnotation is "true" once a policy has claimed the object, and outlasts that claim.
	ClaimedAnnotation = "flotilla.dev/claimed"
	// ExternalServicesAnnotation lists the ExternalName Services that the object names, separated by commas.
	ExternalServicesAnnotation = "flotilla.dev/external-services"
	// InertLabel says why the object does not act on the hub: InertClaimed or InertUnreachable.
	InertLabel = "flotilla.dev/inert"
	// WrittenInAnnotation holds the apiVersion in which a custom resource was written, if the hub cannot convert it.
	WrittenInAnnotation = "flotilla.dev/written-in"
)

// The values of InertLabel.
const (
	InertClaimed     = "Claimed"
	InertUnreachable = "Unreachable"
)
