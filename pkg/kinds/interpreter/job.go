package interpreter

import (
	"fmt"
	"math"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

var jobKind = Kind{
	GroupKind: schema.GroupKind{Group: "batch", Kind: "Job"},
	Version:   "v1",
	PodSets:   jobPodSets,
	OwnsPods:  true,
	RunsOnce:  true,
	State:     jobState,
	Progress:  jobProgress,
	Queue: &Queueing{
		Suspend:    []string{"spec", "suspend"},
		ManagedBy:  []string{"spec", "managedBy"},
		Controller: batchv1.JobControllerName,
		Reset:      resetJob,
		Validate: func(job Fields) field.ErrorList {
			_, problems := minParallelism(job)
			return problems
		},
	},
	podCountKey: "active",
	workload:    jobWorkload,
	strip:       stripJob,
	revise:      reviseJob,
	retain:      retainJob,
	reflect:     reflecting(completeJobItem),
	aggregate:   aggregating(aggregateJob),
}

// generatedJobLabels are those by which an API server ties a Job to its pods.
var generatedJobLabels = []string{batchv1.ControllerUidLabel, "controller-uid", batchv1.JobNameLabel, "job-name"}

func jobWorkload(template Fields) (*Workload, error) {
	workload, err := newWorkload(template, jobParallelism(template), "spec", "template", "spec")
	if err != nil {
		return nil, err
	}
	workload.Job = &Job{Completions: completions(template), Indexed: isIndexed(template), Finished: jobState(template).Outcome != ""}
	return workload, nil
}

// jobParallelism returns how many pods of a Job run at once.
func jobParallelism(job Fields) int32 {
	parallelism := job.Count(1, "spec", "parallelism")
	return min(parallelism, job.Count(parallelism, "spec", "completions"))
}

func completions(job Fields) *int32 {
	if !job.Has("spec", "completions") {
		return nil
	}
	return new(job.Count(0, "spec", "completions"))
}

func isIndexed(job Fields) bool {
	return job.Text("spec", "completionMode") == string(batchv1.IndexedCompletion)
}

func jobFinished(conditions []condition) bool {
	return trueCondition(conditions, batchv1.JobComplete) != nil || trueCondition(conditions, batchv1.JobFailed) != nil
}

func stripJob(manifest Fields) Fields {
	// The hub expires the template, and its copies go with it.
	manifest = manifest.Without("spec", "ttlSecondsAfterFinished")
	if manifest.Flag("spec", "manualSelector") {
		return manifest
	}
	for _, label := range generatedJobLabels {
		// A Job with no labels of its own is given those of its pods.
		manifest = manifest.
			Without("metadata", "labels", label).
			Without("spec", "selector", "matchLabels", label).
			Without("spec", "template", "metadata", "labels", label)
	}
	return manifest
}

func reviseJob(manifest Fields, share workv1alpha2.TargetCluster) Fields {
	manifest = manifest.With(int64(share.Replicas), "spec", "parallelism")
	if share.Completions != nil {
		manifest = manifest.With(int64(*share.Completions), "spec", "completions")
	}
	return manifest
}

// retainJob keeps what the member generated, which is immutable.
func retainJob(desired, observed Fields) Fields {
	if !desired.Flag("spec", "manualSelector") {
		desired = desired.WithFrom(observed, "spec", "selector")
	}
	path := []string{"spec", "template", "metadata", "labels"}
	if labels := observed.Child(path...); len(labels) > 0 {
		desired = desired.With(map[string]any(desired.Child(path...).FilledFrom(labels)), path...)
	}
	return desired
}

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
