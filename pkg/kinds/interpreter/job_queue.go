package interpreter

import (
	"fmt"
	"math"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

func jobPodSets(job Fields) []PodSet {
	pods := PodSet{Name: kueue.DefaultPodSet, Template: []string{"spec", "template"}, Count: jobParallelism(job), CountPath: []string{"spec", "parallelism"}}
	if wanted := completions(job); wanted != nil {
		remaining := max(*wanted-succeeded(job), 0)
		pods.Reclaimable = max(pods.Count-remaining, 0)
	}
	if least, _ := minParallelism(job); least > 0 && least < pods.Count {
		pods.MinCount = &least
	}
	return []PodSet{pods}
}

// succeeded counts the pods that will not run again. An Indexed Job that is stopped starts from its first index, while
// status.succeeded never falls, so only the indexes of its current run count.
func succeeded(job Fields) int32 {
	if !isIndexed(job) {
		return job.Count(0, "status", "succeeded")
	}
	if job.Flag("spec", "suspend") {
		return 0
	}
	_, count := IndexesBelow(job.Text("status", "completedIndexes"), math.MaxInt32)
	return count
}

// minParallelism returns 0 for a Job that does not allow partial admission.
func minParallelism(job Fields) (int32, field.ErrorList) {
	text, set := job.Get("metadata", "annotations", kueue.MinParallelismAnnotation).(string)
	if !set {
		return 0, nil
	}
	most := job.Count(1, "spec", "parallelism")
	least, err := strconv.ParseInt(text, 10, 32)
	if err != nil || least < 1 || int32(least) > most {
		path := field.NewPath("metadata", "annotations").Key(kueue.MinParallelismAnnotation)
		return 0, field.ErrorList{field.Invalid(path, text, fmt.Sprintf("must be a number from 1 to spec.parallelism (%d)", most))}
	}
	return int32(least), nil
}

func jobState(job Fields) RunState {
	if c := job.TrueCondition(string(batchv1.JobComplete)); c != nil {
		return RunState{Outcome: Succeeded, Message: c.Text("message")}
	}
	if c := job.TrueCondition(string(batchv1.JobFailed)); c != nil {
		return RunState{Outcome: Failed, Message: c.Text("message"), Partial: true}
	}
	return RunState{Active: job.Count(0, "status", "active") > 0 || job.Count(0, "status", "terminating") > 0}
}

// The API server lets the pod template change only while a Job is suspended with no start time and no active pod.
// Pods are still counted here if their member was lost.
func resetJob(status Fields) {
	delete(status, "startTime")
	delete(status, "completedIndexes")
	for _, count := range []string{"active", "ready", "terminating"} {
		if status.Count(0, count) > 0 {
			delete(status, count)
		}
	}
}
