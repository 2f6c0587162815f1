package core

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

const (
	// The queue is busy while Workloads arrive or get quota faster than busyRate a second, once busyBurst have.
	busyRate, busyBurst = 20, 100
	busyFor             = 500 * time.Millisecond
	// busyWrites is how many writes a second each kind of information gets while the queue is busy.
	busyWrites = 10
	// eventBurst is how many Events are recorded at once. Beyond that and busyWrites a second, they are dropped.
	eventBurst = 100
)

// load tracks whether the queue is too busy for writes that only inform.
type load struct {
	limiter  *rate.Limiter
	exceeded atomic.Pointer[time.Time]
}

func newLoad() *load { return &load{limiter: rate.NewLimiter(busyRate, busyBurst)} }

// observe counts an arrival or a reservation.
func (l *load) observe() {
	if !l.limiter.Allow() {
		l.exceeded.Store(new(time.Now()))
	}
}

// throttle rate-limits the caller while the queue is busy.
func (l *load) throttle(ctx context.Context, limiter *rate.Limiter) error {
	if at := l.exceeded.Load(); at == nil || time.Since(*at) > busyFor {
		return nil
	}
	return limiter.Wait(ctx)
}
