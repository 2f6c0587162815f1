package aggregate

import (
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// How long a status change waits for further changes before it is written. Writes limit the hub's throughput, and most
// states on the way to "all healthy" are out of date before anyone could read them.
const (
	healthyDelay    = 20 * time.Millisecond
	unhealthyDelay  = time.Second
	unreportedDelay = 3 * time.Second
	// With more clusters, the last report arrives later and each write costs more.
	delayPerCluster = 100 * time.Millisecond
	longestDelay    = 10 * time.Second
)

// StatusDelay returns how long a status write may wait for further reports on an object's Works. It stops at the first
// Work with no current report, since it is called again for each report.
func StatusDelay(b *binding.Binding, works iter.Seq2[string, *workv1alpha1.Work], clusters withdrawal.Clusters) time.Duration {
	delay := healthyDelay
	for cluster, work := range works {
		if work.DeletionTimestamp != nil || !(Reports{Clusters: clusters}).reachable(cluster) {
			continue
		}
		report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
		if report == nil || report.ObservedGeneration != work.Generation {
			return min(max(unreportedDelay, time.Duration(len(b.Spec.Clusters))*delayPerCluster), longestDelay)
		}
		if healthOf(work) != workv1alpha1.Healthy {
			delay = unhealthyDelay
		}
	}
	return delay
}
