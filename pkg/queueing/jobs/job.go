package jobs

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// Job is an object of any of the kinds. Its methods change that object in place.
type Job struct {
	*unstructured.Unstructured
	kind adapter
}

// Of returns nil for an object that is not of a queueable kind.
func Of(obj *unstructured.Unstructured) *Job {
	if kind := adapterOf(obj.GroupVersionKind().GroupKind()); kind != nil {
		return &Job{Unstructured: obj, kind: kind}
	}
	return nil
}

func (j *Job) clone() *Job { return &Job{Unstructured: j.DeepCopy(), kind: j.kind} }

func (j *Job) fields() fields { return j.Object }

// Queue returns the name of the LocalQueue, or nothing.
func (j *Job) Queue() string { return j.fields().text("metadata", "labels", kueue.QueueLabel) }

// Foreign reports whether the job asks to be run by another controller, which is then the one to hold it.
func (j *Job) Foreign() bool { return j.kind.foreign(j.Object) }

// Suspended reports whether the job is held.
func (j *Job) Suspended() bool { return j.fields().get(j.kind.suspendPath()...) == true }

// Suspend holds the job or lets it go.
func (j *Job) Suspend(held bool) {
	if j.Suspended() != held {
		j.fields().set(held, j.kind.suspendPath()...)
	}
}

// SuspendField names the field that Suspend sets.
func (j *Job) SuspendField() string { return strings.Join(j.kind.suspendPath(), ".") }

// Waiting reports whether the job is held and has not been started, or has been stopped and restored since.
func (j *Job) Waiting() bool { return j.Suspended() && j.run() == nil }

// Active reports whether the job's status counts pods that have yet to stop.
func (j *Job) Active() bool { return j.kind.progress(j.Object).active }

// Reset removes from the status what the next run must not inherit.
func (j *Job) Reset() { j.kind.reset(j.Object) }

// asWritten returns the job without what its start has changed.
func (j *Job) asWritten() *Job {
	if j.run() == nil {
		return j
	}
	written := j.clone()
	written.Restore()
	return written
}

// PodSets returns what the job asks for, whether it has been started or not.
func (j *Job) PodSets() ([]kueue.PodSet, error) {
	job := j.asWritten().fields()
	var sets []kueue.PodSet
	for _, part := range j.kind.parts(job) {
		set := kueue.PodSet{Name: part.name, Count: part.count, MinCount: part.minCount}
		if err := job.child(part.template...).decode(&set.Template); err != nil {
			return nil, fmt.Errorf("reading %s: %w", strings.Join(part.template, "."), err)
		}
		sets = append(sets, set)
	}
	if PriorityClass(sets) == "" {
		for i := range sets {
			sets[i].Template.Spec.PriorityClassName = j.kind.priorityClass(job)
		}
	}
	return sets, nil
}

// PriorityClass returns the first that a pod set names.
func PriorityClass(sets []kueue.PodSet) string {
	if i := slices.IndexFunc(sets, func(set kueue.PodSet) bool { return set.Template.Spec.PriorityClassName != "" }); i >= 0 {
		return sets[i].Template.Spec.PriorityClassName
	}
	return ""
}

// Validate checks the job's settings for the queue.
func (j *Job) Validate() field.ErrorList {
	return append(j.kind.validate(j.asWritten().Object), workload.ValidateLabels(j)...)
}
