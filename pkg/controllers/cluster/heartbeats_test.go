package cluster

import (
	"strconv"
	"testing"
	"time"
)

func TestAHeartbeatCountsOnceAndOnlyForATrackedCluster(t *testing.T) {
	var h Heartbeats
	h.Record("east")
	early := h.take("east")
	h.Record("east")
	if first, again := h.take("east"), h.take("east"); early || !first || again {
		t.Errorf("the checks found heartbeats: %t, %t, %t", early, first, again)
	}
}

func TestLeasesAreRenewedLessOftenInALargeFleet(t *testing.T) {
	for clusters, want := range map[int]time.Duration{0: 10 * time.Second, 100: 10 * time.Second, 1000: 100 * time.Second} {
		var h Heartbeats
		for i := range clusters + 1 {
			h.take(strconv.Itoa(i))
		}
		h.forget("0")
		if got := h.LeasePeriod(10 * time.Second); got != want {
			t.Errorf("%d clusters: %s, want %s", clusters, got, want)
		}
	}
}
