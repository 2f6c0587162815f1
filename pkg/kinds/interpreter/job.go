package interpreter

import (
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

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
