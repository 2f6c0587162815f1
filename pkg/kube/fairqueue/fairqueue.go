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

// The classes of items. A negative priority is backlog, and any other is an edit.
const (
	edits = iota
	backlog
)

// backlogTurn gives the backlog the first pick once in this many dequeues, so that edits cannot starve it.
const backlogTurn = 8

// Queue is a priority queue in which namespaces take turns. A free worker goes to the namespace that has the fewest
// workers, and the last free worker only to a namespace that has none. Within a namespace, edits go before the backlog.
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

// item is a key that waits for its delay, for a worker, or for its current reconcile to end.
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

// lane holds the ready items of one namespace.
type lane struct {
	ready   [2]list.List
	running int
	// turn is its place in turns[class].
	turn  *list.Element
	class int
}

// New returns a Queue for this number of workers. One namespace can occupy all but one of them.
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

// AddWithOpts enqueues keys. A key that is already queued keeps the higher priority and the earlier time.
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
		q.unmarkReady(waiting)
		waiting.priority = priority
	}
	due := time.Now().Add(delay)
	switch {
	case delay <= 0 || known && waiting.timer == nil:
		q.markReady(waiting)
	case !known:
		waiting.due, waiting.timer = due, time.AfterFunc(delay, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			if q.items[key] == waiting {
				q.markReady(waiting)
			}
		})
	case due.Before(waiting.due):
		waiting.due = due
		waiting.timer.Reset(delay)
	}
}

// markReady puts an item into its lane, unless a worker is processing its key.
func (q *Queue) markReady(waiting *item) {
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
	q.updateLane(namespace)
	q.changed.Signal()
}

func (q *Queue) unmarkReady(waiting *item) {
	if waiting.place != nil {
		q.lanes[waiting.key.Namespace].ready[waiting.class()].Remove(waiting.place)
		waiting.place = nil
		q.ready--
	}
}

// updateLane keeps a lane in the turns of its first item's class, and deletes it once it is idle.
func (q *Queue) updateLane(namespace string) {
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

// GetWithPriority blocks until a key is ready. No other worker gets that key until Done.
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
	q.unmarkReady(first)
	delete(q.items, first.key)
	q.running[first.key] = struct{}{}
	l.running++
	q.taken++
	q.turns[l.class].MoveToBack(l.turn)
	q.updateLane(first.key.Namespace)
	return first.key, first.priority, false
}

// Get is GetWithPriority for a worker that has no use for the priority.
func (q *Queue) Get() (key object.Key, shutdown bool) {
	key, _, shutdown = q.GetWithPriority()
	return key, shutdown
}

// Done marks a key as no longer being processed.
func (q *Queue) Done(key object.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, key)
	q.lanes[key.Namespace].running--
	q.updateLane(key.Namespace)
	if again := q.items[key]; again != nil && again.timer == nil {
		q.markReady(again)
	}
	if q.ready > 0 {
		q.changed.Signal()
	}
}

// Len returns the number of keys that are ready and wait for a worker.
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

// ShutDownWithDrain is ShutDown. The controller waits for its own workers.
func (q *Queue) ShutDownWithDrain() { q.ShutDown() }

// ShuttingDown reports whether ShutDown has been called.
func (q *Queue) ShuttingDown() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stopped
}
