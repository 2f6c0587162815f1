package aggregate

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// The longest that news waits for more news before it is written. Writes decide the hub's speed, and most
// states on the way to "all healthy" are out of date before anyone could read them.
const (
	settledDelay    = 20 * time.Millisecond
	unhealthyDelay  = time.Second
	unreportedDelay = 3 * time.Second
)

// Delay returns how long a status write may wait for further reports.
func (r Reports) Delay() time.Duration {
	delay := settledDelay
	for cluster, work := range r.Works {
		if work.DeletionTimestamp != nil || !r.reachable(cluster) {
			continue
		}
		report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
		if report == nil || report.ObservedGeneration != work.Generation {
			return unreportedDelay
		}
		if copies := work.Status.ManifestStatuses; len(copies) == 0 || copies[0].Health != workv1alpha1.Healthy {
			delay = unhealthyDelay
		}
	}
	return delay
}
