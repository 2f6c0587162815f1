package events

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
)

// Recorder writes core/v1 Events. It never treats a message as a format string.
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

// Routine records a success only if the Recorder is verbose, which gives all the Events that Karmada would.
func (r *Recorder) Routine(obj runtime.Object, reason, message string) {
	if r.verbose {
		r.Notable(obj, reason, message)
	}
}
