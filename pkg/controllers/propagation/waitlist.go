package propagation

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

// retryInterval gathers the changes to capacity into one retry.
const retryInterval = 500 * time.Millisecond

// waitlist holds the objects that wait for room.
type waitlist struct {
	mu         sync.Mutex
	priorities map[object.Key]int32
	// called are those that were enqueued and have not had their pass. done is closed when the last one has.
	called map[object.Key]bool
	done   chan struct{}
}

func newWaitlist() *waitlist {
	return &waitlist{priorities: map[object.Key]int32{}, called: map[object.Key]bool{}}
}

func (w *waitlist) set(key object.Key, waiting bool, priority int32) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if waiting {
		w.priorities[key] = priority
	} else {
		delete(w.priorities, key)
	}
}

// levels returns the waiting objects by priority, the highest first.
func (w *waitlist) levels() [][]object.Key {
	w.mu.Lock()
	defer w.mu.Unlock()
	byPriority := map[int32][]object.Key{}
	for key, priority := range w.priorities {
		byPriority[priority] = append(byPriority[priority], key)
	}
	var levels [][]object.Key
	for _, priority := range slices.Backward(slices.Sorted(maps.Keys(byPriority))) {
		levels = append(levels, byPriority[priority])
	}
	return levels
}

// call returns a channel that is closed when each of the objects has been tried.
func (w *waitlist) call(keys []object.Key) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range keys {
		w.called[key] = true
	}
	w.done = make(chan struct{})
	return w.done
}

func (w *waitlist) tried(key object.Key) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.called[key] {
		if delete(w.called, key); len(w.called) == 0 {
			close(w.done)
		}
	}
}

// retryWaiting gives freed room to the objects that wait for some. Each priority has its turn before the next is
// enqueued, since the workers would otherwise race for it.
func (s *scheduler) retryWaiting(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if len(s.waitlist.levels()) == 0 || !s.c.Capacity.Freed() {
			return
		}
		// A decision under way may have measured before the change. It is on the list by the time that it unlocks.
		s.deciding.Lock()
		levels := s.waitlist.levels()
		s.deciding.Unlock()
		for _, keys := range levels {
			done := s.waitlist.call(keys)
			s.c.specQueue.AddWithOpts(backlog, keys...)
			select {
			case <-done:
			case <-ctx.Done():
				return
			}
		}
	}, retryInterval)
}
