package workload

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ArrivalAnnotation holds the time of a Workload's creation with the fraction of a second that its creationTimestamp
// lacks. Admission alone sets it.
const ArrivalAnnotation = "flotilla.dev/arrived-at"

// Arrival returns when a Workload was created, as exactly as that is known.
func Arrival(w metav1.Object) time.Time {
	if at, err := time.Parse(time.RFC3339Nano, w.GetAnnotations()[ArrivalAnnotation]); err == nil {
		return at
	}
	return w.GetCreationTimestamp().Time
}
