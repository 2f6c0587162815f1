package lua

import (
	"fmt"
	"sync"
	"time"
)

const (
	// A script that overruns so often in a row is taken to do it for every input.
	overrunsToTrip = 3
	probeInterval  = 5 * time.Second
)

// breaker fails calls at once while a script keeps overrunning. Otherwise each of its objects would take a worker for
// a second, and objects of other kinds would wait behind them.
type breaker struct {
	mu       sync.Mutex
	overruns int
	last     error
	probeAt  time.Time
}

// admit returns nil if a call may run.
func (b *breaker) admit(now time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overruns >= overrunsToTrip && now.Before(b.probeAt) {
		return fmt.Errorf("not run, as its last calls all failed with: %w", b.last)
	}
	b.probeAt = now.Add(probeInterval)
	return nil
}

// record takes the error of a call that overran, or nil for one that did not.
func (b *breaker) record(overrun error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overruns, b.last = b.overruns+1, overrun; overrun == nil {
		b.overruns = 0
	}
}
