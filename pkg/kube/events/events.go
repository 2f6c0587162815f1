// Package events decides which Events are worth a write.
package events

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
)

// Recorder writes core/v1 Events. A message is never read as a format.
type Recorder struct {
	sink    record.EventRecorder
	verbose bool
}

// NewRecorder returns a Recorder that drops routine Events unless verbose is set.
func NewRecorder(sink record.EventRecorder, verbose bool) *Recorder {
	return &Recorder{sink: sink, verbose: verbose}
}

// Warning records a failure.
func (r *Recorder) Warning(obj runtime.Object, reason, message string) {
	r.sink.Event(obj, corev1.EventTypeWarning, reason, message)
}

// Notable records a success that a user would look for, such as a change of placement.
func (r *Recorder) Notable(obj runtime.Object, reason, message string) {
	r.sink.Event(obj, corev1.EventTypeNormal, reason, message)
}

// Routine records a success only for those who asked for all of Karmada's Events.
func (r *Recorder) Routine(obj runtime.Object, reason, message string) {
	if r.verbose {
		r.Notable(obj, reason, message)
	}
}
