package jobs

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	_ "github.com/flotilla-federation/flotilla/pkg/kinds" // Registers the kinds.
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// Job is an object of any of the kinds. Its methods change that object in place.
type Job struct {
	*unstructured.Unstructured
	kind *interpreter.Kind
}

// Of returns nil for an object that is not of a queueable kind.
func Of(obj *unstructured.Unstructured) *Job {
	if kind := interpreter.Lookup(obj.GroupVersionKind().GroupKind()); kind.Queue != nil {
		return &Job{Unstructured: obj, kind: kind}
	}
	return nil
}

func (j *Job) clone() *Job { return &Job{Unstructured: j.DeepCopy(), kind: j.kind} }

func (j *Job) fields() interpreter.Fields { return j.Object }

// Queue returns the name of the LocalQueue, or nothing.
func (j *Job) Queue() string { return j.fields().Text("metadata", "labels", kueue.QueueLabel) }

// Foreign reports whether the job names another controller, which is then the one to suspend it.
func (j *Job) Foreign() bool {
	manager := j.fields().Text(j.kind.Queue.ManagedBy...)
	return manager != "" && manager != j.kind.Queue.Controller
}

// Suspended reports whether the job is suspended.
func (j *Job) Suspended() bool { return j.fields().Flag(j.kind.Queue.Suspend...) }

// Suspend suspends or resumes the job.
func (j *Job) Suspend(suspended bool) {
	if j.Suspended() != suspended {
		j.fields().Set(suspended, j.kind.Queue.Suspend...)
	}
}

// SuspendField names the field that Suspend sets.
func (j *Job) SuspendField() string { return strings.Join(j.kind.Queue.Suspend, ".") }

// Waiting reports whether the job is suspended and has not been started, or has been stopped and restored since.
func (j *Job) Waiting() bool { return j.Suspended() && j.run() == nil }

// Active reports whether the job's status counts pods that have yet to stop.
func (j *Job) Active() bool { return j.kind.State(j.Object).Active }

// Reset removes from the status what the next run must not inherit.
func (j *Job) Reset() {
	if reset := j.kind.Queue.Reset; reset != nil {
		reset(j.fields().Child("status"))
	}
}

// orderedSets returns the job's pod sets as they are now, in the order of the Workload's.
func (j *Job) orderedSets() []interpreter.PodSet {
	orderedSets, order := j.kind.PodSets(j.Object), j.kind.Queue.PodSetOrder
	slices.SortStableFunc(orderedSets, func(a, b interpreter.PodSet) int {
		return cmp.Compare(slices.Index(order, a.Name), slices.Index(order, b.Name))
	})
	return orderedSets
}

// original returns the job without what its start has changed.
func (j *Job) original() *Job {
	if j.run() == nil {
		return j
	}
	written := j.clone()
	written.Restore()
	return written
}

// PodSets returns what the job asks for, whether it has been started or not.
func (j *Job) PodSets() ([]kueue.PodSet, error) {
	job := j.original()
	var sets []kueue.PodSet
	for _, podSet := range job.orderedSets() {
		set := kueue.PodSet{Name: podSet.Name, Count: podSet.Count, MinCount: podSet.MinCount}
		if err := job.fields().Decode(&set.Template, podSet.Template...); err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
	if PriorityClass(sets) == "" {
		for i := range sets {
			sets[i].Template.Spec.PriorityClassName = job.fields().Text(j.kind.Queue.PriorityClass...)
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
func (j *Job) Validate() (problems field.ErrorList) {
	if validate := j.kind.Queue.Validate; validate != nil {
		problems = validate(j.original().Object)
	}
	return append(problems, workload.ValidateLabels(j)...)
}

// Kinds returns the kinds that a hub queues, with their versions. ownCRDs says whether the hub has installed the CRDs
// of the training jobs.
func Kinds(ownCRDs bool) map[schema.GroupKind]schema.GroupVersionKind {
	queued := map[schema.GroupKind]schema.GroupVersionKind{}
	for _, kind := range interpreter.Kinds() {
		if kind.Queue != nil && (ownCRDs || !kind.OwnCRD) {
			queued[kind.GroupKind] = kind.WithVersion(kind.Version)
		}
	}
	return queued
}

// Queueable reports whether a kind is one of the jobs.
func Queueable(kind schema.GroupKind) bool { return interpreter.Lookup(kind).Queue != nil }

// Suspended reports whether an object is a job that is suspended.
func Suspended(obj *unstructured.Unstructured) bool {
	job := Of(obj)
	return job != nil && job.Suspended()
}
