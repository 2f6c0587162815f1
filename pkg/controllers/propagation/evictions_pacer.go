package propagation

import (
	"context"
	"sync"
	"time"

	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
)

const (
	// outagePeriod only bounds how late a pause is announced. Each pass checks for one itself.
	outagePeriod           = time.Second
	evictionsPausedMessage = "evictions are paused while more than half of the fleet is unreachable"
)

var (
	evictionsBegun = metrics.NewCounter(&metrics.CounterOpts{
		Name: "flotilla_evictions_total",
		Help: "Evictions of one object from one cluster that have begun.",
	})
	evictionsWaiting = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "flotilla_evictions_waiting",
		Help: "Objects whose eviction waits for the rate limit.",
	})
	evictionsPaused = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "flotilla_evictions_paused",
		Help: "1 while evictions are paused because more than half of the fleet is unreachable, otherwise 0.",
	})
)

func init() {
	legacyregistry.MustRegister(evictionsBegun, evictionsWaiting, evictionsPaused)
}

// evictionPacer wakes each object that waits to be evicted when its turn comes, so that waiting costs nothing.
type evictionPacer struct {
	c     *Controller
	asked chan struct{}
	// retries holds the func() that wakes each key that belongs to another controller.
	retries sync.Map

	mu   sync.Mutex
	gate *failover.EvictionLimiter
}

func newEvictionPacer(c *Controller) *evictionPacer {
	return &evictionPacer{c: c, asked: make(chan struct{}, 1), gate: failover.NewEvictionLimiter(c.Failover.Rate)}
}

func (e *evictionPacer) ask(key object.Key) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	select {
	case e.asked <- struct{}{}:
	default:
	}
	return e.gate.Acquire(key)
}

func (e *evictionPacer) passed(key object.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gate.Done(key)
}

func (e *evictionPacer) leave(key object.Key) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gate.Forget(key)
}

func (e *evictionPacer) run(ctx context.Context) {
	check := time.NewTicker(outagePeriod)
	defer check.Stop()
	var paused bool
	for {
		e.mu.Lock()
		key, called, again := e.gate.GrantNext(time.Now())
		evictionsWaiting.Set(float64(e.gate.Len()))
		e.mu.Unlock()
		if retry, external := e.retries.Load(key); called && external {
			retry.(func())()
		} else if called {
			e.c.specQueue.Add(key)
		}
		var turn <-chan time.Time
		if !again.IsZero() {
			turn = time.After(time.Until(again))
		}
		select {
		case <-ctx.Done():
			return
		case <-turn:
		case <-e.asked:
		case <-check.C:
			paused = e.announceOutage(paused)
		}
	}
}

// announceOutage tells of a pause that has begun or ended, and returns whether there is one.
func (e *evictionPacer) announceOutage(paused bool) bool {
	unreachable := failover.Outage(e.c.fleet.Load().list)
	switch {
	case unreachable != nil && !paused:
		evictionsPaused.Set(1)
		klog.ErrorS(nil, "Evictions are paused: more than half of the fleet is unreachable, so check the hub's own network",
			"unreachable", klog.KObjSlice(unreachable))
		for _, cluster := range unreachable {
			e.c.Recorder.Warning(cluster, "EvictionsPaused", "The cluster keeps its workloads: "+evictionsPausedMessage+".")
		}
	case unreachable == nil && paused:
		evictionsPaused.Set(0)
		klog.InfoS("Evictions resume: at least half of the fleet is reachable")
	}
	return unreachable != nil
}
