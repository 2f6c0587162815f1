package agent

import (
	"errors"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/fairqueue"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

// Works that change faster than this form a backlog, such as that of a join, a restart or a wide policy.
const (
	editsPerSecond = 20
	editBurst      = 100
)

// backlog is the priority below that of edits.
const backlog = -1

// queue holds the objects that need a sync. Namespaces take turns, and an edit overtakes the backlog.
type queue struct {
	priorityqueue.PriorityQueue[object.Key]
	edits *rate.Limiter
}

func newQueue() queue {
	return queue{fairqueue.New(workers, workqueue.DefaultTypedItemBasedRateLimiter[object.Key]()), rate.NewLimiter(editsPerSecond, editBurst)}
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
	q.after(key, 0, backlog)
}

func (q queue) after(key object.Key, delay time.Duration, priority int) {
	q.AddWithOpts(priorityqueue.AddOpts{After: delay, Priority: &priority}, key)
}

// retryPriority lets an object that only waits for something keep its place. One that has failed goes behind every
// edit, since a few that time out again and again would leave the backlog no worker.
func retryPriority(result outcome, had int) int {
	if result.err == nil || result.needs != (prerequisite{}) || errors.Is(result.err, errWaiting) || errors.Is(result.err, remote.ErrSyncing) {
		return had
	}
	return backlog
}
