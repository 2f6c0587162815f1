package workstore

import (
	"testing"
	"time"
)

func TestSendsBeyondTheRateWaitUpToALimit(t *testing.T) {
	pace, start := NewPace(100), time.Now()
	for _, step := range []struct {
		name  string
		at    time.Duration
		sends int
		want  time.Duration
	}{
		{"a burst", 0, 200, 0},
		{"more than that", 0, 100, time.Second},
		{"a flood", 0, 10_000, longestGap},
		{"which leaves no more debt than one gap", longestGap + time.Second, 99, 0},
	} {
		var gap time.Duration
		for range step.sends {
			gap = pace.Gap(start.Add(step.at))
		}
		if gap != step.want {
			t.Errorf("%s: the last gap is %s, want %s", step.name, gap, step.want)
		}
	}
}
