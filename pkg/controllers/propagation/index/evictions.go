package index

import (
	"context"
	"sync"
	"time"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

var evictionsWaiting = metrics.NewGauge(&metrics.GaugeOpts{
	Name: "flotilla_evictions_waiting",
	Help: "Objects whose eviction waits for the rate limit.",
})

func init() {
	legacyregistry.MustRegister(evictionsWaiting)
}

// Evictions limits the rate at which evictions begin. It is safe for concurrent use.
type Evictions struct {
	// Rate is how many begin each second. At 0 none does.
	Rate float64

	changed chan struct{}
	mu      sync.Mutex
	limiter *failover.EvictionLimiter
}

// NewEvictions returns a limiter for which nothing waits yet.
func NewEvictions(rate float64) *Evictions {
	return &Evictions{Rate: rate, changed: make(chan struct{}, 1), limiter: failover.NewEvictionLimiter(rate)}
}

// Acquire reports whether it is the object's turn. If not, the object waits for one.
func (e *Evictions) Acquire(key object.Key) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case e.changed <- struct{}{}:
	default:
	}
	return e.limiter.Acquire(key)
}

// Done ends a turn that has been used.
func (e *Evictions) Done(key object.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.limiter.Done(key)
}

// Forget gives up the object's place or turn.
func (e *Evictions) Forget(key object.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.limiter.Forget(key)
}

// GrantNext gives the next turn if it is due, and returns when the one after it is.
func (e *Evictions) GrantNext(now time.Time) (key object.Key, granted bool, next time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.limiter.GrantNext(now)
}

// Run passes each object to enqueue when its turn comes, so that waiting costs nothing. It returns when ctx ends.
func (e *Evictions) Run(ctx context.Context, enqueue func(object.Key)) {
	for ctx.Err() == nil {
		key, granted, next := e.GrantNext(time.Now())
		if granted {
			enqueue(key)
		}
		e.mu.Lock()
		evictionsWaiting.Set(float64(e.limiter.Len()))
		e.mu.Unlock()
		// The gauge also has to follow the objects that give up their place.
		sleep := time.Second
		if !next.IsZero() {
			sleep = min(sleep, time.Until(next))
		}
		select {
		case <-ctx.Done():
		case <-e.changed:
		case <-time.After(sleep):
		}
	}
}
