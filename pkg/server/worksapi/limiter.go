package worksapi

import (
	"context"
	"sync"
	"time"
)

const (
	// bulk is the number of events from which a watch waits for a turn.
	bulk       = 10
	bulkAtOnce = 4
	// resumesAtOnce stays below the number of batches of reports that the hub takes in hand.
	resumesAtOnce = 24
	// longestTurn keeps a reader that is slow from holding up the others.
	longestTurn = time.Second
)

// turns lets only a few watches encode many Works at once. After a restart every agent lists at the same moment, and
// their heartbeats would wait behind all of that for the CPU.
type turns chan struct{}

// take waits for a turn to send so many events, if that needs one.
func (t turns) take(ctx context.Context, events int) (done func()) {
	if events < bulk {
		return func() {}
	}
	select {
	case t <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	release := sync.OnceFunc(func() { <-t })
	timer := time.AfterFunc(longestTurn, release)
	return func() {
		timer.Stop()
		release()
	}
}
