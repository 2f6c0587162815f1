package cluster

import (
	"sync"
	"time"
)

// leaseWriteInterval keeps the Leases of a whole fleet to ten writes a second.
const leaseWriteInterval = 100 * time.Millisecond

// Heartbeats notes the beats that pull agents send between two renewals of their Leases. They cost no write. The zero
// value is ready for use.
type Heartbeats struct {
	mu sync.Mutex
	// beats has an entry for each cluster that a listener follows.
	beats map[string]bool
}

// Beat notes a sign of life from a cluster's agent.
func (h *Heartbeats) Beat(cluster string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, followed := h.beats[cluster]; followed {
		h.beats[cluster] = true
	}
}

// LeasePeriod returns how often each agent is to renew its Lease: at every beat, unless there are too many for that.
func (h *Heartbeats) LeasePeriod(opts Options) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(opts.StatusPeriod, time.Duration(len(h.beats))*leaseWriteInterval)
}

// take reports whether a cluster's agent has sent a beat since the last call, and follows it from the first.
func (h *Heartbeats) take(cluster string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.beats == nil {
		h.beats = map[string]bool{}
	}
	defer func() { h.beats[cluster] = false }()
	return h.beats[cluster]
}

func (h *Heartbeats) forget(cluster string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.beats, cluster)
}
