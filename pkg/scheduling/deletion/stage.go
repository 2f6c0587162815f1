package deletion

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stage is a kind's place in the order in which copies leave a member. They are created in the reverse order.
type Stage int

// The stages, first to last.
const (
	// Webhooks make the API server call pods, and fail its requests once those are gone.
	Webhooks Stage = iota
	// CustomObjects go before workloads, one of which may be the operator that has to finalize them.
	CustomObjects
	// Workloads make pods.
	Workloads
	// Support is what pods use: Services, configuration, accounts, roles and claims.
	Support
	// Containers are Namespaces and CRDs, whose deletion takes their content along.
	Containers
)

// String names the stage's objects in a message.
func (s Stage) String() string {
	return [...]string{"webhooks and APIServices", "custom objects", "workloads", "Services, configuration and accounts", "namespaces and CRDs"}[s]
}

// StageOf returns the stage of a kind.
func StageOf(kind schema.GroupKind) Stage {
	switch kind.Group {
	case "admissionregistration.k8s.io", "apiregistration.k8s.io":
		return Webhooks
	case "apps", "batch":
		return Workloads
	case "apiextensions.k8s.io":
		return Containers
	case "":
		switch kind.Kind {
		case "Namespace":
			return Containers
		case "Pod", "ReplicationController":
			return Workloads
		}
	}
	if strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io") {
		return CustomObjects
	}
	return Support
}

// MayRunPods reports whether objects of the stage can have pods.
func (s Stage) MayRunPods() bool {
	return s == CustomObjects || s == Workloads
}
