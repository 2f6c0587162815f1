package metrics

import (
	"fmt"
	"time"

	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

// StallTimeout is how long a controller may make no progress before the hub is not ready. It outlasts several requests
// that time out in a row.
const StallTimeout = 5 * time.Minute

// Stalled fails if one of controller-runtime's controllers has been in one reconcile for longer than limit. Only their
// metrics tell that.
func Stalled(limit time.Duration) error {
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
