// Package jobs knows how each kind of job is held, started and read by the queue.
package jobs

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
)

// adapter is all that the queue must know of a kind. It works on unstructured objects, so that a job keeps the fields
// that the hub does not know, and gains no empty ones.
type adapter interface {
	// suspendPath leads to the field that holds a job.
	suspendPath() []string
	// foreign reports whether a job asks to be run by another controller.
	foreign(job fields) bool
	// parts returns the sets of like pods, in the order of the Workload's.
	parts(job fields) []part
	// priorityClass returns the PriorityClass of a job whose pods name none.
	priorityClass(job fields) string
	// progress reads the status.
	progress(job fields) progress
	// reset removes from the status what a run has left there that the next must not inherit.
	reset(job fields)
	// validate checks the settings for the queue that only this kind has.
	validate(job fields) field.ErrorList
}

// part is a set of like pods.
type part struct {
	name     string
	template []string
	count    int32
	// reclaimable is how many of count will never be needed again.
	reclaimable int32
	// minCount is set for a part that can run with fewer pods, if the number at scale is lowered.
	minCount *int32
	scale    []string
}

// progress is how far a job has come, by its own status.
type progress struct {
	active bool
	// outcome is the reason of the Workload's Finished condition. It is empty until the job has ended.
	outcome, message string
	// partial is set for an end that may be that of one member's share, while the others run on.
	partial bool
}

var kinds = []struct {
	schema.GroupVersionKind
	adapter
}{
	{schema.GroupVersionKind{Group: "batch", Version: "v1", Kind: "Job"}, batchJob{}},
	{training.TFJob.GroupVersionKind(), trainingJob{replicaSpecs: training.TFJob.ReplicaSpecsField}},
	{training.PyTorchJob.GroupVersionKind(), trainingJob{replicaSpecs: training.PyTorchJob.ReplicaSpecsField}},
}

func adapterOf(kind schema.GroupKind) adapter {
	for _, known := range kinds {
		if known.GroupKind() == kind {
			return known.adapter
		}
	}
	return nil
}

// Kinds returns the kinds that a hub queues.
func Kinds(withTraining bool) map[schema.GroupKind]schema.GroupVersionKind {
	queued := map[schema.GroupKind]schema.GroupVersionKind{}
	for _, known := range kinds {
		if withTraining || training.KindOf(known.GroupKind()) == nil {
			queued[known.GroupKind()] = known.GroupVersionKind
		}
	}
	return queued
}

// Queueable reports whether a kind is one of the jobs.
func Queueable(kind schema.GroupKind) bool { return adapterOf(kind) != nil }

// Suspended reports whether a job is held.
func Suspended(job *unstructured.Unstructured) bool {
	queueable := Of(job)
	return queueable != nil && queueable.Suspended()
}
