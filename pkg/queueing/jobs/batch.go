package jobs

import (
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// batchJob is the adapter of Kubernetes' Job.
type batchJob struct{}

var parallelism = []string{"spec", "parallelism"}

func (batchJob) suspendPath() []string { return []string{"spec", "suspend"} }

func (batchJob) foreign(job fields) bool {
	manager := job.text("spec", "managedBy")
	return manager != "" && manager != batchv1.JobControllerName
}

func (batchJob) parts(job fields) []part {
	pods := part{name: kueue.DefaultPodSet, template: []string{"spec", "template"}, count: job.number(1, parallelism...), scale: parallelism}
	if completions := job.number(-1, "spec", "completions"); completions >= 0 {
		pods.count = min(pods.count, completions)
		remaining := max(completions-succeeded(job), 0)
		pods.reclaimable = max(pods.count-remaining, 0)
	}
	if least, problem := minParallelism(job); problem == nil && least > 0 && least < pods.count {
		pods.minCount = &least
	}
	return []part{pods}
}

// succeeded counts the pods that will not run again. An Indexed Job that is stopped starts from its first index, while
// status.succeeded never falls, so only the indexes of its current run count.
func succeeded(job fields) (count int32) {
	if job.text("spec", "completionMode") != string(batchv1.IndexedCompletion) {
		return job.number(0, "status", "succeeded")
	}
	if job.get("spec", "suspend") == true {
		return 0
	}
	for span := range strings.SplitSeq(job.text("status", "completedIndexes"), ",") {
		from, to, _ := strings.Cut(span, "-")
		if first, err := strconv.ParseInt(from, 10, 32); err == nil {
			last, _ := strconv.ParseInt(to, 10, 32)
			count += int32(max(last-first, 0)) + 1
		}
	}
	return count
}

// minParallelism returns 0 for a Job that does not allow partial admission.
func minParallelism(job fields) (int32, *field.Error) {
	text, set := job.get("metadata", "annotations", kueue.MinParallelismAnnotation).(string)
	if !set {
		return 0, nil
	}
	most := job.number(1, parallelism...)
	least, err := strconv.ParseInt(text, 10, 32)
	if err != nil || least < 1 || int32(least) > most {
		path := field.NewPath("metadata", "annotations").Key(kueue.MinParallelismAnnotation)
		return 0, field.Invalid(path, text, fmt.Sprintf("must be a number from 1 to spec.parallelism (%d)", most))
	}
	return int32(least), nil
}

func (batchJob) priorityClass(fields) string { return "" }

func (batchJob) progress(job fields) progress {
	if message, ended := job.holds(string(batchv1.JobComplete)); ended {
		return progress{outcome: kueue.ReasonSucceeded, message: message}
	}
	if message, ended := job.holds(string(batchv1.JobFailed)); ended {
		return progress{outcome: kueue.ReasonFailed, message: message, partial: true}
	}
	return progress{active: job.number(0, "status", "active") > 0 || job.number(0, "status", "terminating") > 0}
}

// The API server lets the pod template change only while a Job is suspended with no start time and no active pod.
// Pods are still counted here if their member was lost.
func (batchJob) reset(job fields) {
	status := job.child("status")
	delete(status, "startTime")
	delete(status, "completedIndexes")
	for _, count := range []string{"active", "ready", "terminating"} {
		if status.number(0, count) > 0 {
			delete(status, count)
		}
	}
}

func (batchJob) validate(job fields) field.ErrorList {
	if _, problem := minParallelism(job); problem != nil {
		return field.ErrorList{problem}
	}
	return nil
}
