package agent

import (
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/flotilla-federation/flotilla/internal/object"
)

// backlog holds the objects that are only to be looked at again, as all are after a start. It keeps just enough of
// them in the queue to occupy the workers, so that a change does not wait for the rest.
type backlog struct {
	queue workqueue.TypedInterface[object.Key]

	mu      sync.Mutex
	waiting []object.Key
	listed  map[object.Key]bool
}

func newBacklog(queue workqueue.TypedInterface[object.Key]) *backlog {
	return &backlog{queue: queue, listed: map[object.Key]bool{}}
}

func (b *backlog) add(keys ...object.Key) {
	defer b.topUp()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, key := range keys {
		if !b.listed[key] {
			b.listed[key], b.waiting = true, append(b.waiting, key)
		}
	}
}

// topUp must follow each Get from the queue.
func (b *backlog) topUp() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) > 0 && b.queue.Len() < workers {
		b.queue.Add(b.waiting[0])
		delete(b.listed, b.waiting[0])
		b.waiting = b.waiting[1:]
	}
}
