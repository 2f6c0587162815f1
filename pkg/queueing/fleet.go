package queueing

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// Presence says whether members run an object.
type Presence int

const (
	// Running is for an object that some member may be running or be about to, and for one that is in doubt.
	Running Presence = iota
	// Gone is for an object that has a binding, and whose copies have all finished, been confirmed as removed, or
	// are on members that are declared lost. Its status on the hub may still say otherwise.
	Gone
	// Unbound is for an object with no binding and no copy left. Only its own status can tell whether it runs.
	Unbound
)

// Fleet tells the queue when quota can be freed.
type Fleet interface {
	// Presence answers for this version of a template or a later one, so that a job is not called Gone on the
	// strength of a version from before it was stopped. template is nil for an object that no longer exists.
	Presence(key object.Key, template metav1.Object) Presence
	// OnPresence calls changed, which must not block, whenever the answer for a queued object may have changed.
	// It is called before the controllers start.
	OnPresence(changed func(object.Key))
}
