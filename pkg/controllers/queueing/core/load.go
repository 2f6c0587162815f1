package core

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The queue is busy while Workloads arrive or get quota faster than calmRate a second, once calmBurst have.
	calmRate, calmBurst = 20, 100
	calmAfter           = 500 * time.Millisecond
	// busyWrites is how many writes a second each kind of information gets while the queue is busy.
	busyWrites = 10
	// eventBurst is how many Events are recorded at once. Beyond that and busyWrites a second, they are dropped.
	eventBurst = 100
)

// load tells whether there is time for writes that only inform.
type load struct {
	calm     *rate.Limiter
	exceeded atomic.Pointer[time.Time]
}

func newLoad() *load { return &load{calm: rate.NewLimiter(calmRate, calmBurst)} }

// count notes an arrival or a reservation.
func (l *load) count() {
	if !l.calm.Allow() {
		l.exceeded.Store(new(time.Now()))
	}
}

// giveWay holds the caller to a pace while the queue is busy.
func (l *load) giveWay(ctx context.Context, pace *rate.Limiter) error {
	if at := l.exceeded.Load(); at == nil || time.Since(*at) > calmAfter {
		return nil
	}
	return pace.Wait(ctx)
}
