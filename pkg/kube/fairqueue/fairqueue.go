// Package fairqueue shares a controller's workers among namespaces.
package fairqueue

import (
	"container/list"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// A priority below zero is that of the backlog, and any other that of edits.
const (
	edits = iota
	backlog
)

// backlogTurn is how many turns a namespace's backlog waits, at most, for the edits of others.
const backlogTurn = 8

// Queue is a priority queue in which namespaces take turns. A free worker goes to the namespace that has the fewest,
// and the last one only to a namespace that has none. Within a namespace, edits overtake the backlog.
type Queue struct {
	workqueue.TypedRateLimiter[object.Key]
	workers int

	mu      sync.Mutex
	changed sync.Cond
	items   map[object.Key]*item
	running map[object.Key]struct{}
	lanes   map[string]*lane
	// turns holds the lanes that have something ready, by the class of their first object.
	turns        [2]list.List
	ready, taken int
	stopped      bool
	// lastTaken is the value of taken when Stalled last saw progress, at lastProgress.
	lastTaken    int
	lastProgress time.Time
}

var _ priorityqueue.PriorityQueue[object.Key] = (*Queue)(nil)

// item is an object that waits: for its timer, in its lane, or for its running turn to end.
type item struct {
	key      object.Key
	priority int
	timer    *time.Timer
	due      time.Time
	place    *list.Element
}

func (i *item) class() int {
	if i.priority < 0 {
		return backlog
	}
	return edits
}

// lane is one namespace.
type lane struct {
	ready   [2]list.List
	running int
	// turn is its place in turns[class].
	turn  *list.Element
	class int
}

// New returns a Queue for so many workers, of which one namespace gets all but one.
func New(workers int, backoff workqueue.TypedRateLimiter[object.Key]) *Queue {
	q := &Queue{
		TypedRateLimiter: backoff, workers: workers,
		items: map[object.Key]*item{}, running: map[object.Key]struct{}{}, lanes: map[string]*lane{},
	}
	q.changed.L = &q.mu
	return q
}

// Add enqueues an edit.
func (q *Queue) Add(key object.Key) { q.AddWithOpts(priorityqueue.AddOpts{}, key) }

// AddAfter enqueues an edit after a delay.
func (q *Queue) AddAfter(key object.Key, delay time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: delay}, key)
}

// AddRateLimited enqueues an edit after its back-off.
func (q *Queue) AddRateLimited(key object.Key) { q.AddAfter(key, q.When(key)) }

// AddWithOpts enqueues objects. One that waits already keeps the higher priority and the earlier time.
func (q *Queue) AddWithOpts(opts priorityqueue.AddOpts, keys ...object.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return
	}
	for _, key := range keys {
		delay := opts.After
		if opts.RateLimited {
			if backoff := q.When(key); delay == 0 || backoff < delay {
				delay = backoff
			}
		}
		q.add(key, ptr.Deref(opts.Priority, 0), delay)
	}
}

func (q *Queue) add(key object.Key, priority int, delay time.Duration) {
	waiting, known := q.items[key]
	if !known {
		waiting = &item{key: key, priority: priority}
		q.items[key] = waiting
	}
	if priority > waiting.priority {
		q.unlist(waiting)
		waiting.priority = priority
	}
	due := time.Now().Add(delay)
	switch {
	case delay <= 0 || known && waiting.timer == nil:
		q.enlist(waiting)
	case !known:
		waiting.due, waiting.timer = due, time.AfterFunc(delay, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			if q.items[key] == waiting {
				q.enlist(waiting)
			}
		})
	case due.Before(waiting.due):
		waiting.due = due
		waiting.timer.Reset(delay)
	}
}

// enlist makes an item ready, as soon as no worker has its object.
func (q *Queue) enlist(waiting *item) {
	if waiting.timer != nil {
		waiting.timer.Stop()
		waiting.timer = nil
	}
	if _, busy := q.running[waiting.key]; busy || waiting.place != nil {
		return
	}
	namespace := waiting.key.Namespace
	if q.lanes[namespace] == nil {
		q.lanes[namespace] = &lane{}
	}
	waiting.place = q.lanes[namespace].ready[waiting.class()].PushBack(waiting)
	q.ready++
	q.file(namespace)
	q.changed.Signal()
}

func (q *Queue) unlist(waiting *item) {
	if waiting.place != nil {
		q.lanes[waiting.key.Namespace].ready[waiting.class()].Remove(waiting.place)
		waiting.place = nil
		q.ready--
	}
}

// file keeps a lane among the turns of its first object's class, and forgets it once it is idle.
func (q *Queue) file(namespace string) {
	l, class := q.lanes[namespace], edits
	if l.ready[edits].Len() == 0 {
		class = backlog
	}
	empty := l.ready[class].Len() == 0
	if l.turn != nil && (empty || l.class != class) {
		q.turns[l.class].Remove(l.turn)
		l.turn = nil
	}
	if l.turn == nil && !empty {
		l.turn, l.class = q.turns[class].PushBack(l), class
	}
	if empty && l.running == 0 {
		delete(q.lanes, namespace)
	}
}

// next returns the lane whose turn it is, or nil.
func (q *Queue) next() *lane {
	classes := []int{edits, backlog}
	if q.taken%backlogTurn == backlogTurn-1 {
		classes = []int{backlog, edits}
	}
	var best *lane
	for _, class := range classes {
		for turn := q.turns[class].Front(); turn != nil; turn = turn.Next() {
			if l := turn.Value.(*lane); l.running == 0 {
				return l
			} else if best == nil || l.running < best.running {
				best = l
			}
		}
	}
	if len(q.running) >= q.workers-1 {
		return nil
	}
	return best
}

// GetWithPriority waits for an object, which nobody else gets until Done.
func (q *Queue) GetWithPriority() (key object.Key, priority int, shutdown bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.next()
	for ; l == nil && !q.stopped; l = q.next() {
		q.changed.Wait()
	}
	if q.stopped {
		return object.Key{}, 0, true
	}
	first := l.ready[l.class].Front().Value.(*item)
	q.unlist(first)
	delete(q.items, first.key)
	q.running[first.key] = struct{}{}
	l.running++
	q.taken++
	q.turns[l.class].MoveToBack(l.turn)
	q.file(first.key.Namespace)
	return first.key, first.priority, false
}

// Get is GetWithPriority for a worker that has no use for the priority.
func (q *Queue) Get() (key object.Key, shutdown bool) {
	key, _, shutdown = q.GetWithPriority()
	return key, shutdown
}

// Done ends a worker's turn.
func (q *Queue) Done(key object.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, key)
	q.lanes[key.Namespace].running--
	q.file(key.Namespace)
	if again := q.items[key]; again != nil && again.timer == nil {
		q.enlist(again)
	}
	if q.ready > 0 {
		q.changed.Signal()
	}
}

// Len returns how many objects wait only for a worker.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.ready
}

// Stalled reports whether objects have been waiting, and no worker has taken any, since a call at least so long ago.
func (q *Queue) Stalled(limit time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ready == 0 {
		q.lastProgress = time.Time{}
		return false
	}
	if q.taken != q.lastTaken || q.lastProgress.IsZero() {
		q.lastTaken, q.lastProgress = q.taken, time.Now()
	}
	return time.Since(q.lastProgress) >= limit
}

// ShutDown makes every Get return.
func (q *Queue) ShutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stopped = true
	for _, waiting := range q.items {
		if waiting.timer != nil {
			waiting.timer.Stop()
		}
	}
	q.changed.Broadcast()
}

// ShutDownWithDrain does not wait, since the workers' owner does.
func (q *Queue) ShutDownWithDrain() { q.ShutDown() }

// ShuttingDown reports whether ShutDown has been called.
func (q *Queue) ShuttingDown() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stopped
}
