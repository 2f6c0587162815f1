package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// requeued is the condition that tells a Workload that was made active again from one not yet deactivated.
const (
	requeued          = "Requeued"
	reasonReactivated = "Reactivated"
)

// Surroundings are the inputs to Advance other than the Workload and the time.
type Surroundings struct {
	// LocalQueue is nil if it does not exist.
	LocalQueue *kueue.LocalQueue
	// ClusterQueue is that of the reservation, else that of the LocalQueue, or nil if it does not exist.
	ClusterQueue *kueue.ClusterQueue
	// Owned is set if the Workload has a job, whose controller releases it once that has stopped.
	Owned bool
}

// Next is what is left to do after Advance.
type Next struct {
	// Deactivate is set if spec.active must become false. The status is then unchanged, and follows afterwards.
	Deactivate bool
	// Wake is when to advance again if nothing else happens, or the zero time.
	Wake time.Time
}

// Advance makes every transition of w's status that needs no decision about quota. A second call changes nothing.
func Advance(w *kueue.Workload, queues Surroundings, now time.Time) Next {
	if Finished(w) {
		return Next{}
	}
	if Active(w) && !deactivated(w) && mustDeactivate(w, now) != "" {
		return Next{Deactivate: true}
	}
	completeClientWrite(w, now)
	syncChecks(w, queues.ClusterQueue, now)
	evictIfStopped(w, queues, now)
	if Reserved(w) && Evicted(w) && !queues.Owned {
		Release(w, now)
	}
	var next Next
	if !Reserved(w) {
		syncChecks(w, queues.ClusterQueue, now)
		next.Wake = requeue(w, now)
	}
	SyncAdmitted(w, now)
	if limit := w.Spec.MaximumExecutionTimeSeconds; limit != nil && MayRun(w) {
		next.Wake = now.Add(seconds(limit) - executionTime(w, now))
	}
	return next
}

func deactivated(w *kueue.Workload) bool {
	return meta.IsStatusConditionFalse(w.Status.Conditions, requeued)
}

// mustDeactivate returns why w cannot stay active, if it cannot.
func mustDeactivate(w *kueue.Workload, now time.Time) string {
	if check := CheckInState(w, kueue.CheckRejected); check != nil {
		return checkMessage(check)
	}
	if pastMaxExecutionTime(w, now) {
		return fmt.Sprintf("The maximum execution time of %s is exceeded", seconds(w.Spec.MaximumExecutionTimeSeconds))
	}
	return ""
}

func pastMaxExecutionTime(w *kueue.Workload, now time.Time) bool {
	limit := w.Spec.MaximumExecutionTimeSeconds
	return limit != nil && executionTime(w, now) >= seconds(limit)
}

// completeClientWrite completes what a client began by writing or clearing the reservation.
func completeClientWrite(w *kueue.Workload, now time.Time) {
	if !Reserved(w) {
		// A server-side apply cannot remove an admission that the hub wrote, so it can only change the condition.
		cleared := w.Status.Admission != nil && meta.IsStatusConditionFalse(w.Status.Conditions, kueue.QuotaReserved)
		if cleared || isTrue(w, kueue.QuotaReserved) || isTrue(w, kueue.Admitted) {
			Release(w, now)
		}
		return
	}
	if evictionOver(w) {
		endEviction(w, now)
	}
}

// evictionOver reports whether w's reservation is later than its eviction, while Admitted still shows the release.
func evictionOver(w *kueue.Workload) bool {
	admitted := condition(w, kueue.Admitted)
	return Evicted(w) && admitted != nil && (admitted.Reason == noReservation || admitted.Reason == noReservationNoChecks) &&
		!condition(w, kueue.QuotaReserved).LastTransitionTime.Before(&condition(w, kueue.Evicted).LastTransitionTime) &&
		!admitted.LastTransitionTime.Before(&condition(w, kueue.Evicted).LastTransitionTime)
}

// MustRelease reports whether w holds the reservation that it was evicted from, and not one that a client has just
// written without ending the eviction.
func MustRelease(w *kueue.Workload) bool { return Reserved(w) && Evicted(w) && !evictionOver(w) }

// evictIfStopped evicts w, or cancels its reservation, if it may not keep it.
func evictIfStopped(w *kueue.Workload, queues Surroundings, now time.Time) {
	evictable := Reserved(w) && !Evicted(w)
	if !Active(w) && (evictable || !deactivated(w)) {
		why := cmp.Or(mustDeactivate(w, now), "The workload is deactivated")
		Evict(w, kueue.ReasonDeactivated, why, now)
		Set(w, requeued, false, kueue.ReasonDeactivated, why, now)
		return
	}
	if !evictable {
		return
	}
	if check := CheckInState(w, kueue.CheckRetry); check != nil {
		Evict(w, kueue.ReasonAdmissionCheck, checkMessage(check), now)
		return
	}
	stops := queues.stops()
	if i := slices.IndexFunc(stops, func(s queueStop) bool { return s.policy == kueue.HoldAndDrain }); i >= 0 {
		stops = stops[i:]
	}
	switch {
	case len(stops) == 0, Admitted(w) && ChecksReady(w) && stops[0].policy == kueue.Hold:
	case mayHaveStarted(w):
		Evict(w, stops[0].reason, stops[0].message, now)
	default:
		Release(w, now)
		Set(w, kueue.QuotaReserved, false, kueue.ReasonInadmissible, stops[0].message, now)
	}
}

// mayHaveStarted reports whether w has been admitted under the reservation that it holds.
func mayHaveStarted(w *kueue.Workload) bool {
	admitted := condition(w, kueue.Admitted)
	return Admitted(w) || admitted != nil && !admitted.LastTransitionTime.Before(&condition(w, kueue.QuotaReserved).LastTransitionTime)
}

type queueStop struct {
	policy          kueue.StopPolicy
	reason, message string
}

func (s Surroundings) stops() []queueStop {
	var stops []queueStop
	if q := s.LocalQueue; q != nil && Stopped(q.Spec.StopPolicy) {
		stops = append(stops, queueStop{*q.Spec.StopPolicy, kueue.ReasonLocalQueueStopped, "The LocalQueue " + q.Name + " is stopped"})
	}
	if q := s.ClusterQueue; q != nil && Stopped(q.Spec.StopPolicy) {
		stops = append(stops, queueStop{*q.Spec.StopPolicy, kueue.ReasonClusterQueueStopped, "The ClusterQueue " + q.Name + " is stopped"})
	}
	return stops
}

// Stopped reports whether a queue with this policy gives no quota.
func Stopped(policy *kueue.StopPolicy) bool {
	return ptr.Deref(policy, kueue.StopNone) != kueue.StopNone
}

// requeue clears what keeps a Workload with no reservation out of the queue, and returns when more can be cleared.
func requeue(w *kueue.Workload, now time.Time) (wake time.Time) {
	if !Active(w) {
		return wake
	}
	reactivated := deactivated(w)
	if reactivated {
		Set(w, requeued, true, reasonReactivated, "The workload is active again", now)
		w.Status.RequeueState = nil
		if pastMaxExecutionTime(w, now) {
			w.Status.AccumulatedPastExecutionTimeSeconds = nil
		}
	}
	wakeAt := func(at time.Time) {
		if at.After(now) && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	for i := range w.Status.AdmissionChecks {
		check := &w.Status.AdmissionChecks[i]
		timed := check.State == kueue.CheckRetry && check.RequeueAfterSeconds != nil
		if reactivated && check.State == kueue.CheckRejected || timed && !retryTime(check).After(now) {
			resetCheck(w, check, now)
		} else if timed {
			wakeAt(retryTime(check))
		}
	}
	if state := w.Status.RequeueState; state != nil && !requeueTime(w).After(now) {
		state.RequeueAt = nil
	}
	wakeAt(requeueTime(w))
	return wake
}

// HeldBack returns why a Workload with no reservation is not in the queue, or "" if nothing in it says so.
func HeldBack(w *kueue.Workload, now time.Time) string {
	if deactivated(w) {
		return condition(w, requeued).Message
	}
	if !Active(w) {
		return "The workload is deactivated"
	}
	if why := mustDeactivate(w, now); why != "" {
		return why
	}
	if check := CheckInState(w, kueue.CheckRetry); check != nil {
		return checkMessage(check)
	}
	if at := requeueTime(w); at.After(now) {
		return "The workload returns to the queue at " + at.UTC().Format(time.RFC3339)
	}
	return ""
}

// Abandoned reports whether w is being deleted and no controller of a job will remove its finalizer. One that holds
// quota for a job that is gone is left to that job's controller, which knows when the members have stopped it.
func Abandoned(w *kueue.Workload) bool {
	_, ofJob := w.Labels[kueue.JobUIDLabel]
	_, ofGroup := w.Annotations[kueue.GroupWorkloadAnnotation]
	return w.DeletionTimestamp != nil && len(w.OwnerReferences) == 0 && (!HoldsQuota(w) || !ofJob && !ofGroup)
}
