package workstore

import (
	"time"

	"golang.org/x/time/rate"
)

// longestGap bounds the delay that a Pace adds to a Work or a report.
const longestGap = 5 * time.Second

// Pace is a rate limit on sends that all of a fleet's connections share. A send costs several times what one more Work in it
// does, so many clusters that each got their Works one by one would leave the controllers no CPU.
type Pace struct{ sends *rate.Limiter }

// NewPace returns a Pace that does not slow the first two seconds' worth of a burst.
func NewPace(perSecond int) Pace { return Pace{rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)} }

// Gap returns how long a connection that has just sent should let more gather.
func (p Pace) Gap(now time.Time) time.Duration {
	next := p.sends.ReserveN(now, 1)
	gap := next.DelayFrom(now)
	if gap > longestGap {
		next.CancelAt(now)
	}
	return min(gap, longestGap)
}
