package worksapi

import (
	"context"
	"sync"
	"time"
)

const (
	// bulkEvents is the number of events from which a watch waits for a slot.
	bulkEvents = 10
	bulkAtOnce = 4
	// resumesAtOnce stays below the number of batches of reports that the hub handles at once.
	resumesAtOnce = 24
	// longestHold keeps a reader that is slow from holding up the others.
	longestHold = time.Second
)

// limiter lets only a few watches encode many Works at once. After a restart every agent lists at the same moment, and
// their heartbeats would wait behind all of that for the CPU.
type limiter chan struct{}

// acquire waits for a slot, if so many events need one.
func (l limiter) acquire(ctx context.Context, events int) (done func()) {
	if events < bulkEvents {
		return func() {}
	}
	select {
	case l <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	release := sync.OnceFunc(func() { <-l })
	timer := time.AfterFunc(longestHold, release)
	return func() {
		timer.Stop()
		release()
	}
}
