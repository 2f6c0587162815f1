package cluster

import (
	"sync"
	"time"
)

// leaseWriteInterval keeps the Leases of a whole fleet to ten writes a second.
const leaseWriteInterval = 100 * time.Millisecond

// Heartbeats records the heartbeats that pull agents send between two renewals of their Leases. They cost no write. The zero
// value is ready for use.
type Heartbeats struct {
	mu sync.Mutex
	// beats has an entry for each cluster that has a heartbeatChecker.
	beats map[string]bool
}

// Record notes a heartbeat of a cluster's agent.
func (h *Heartbeats) Record(cluster string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, tracked := h.beats[cluster]; tracked {
		h.beats[cluster] = true
	}
}

// LeasePeriod returns how often each agent is to renew its Lease: once in each status period, unless the fleet is too large for that.
func (h *Heartbeats) LeasePeriod(statusPeriod time.Duration) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return max(statusPeriod, time.Duration(len(h.beats))*leaseWriteInterval)
}

// take reports whether a cluster's agent has sent a heartbeat since the last call. The first call starts recording them.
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
