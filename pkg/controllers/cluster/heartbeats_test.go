package cluster

import (
	"strconv"
	"testing"
	"time"
)

func TestABeatCountsOnceAndOnlyForAFollowedCluster(t *testing.T) {
	var h Heartbeats
	h.Beat("east")
	early := h.take("east")
	h.Beat("east")
	if first, again := h.take("east"), h.take("east"); early || !first || again {
		t.Errorf("the looks found beats: %t, %t, %t", early, first, again)
	}
}

func TestLeasesAreRenewedLessOftenInALargeFleet(t *testing.T) {
	for clusters, want := range map[int]time.Duration{0: 10 * time.Second, 100: 10 * time.Second, 1000: 100 * time.Second} {
		var h Heartbeats
		for i := range clusters + 1 {
			h.take(strconv.Itoa(i))
		}
		h.forget("0")
		if got := h.LeasePeriod(Options{StatusPeriod: 10 * time.Second}); got != want {
			t.Errorf("%d clusters: %s, want %s", clusters, got, want)
		}
	}
}
