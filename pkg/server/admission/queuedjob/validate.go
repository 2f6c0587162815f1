package queuedjob

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/admission"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
)

// Validate implements admission.ValidationInterface.
func (p plugin) Validate(_ context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	sent, stored := p.metadata(a)
	if sent == nil || !queueing.Queued(sent) || stored != nil && byHub(a) {
		return nil
	}
	job, old, err := read(a, o)
	if err != nil {
		return err
	}
	problems := job.Validate()
	if old != nil && queueing.Queued(old) {
		// What is stored must not stand in the way of other edits, such as the removal of a finalizer.
		known := old.Validate()
		problems = slices.DeleteFunc(problems, func(problem *field.Error) bool {
			return slices.ContainsFunc(known, func(k *field.Error) bool { return k.Error() == problem.Error() })
		})
		problems = append(problems, validateImmutableLabels(job, old)...)
	}
	if len(problems) > 0 {
		return admission.NewForbidden(a, problems.ToAggregate())
	}
	return nil
}

func validateImmutableLabels(job, old *jobs.Job) (problems field.ErrorList) {
	now, before := job.GetLabels(), old.GetLabels()
	if now[kueue.PriorityClassLabel] != before[kueue.PriorityClassLabel] {
		problems = append(problems, field.Forbidden(labelPath(kueue.PriorityClassLabel), "is immutable"))
	}
	for _, key := range []string{kueue.QueueLabel, kueue.MaxExecutionTimeLabel} {
		if now[key] != before[key] && !old.Waiting() {
			problems = append(problems, field.Forbidden(labelPath(key), "can change only while the job waits in the queue"))
		}
	}
	return problems
}

func labelPath(key string) *field.Path { return field.NewPath("metadata", "labels").Key(key) }
