package workload

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Reserve gives a Workload quota in a queue, and admits it if no check is left to pass.
func Reserve(w *kueue.Workload, admission *kueue.Admission, queue *kueue.ClusterQueue, now time.Time) {
	w.Status.Admission, w.Status.ResourceRequests = admission, nil
	Set(w, kueue.QuotaReserved, true, kueue.QuotaReserved, "Quota reserved in ClusterQueue "+admission.ClusterQueue, now)
	endEviction(w, now)
	syncChecks(w, queue, now)
	SyncAdmitted(w, now)
}

func endEviction(w *kueue.Workload, now time.Time) {
	if Evicted(w) {
		Set(w, kueue.Evicted, false, kueue.QuotaReserved, "Previously: "+condition(w, kueue.Evicted).Message, now)
	}
}

// Evict tells the job of a Workload to stop. The quota stays held until Release.
func Evict(w *kueue.Workload, reason, message string, now time.Time) {
	Set(w, kueue.Evicted, true, reason, message, now)
	if w.Status.SchedulingStats == nil {
		w.Status.SchedulingStats = &kueue.SchedulingStats{}
	}
	counts := &w.Status.SchedulingStats.Evictions
	if i := slices.IndexFunc(*counts, func(c kueue.EvictionCount) bool { return c.Reason == reason }); i >= 0 {
		(*counts)[i].Count++
	} else {
		*counts = append(*counts, kueue.EvictionCount{Reason: reason, Count: 1})
	}
}

// Release gives back the quota of a Workload whose job has stopped everywhere, and puts it in the queue again. Its
// checks must then pass again.
func Release(w *kueue.Workload, now time.Time) {
	why := "The reservation was cleared"
	if Evicted(w) {
		why = condition(w, kueue.Evicted).Message
	}
	w.Status.Admission, w.Status.ClusterName = nil, nil
	Set(w, kueue.QuotaReserved, false, kueue.ReasonPending, why, now)
	for i := range w.Status.AdmissionChecks {
		// A rejection stays visible for as long as it keeps the Workload inactive.
		if check := &w.Status.AdmissionChecks[i]; check.State != kueue.CheckRejected {
			resetCheck(w, check, now)
		}
	}
	SyncAdmitted(w, now)
}

// Postpone keeps a Workload with no reservation out of the queue until a time.
func Postpone(w *kueue.Workload, until time.Time) {
	count := ptr.Deref(w.Status.RequeueState, kueue.RequeueState{}).Count
	w.Status.RequeueState = &kueue.RequeueState{Count: new(ptr.Deref(count, 0) + 1), RequeueAt: &metav1.Time{Time: until}}
}

// Finish frees the quota for good.
func Finish(w *kueue.Workload, reason, message string, now time.Time) {
	Set(w, kueue.Finished, true, reason, message, now)
}

// Reasons of Admitted when it is False.
const (
	noReservation         = "NoReservation"
	noChecks              = "NoChecks"
	noReservationNoChecks = "NoReservationNoChecks"
)

// SyncAdmitted makes the Admitted condition follow the reservation and the checks, and reports whether it changed.
// A Workload has no such condition before its first admission.
func SyncAdmitted(w *kueue.Workload, now time.Time) bool {
	reserved, ready := Reserved(w), ChecksReady(w)
	was := condition(w, kueue.Admitted)
	if reserved && ready && (isTrue(w, kueue.Admitted) || !Evicted(w)) {
		return !isTrue(w, kueue.Admitted) && Set(w, kueue.Admitted, true, kueue.Admitted, "The workload is admitted", now)
	}
	if was == nil {
		return false
	}
	if was.Status == metav1.ConditionTrue {
		w.Status.AccumulatedPastExecutionTimeSeconds = new(int32(executionTime(w, now) / time.Second))
	}
	reason, message := noReservationNoChecks, "The workload has no reservation, and not all checks are ready"
	switch {
	case reserved && ready:
		reason, message = kueue.Evicted, "The workload was evicted before it was admitted"
	case ready:
		reason, message = noReservation, "The workload has no reservation"
	case reserved:
		reason, message = noChecks, "Not all checks are ready"
	}
	return was.Reason != reason && Set(w, kueue.Admitted, false, reason, message, now)
}

// executionTime returns how long w has been admitted in all.
func executionTime(w *kueue.Workload, now time.Time) time.Duration {
	ran := seconds(w.Status.AccumulatedPastExecutionTimeSeconds)
	if isTrue(w, kueue.Admitted) {
		ran += max(now.Sub(condition(w, kueue.Admitted).LastTransitionTime.Time), 0)
	}
	return ran
}

func seconds(n *int32) time.Duration { return time.Duration(ptr.Deref(n, 0)) * time.Second }

// CountOf returns the number of pods of a pod set that the reservation is for.
func CountOf(w *kueue.Workload, set *kueue.PodSet) int32 {
	if assignment := AssignmentOf(w, set.Name); assignment != nil {
		return ptr.Deref(assignment.Count, set.Count)
	}
	return set.Count
}

// AssignmentOf returns a pod set's part of the reservation, or nil.
func AssignmentOf(w *kueue.Workload, podSet string) *kueue.PodSetAssignment {
	if admission := w.Status.Admission; admission != nil {
		for i := range admission.PodSetAssignments {
			if admission.PodSetAssignments[i].Name == podSet {
				return &admission.PodSetAssignments[i]
			}
		}
	}
	return nil
}
