package aggregate

import (
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// The longest that news waits for more news before it is written. Writes decide the hub's speed, and most
// states on the way to "all healthy" are out of date before anyone could read them.
const (
	settledDelay    = 20 * time.Millisecond
	unhealthyDelay  = time.Second
	unreportedDelay = 3 * time.Second
	// The more clusters there are, the later is the last of their reports, and the dearer is a write.
	delayPerCluster = 100 * time.Millisecond
	longestDelay    = 10 * time.Second
)

// StatusDelay returns how long a status write may wait for further reports on an object's Works. It stops at the first that
// is awaited, since each report asks again.
func StatusDelay(b *binding.Binding, works iter.Seq2[string, *workv1alpha1.Work], clusters withdrawal.Clusters) time.Duration {
	delay := settledDelay
	for cluster, work := range works {
		if work.DeletionTimestamp != nil || !(Reports{Clusters: clusters}).reachable(cluster) {
			continue
		}
		report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
		if report == nil || report.ObservedGeneration != work.Generation {
			return min(max(unreportedDelay, time.Duration(len(b.Spec.Clusters))*delayPerCluster), longestDelay)
		}
		if copies := work.Status.ManifestStatuses; len(copies) == 0 || copies[0].Health != workv1alpha1.Healthy {
			delay = unhealthyDelay
		}
	}
	return delay
}
