package leader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// ErrLost means that a leader can no longer be sure that it is the only one.
var ErrLost = errors.New("this hub lost its lease")

var errResigned = errors.New("this hub has stopped leading")

// term is the one time for which a process leads. Once over, it never begins again.
type term struct {
	// renewDeadline is how long one renewal of the lease is good for.
	renewDeadline time.Duration
	// patient makes a term that is not renewed in time pause instead of ending.
	patient bool
	now     func() time.Time
	// over ends with the term, and its cause says why.
	over context.Context
	end  context.CancelCauseFunc

	mu sync.Mutex
	// until is zero before the term.
	until time.Time
	timer *time.Timer
}

func newTerm(renewDeadline time.Duration, patient bool) *term {
	t := &term{renewDeadline: renewDeadline, patient: patient, now: time.Now}
	t.over, t.end = context.WithCancelCause(context.Background())
	return t
}

// extend records a write of the lease that was sent at that time and succeeded. No other replica can have seen it earlier.
func (t *term) extend(sent time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expire(); t.over.Err() != nil {
		return
	}
	if t.timer != nil {
		t.timer.Stop()
	}
	t.until = sent.Add(t.renewDeadline)
	t.timer = time.AfterFunc(t.until.Sub(t.now()), func() { t.held() })
}

// held reads the clock itself, because a process that resumes from a pause runs its timers in no particular order.
func (t *term) held() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.expire() && !t.until.IsZero() && t.over.Err() == nil
}

// begun stays true once the term has paused or ended.
func (t *term) begun() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.until.IsZero()
}

// expire reports whether the last renewal has run out, which ends a term that is not patient.
func (t *term) expire() bool {
	// The wall clock can be set back, and the monotonic one stands still while a machine is suspended.
	now := t.now()
	late := !t.until.IsZero() && (!now.Before(t.until) || !now.Round(0).Before(t.until))
	if late && !t.patient {
		t.end(fmt.Errorf("%w: it was not renewed for %s", ErrLost, t.renewDeadline))
	}
	return late
}
