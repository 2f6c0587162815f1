package interpreter

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

type jobItem struct {
	Active           int32        `json:"active,omitempty"`
	Ready            int32        `json:"ready,omitempty"`
	Terminating      int32        `json:"terminating,omitempty"`
	Succeeded        int32        `json:"succeeded,omitempty"`
	Failed           int32        `json:"failed,omitempty"`
	StartTime        *metav1.Time `json:"startTime,omitempty"`
	CompletionTime   *metav1.Time `json:"completionTime,omitempty"`
	CompletedIndexes string       `json:"completedIndexes,omitempty"`
	FailedIndexes    *string      `json:"failedIndexes,omitempty"`
	Conditions       []condition  `json:"conditions,omitempty"`
}

func completeJobItem(item *jobItem, _ Fields) (healthy bool) {
	// Scattered indexes must not cost the hub the rest of the status.
	if len(item.CompletedIndexes)+len(ptr.Deref(item.FailedIndexes, "")) > MaxStatusBytes/2 {
		item.CompletedIndexes, item.FailedIndexes = "", nil
	}
	return trueCondition(item.Conditions, batchv1.JobFailed) == nil
}

func jobProgress(status *runtime.RawExtension) Progress {
	item, err := readItem[jobItem](status)
	if err != nil {
		return Progress{}
	}
	return Progress{
		Succeeded: item.Succeeded, Failed: item.Failed, CompletedIndexes: item.CompletedIndexes,
		Finished: jobFinished(item.Conditions), Aborted: trueCondition(item.Conditions, batchv1.JobFailed) != nil,
	}
}

// aggregateJob keeps to the transitions that the API server allows a Job's status: counts never fall, the start time
// is set once, and an end is final, announced by its interim condition, and leaves no pod behind.
func aggregateJob(status *batchv1.JobStatus, template Fields, reports []report[jobItem], fleet Fleet) {
	if jobHasCondition(status, batchv1.JobComplete) || jobHasCondition(status, batchv1.JobFailed) {
		return
	}
	countJobPods(status, reports, fleet)
	status.CompletedIndexes, status.FailedIndexes = jobIndexes(template, reports)

	now := fleet.now()
	set := func(kind batchv1.JobConditionType, holds bool, reason, message string) {
		next := batchv1.JobCondition{
			Type: kind, Status: conditionStatus(holds), Reason: reason, Message: message, LastProbeTime: now, LastTransitionTime: now,
		}
		if jobHasCondition(status, kind) != holds {
			i := slices.IndexFunc(status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == kind })
			status.Conditions = withItem(status.Conditions, i, next)
		}
	}
	if jobSuspended(template, reports) {
		set(batchv1.JobSuspended, true, "JobSuspended", "Job suspended")
	} else if !template.Flag("spec", "suspend") {
		set(batchv1.JobSuspended, false, "JobResumed", "Job resumed")
	}

	started, allStarted, completed := jobTimes(reports)
	switch failure := jobFailure(reports); {
	case failure != "":
		set(batchv1.JobFailureTarget, true, "JobFailed", failure)
		set(batchv1.JobFailed, true, "JobFailed", failure)
	case jobComplete(status.Succeeded, template, reports, fleet):
		const message = "The Job completed on every cluster."
		set(batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonCompletionsReached, message)
		set(batchv1.JobComplete, true, "Completed", message)
		// The stored start may come from another cluster's clock.
		status.CompletionTime = latest(cmp.Or(completed, &now), cmp.Or(status.StartTime, started))
	default:
		if status.StartTime == nil && allStarted {
			status.StartTime = started
		}
		return
	}
	status.StartTime = cmp.Or(status.StartTime, started, status.CompletionTime, &now)
	status.Active, status.Ready, status.Terminating = 0, new(int32(0)), new(int32(0))
}

func jobHasCondition(status *batchv1.JobStatus, kind batchv1.JobConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func countJobPods(status *batchv1.JobStatus, reports []report[jobItem], fleet Fleet) {
	total := jobItem{Succeeded: fleet.Retired.Succeeded, Failed: fleet.Retired.Failed}
	for _, member := range reports {
		total.Active += member.item.Active
		total.Terminating += member.item.Terminating
		total.Succeeded += member.item.Succeeded
		total.Failed += member.item.Failed
		if !member.Unreachable {
			total.Ready += min(member.item.Ready, member.item.Active)
		}
	}
	status.Succeeded, status.Failed = max(status.Succeeded, total.Succeeded), max(status.Failed, total.Failed)
	status.Active = total.Active
	// Zero in place of nothing is not worth a write.
	if status.Ready != nil || total.Active+total.Terminating > 0 {
		status.Ready, status.Terminating = &total.Ready, &total.Terminating
	}
}

// jobIndexes returns those of a Job that runs on one cluster, if the template's spec allows for them. It may not after
// a scale-down or an override.
func jobIndexes(template Fields, reports []report[jobItem]) (completed string, failed *string) {
	if len(reports) != 1 || !isIndexed(template) {
		return "", nil
	}
	inRange := func(indexes string) bool {
		last, err := strconv.Atoi(indexes[strings.LastIndexAny(indexes, ",-")+1:])
		return indexes == "" || err == nil && last < int(template.Count(0, "spec", "completions"))
	}
	item := reports[0].item
	if inRange(item.CompletedIndexes) {
		completed = item.CompletedIndexes
	}
	if template.Has("spec", "backoffLimitPerIndex") && inRange(ptr.Deref(item.FailedIndexes, "")) {
		failed = item.FailedIndexes
	}
	return completed, failed
}

// IndexesBelow returns those of a list such as "1,3-5" that a Job of so many completions has, and how many they are.
func IndexesBelow(indexes string, completions int32) (kept string, count int32) {
	var spans []string
	next := int64(0)
	for span := range strings.SplitSeq(indexes, ",") {
		from, to, _ := strings.Cut(span, "-")
		first, err := strconv.ParseInt(from, 10, 32)
		last, _ := strconv.ParseInt(to, 10, 32)
		if last = min(max(last, first), int64(completions)-1); err != nil || first < next || first > last {
			continue
		}
		if span = strconv.FormatInt(first, 10); last > first {
			span += "-" + strconv.FormatInt(last, 10)
		}
		spans, count, next = append(spans, span), count+int32(last-first+1), last+1
	}
	return strings.Join(spans, ","), count
}

func jobTimes(reports []report[jobItem]) (firstStart *metav1.Time, allStarted bool, lastCompletion *metav1.Time) {
	allStarted = true
	for _, member := range reports {
		start := member.item.StartTime
		allStarted = allStarted && start != nil
		if firstStart == nil || start.Before(firstStart) {
			firstStart = start
		}
		lastCompletion = latest(lastCompletion, member.item.CompletionTime)
	}
	return firstStart, allStarted, lastCompletion
}

func jobSuspended(template Fields, reports []report[jobItem]) bool {
	return template.Flag("spec", "suspend") && !slices.ContainsFunc(reports, func(member report[jobItem]) bool {
		return trueCondition(member.item.Conditions, batchv1.JobSuspended) == nil && !jobFinished(member.item.Conditions)
	})
}

// jobFailure says where the Job failed and why, or nothing.
func jobFailure(reports []report[jobItem]) string {
	var notes []string
	for _, member := range reports {
		if failed := trueCondition(member.item.Conditions, batchv1.JobFailed); failed != nil {
			notes = append(notes, fmt.Sprintf("%s (%s: %s)", member.Cluster, failed.Reason, failed.Message))
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "The Job failed on " + joinSome(notes) + "."
}

// jobComplete trusts a member's Complete even when it is out of reach, because that is final.
func jobComplete(succeeded int32, template Fields, reports []report[jobItem], fleet Fleet) bool {
	for _, member := range reports {
		if trueCondition(member.item.Conditions, batchv1.JobComplete) == nil {
			return false
		}
	}
	wanted := completions(template)
	if wanted != nil && succeeded >= *wanted && (len(reports) > 0 || !fleet.Duplicated) {
		return true
	}
	// Short of the count, only a member that ran the whole Job, or a part of a work queue, can say that it is done.
	return fleet.placed() && (fleet.Duplicated || wanted == nil || template.Has("spec", "successPolicy"))
}
