package index

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// BacklogPriority is that of work which nobody is waiting for, so that new edits overtake it.
const BacklogPriority = -1

// maxUrgent is how many objects one change may enqueue ahead of the backlog.
const maxUrgent = 100

// Enqueue asks for reconciles of objects.
type Enqueue func(opts priorityqueue.AddOpts, keys ...object.Key)

// Now enqueues objects at once.
func (e Enqueue) Now(keys ...object.Key) { e.After(0, keys...) }

// After enqueues objects after a delay.
func (e Enqueue) After(delay time.Duration, keys ...object.Key) {
	e(priorityqueue.AddOpts{After: delay}, keys...)
}

// Backlog enqueues objects behind all edits.
func (e Enqueue) Backlog(keys ...object.Key) {
	e(priorityqueue.AddOpts{Priority: new(BacklogPriority)}, keys...)
}

// Batch enqueues the objects of one change. Many of them are a backlog.
func (e Enqueue) Batch(keys []object.Key) {
	if len(keys) > maxUrgent {
		e.Backlog(keys...)
	} else {
		e.Now(keys...)
	}
}
