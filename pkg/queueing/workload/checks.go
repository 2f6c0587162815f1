package workload

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// ChecksReady reports whether every check that w's status lists has been passed.
func ChecksReady(w *kueue.Workload) bool {
	return !slices.ContainsFunc(w.Status.AdmissionChecks, func(c kueue.AdmissionCheckState) bool { return c.State != kueue.CheckReady })
}

// CheckRules returns the checks that a queue names.
func CheckRules(queue *kueue.ClusterQueue) []kueue.AdmissionCheckRule {
	return ptr.Deref(queue.Spec.AdmissionChecksStrategy, kueue.AdmissionChecksStrategy{}).AdmissionChecks
}

// CheckInState returns the first check that is in a state, or nil.
func CheckInState(w *kueue.Workload, state kueue.CheckState) *kueue.AdmissionCheckState {
	if i := slices.IndexFunc(w.Status.AdmissionChecks, func(c kueue.AdmissionCheckState) bool { return c.State == state }); i >= 0 {
		return &w.Status.AdmissionChecks[i]
	}
	return nil
}

// syncChecks makes w list the checks of its queue, if that is known. One that is only for some flavors is added with
// the reservation. An admitted Workload gets no new check, which would stop its job.
func syncChecks(w *kueue.Workload, queue *kueue.ClusterQueue, now time.Time) {
	if queue == nil {
		return
	}
	rules, checks := CheckRules(queue), &w.Status.AdmissionChecks
	*checks = slices.DeleteFunc(*checks, func(check kueue.AdmissionCheckState) bool {
		return !slices.ContainsFunc(rules, func(rule kueue.AdmissionCheckRule) bool {
			return rule.Name == check.Name && (!Reserved(w) || applies(rule, w))
		})
	})
	if Admitted(w) && ChecksReady(w) {
		return
	}
	for _, rule := range rules {
		if applies(rule, w) && !slices.ContainsFunc(*checks, func(c kueue.AdmissionCheckState) bool { return c.Name == rule.Name }) {
			*checks = append(*checks, kueue.AdmissionCheckState{Name: rule.Name, State: kueue.CheckPending, LastTransitionTime: metav1.NewTime(now)})
		}
	}
}

func applies(rule kueue.AdmissionCheckRule, w *kueue.Workload) bool {
	if len(rule.OnFlavors) == 0 {
		return true
	}
	return Reserved(w) && slices.ContainsFunc(w.Status.Admission.PodSetAssignments, func(assignment kueue.PodSetAssignment) bool {
		for _, flavor := range assignment.Flavors {
			if slices.Contains(rule.OnFlavors, flavor) {
				return true
			}
		}
		return false
	})
}

// resetCheck asks a check again. The delay that a Retry asked for moves to the Workload's requeue state.
func resetCheck(w *kueue.Workload, check *kueue.AdmissionCheckState, now time.Time) {
	if check.State == kueue.CheckPending {
		return
	}
	retries := check.RetryCount
	if check.State == kueue.CheckRetry {
		retries = new(ptr.Deref(retries, 0) + 1)
		if at := retryTime(check); at.After(now) && at.After(requeueTime(w)) {
			Postpone(w, at)
		}
	}
	*check = kueue.AdmissionCheckState{
		Name: check.Name, State: kueue.CheckPending, LastTransitionTime: metav1.NewTime(now), RetryCount: retries,
		Message: fmt.Sprintf("Reset to Pending. Previously: %s", check.State),
	}
}

func retryTime(check *kueue.AdmissionCheckState) time.Time {
	return check.LastTransitionTime.Add(seconds(check.RequeueAfterSeconds))
}

// requeueTime returns when w may return to the queue, or the zero time.
func requeueTime(w *kueue.Workload) time.Time {
	if state := w.Status.RequeueState; state != nil && state.RequeueAt != nil {
		return state.RequeueAt.Time
	}
	return time.Time{}
}

func checkMessage(check *kueue.AdmissionCheckState) string {
	text := fmt.Sprintf("The admission check %s answered %s", check.Name, check.State)
	if check.Message != "" {
		text += ": " + check.Message
	}
	return text
}
