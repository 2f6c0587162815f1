package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// The heap may grow past what is live by headroom, or by leastPercent of it if that is more. No one GOGC will do: an
// API server allocates much and keeps little, which wants a high one, until a large fleet multiplies what it keeps.
const (
	headroom     = 128 << 20
	leastPercent = 65
	mostPercent  = 400
)

// paceCollector sets the garbage collector's target until ctx ends.
func paceCollector(ctx context.Context) {
	live, current := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != current {
			debug.SetGCPercent(percent)
			current = percent
		}
	}, 200*time.Millisecond)
}

func gcPercent(live uint64) int {
	return int(min(max(100*headroom/max(live, 1), leastPercent), mostPercent))
}
