package metrics

import (
	"fmt"
	"sync"
	"time"

	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// StallTimeout is how long a controller may make no progress before the hub is not ready. It outlasts several requests
// that time out in a row.
const StallTimeout = 5 * time.Minute

// watched maps the name of a controller to the check that WatchForStalls was given.
var watched sync.Map

// WatchForStalls adds to Stalled a controller whose work queue is not controller-runtime's own.
func WatchForStalls(name string, stalled func(limit time.Duration) bool) {
	watched.Store(name, stalled)
}

// Stalled fails if a watched controller has stalled, or if one of controller-runtime's has been in one reconcile for
// longer than limit. Only their metrics tell that.
func Stalled(limit time.Duration) error {
	for name, stalled := range watched.Range {
		if stalled.(func(time.Duration) bool)(limit) {
			return fmt.Errorf("objects have waited %s for the controller %s, and no worker has taken any", limit, name)
		}
	}
	// With an error it still returns what it could gather.
	families, _ := ctrlmetrics.Registry.Gather()
	for _, family := range families {
		if family.GetName() != ctrlmetrics.WorkQueueSubsystem+"_"+ctrlmetrics.LongestRunningProcessorKey {
			continue
		}
		for _, queue := range family.GetMetric() {
			if queue.GetGauge().GetValue() > limit.Seconds() {
				return fmt.Errorf("the controller %s has been in one reconcile for more than %s", queue.GetLabel()[0].GetValue(), limit)
			}
		}
	}
	return nil
}
