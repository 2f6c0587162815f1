package agent

import (
	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/internal/object"
)

// Works that change faster than this are a flood, such as that of a join, a restart or a wide policy.
const (
	editsPerSecond = 20
	editBurst      = 100
)

// queue holds the objects that need a look. An edit overtakes what is left of a flood.
type queue struct {
	priorityqueue.PriorityQueue[object.Key]
	edits *rate.Limiter
}

func newQueue() queue {
	return queue{priorityqueue.New[object.Key](""), rate.NewLimiter(editsPerSecond, editBurst)}
}

func (q queue) workChanged(key object.Key) {
	if q.edits.Allow() {
		q.Add(key)
	} else {
		q.later(key)
	}
}

// later puts an object behind every edit.
func (q queue) later(key object.Key) {
	q.AddWithOpts(priorityqueue.AddOpts{Priority: new(-1)}, key)
}
