package interpreter

import (
	batchv1 "k8s.io/api/batch/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

var jobKind = batchv1.SchemeGroupVersion.WithKind("Job").GroupKind()

var jobRule = rule{
	workload:  jobWorkload,
	strip:     stripJob,
	revise:    reviseJob,
	retain:    retainJob,
	reflect:   reflecting(completeJobItem),
	progress:  jobProgress,
	aggregate: aggregating(aggregateJob),
}

// generatedJobLabels are those by which an API server ties a Job to its pods.
var generatedJobLabels = []string{batchv1.ControllerUidLabel, "controller-uid", batchv1.JobNameLabel, "job-name"}

func jobWorkload(template fields) (*Workload, error) {
	var status struct {
		Conditions []condition `json:"conditions"`
	}
	if err := template.decode(&status, "status"); err != nil {
		return nil, err
	}
	job := &Job{Completions: completions(template), Indexed: isIndexed(template), Finished: jobFinished(status.Conditions)}
	replicas := template.count(1, "spec", "parallelism")
	if job.Completions != nil {
		replicas = min(replicas, *job.Completions)
	}
	workload, err := newWorkload(template, replicas, "spec", "template", "spec")
	if err != nil {
		return nil, err
	}
	workload.Job = job
	return workload, nil
}

func completions(job fields) *int32 {
	if !job.has("spec", "completions") {
		return nil
	}
	return new(job.count(0, "spec", "completions"))
}

func isIndexed(job fields) bool {
	return job.text("spec", "completionMode") == string(batchv1.IndexedCompletion)
}

func jobFinished(conditions []condition) bool {
	return holding(conditions, batchv1.JobComplete) != nil || holding(conditions, batchv1.JobFailed) != nil
}

func stripJob(manifest fields) fields {
	// The hub expires the template, and its copies go with it.
	manifest = manifest.without("spec", "ttlSecondsAfterFinished")
	if manifest.flag("spec", "manualSelector") {
		return manifest
	}
	for _, label := range generatedJobLabels {
		// A Job with no labels of its own is given those of its pods.
		manifest = manifest.
			without("metadata", "labels", label).
			without("spec", "selector", "matchLabels", label).
			without("spec", "template", "metadata", "labels", label)
	}
	return manifest
}

func reviseJob(manifest fields, share workv1alpha2.TargetCluster) fields {
	manifest = manifest.with(int64(share.Replicas), "spec", "parallelism")
	if share.Completions != nil {
		manifest = manifest.with(int64(*share.Completions), "spec", "completions")
	}
	return manifest
}

// retainJob keeps what the member generated, which is immutable.
func retainJob(desired, observed fields) fields {
	if !desired.flag("spec", "manualSelector") {
		desired = desired.taking(observed, "spec", "selector")
	}
	path := []string{"spec", "template", "metadata", "labels"}
	if labels := observed.child(path...); len(labels) > 0 {
		desired = desired.with(map[string]any(desired.child(path...).filledFrom(labels)), path...)
	}
	return desired
}
