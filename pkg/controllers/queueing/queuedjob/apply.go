package queuedjob

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// reasonNotQueued is that of the warning on a job that cannot be given a Workload.
const reasonNotQueued = "ErrWorkloadCompose"

func (s *scope) apply(ctx context.Context) error {
	var err error
	switch s.step.Action {
	case jobs.Rest, jobs.AwaitStop:
	case jobs.Complain:
		s.recorder.Warning(s.job.Unstructured, reasonNotQueued, s.step.Message)
	case jobs.Create, jobs.Update:
		return s.ensureWorkload(ctx)
	case jobs.Start:
		return s.start(ctx)
	case jobs.Stop:
		s.job.Suspend(true)
		if err = s.hub.Update(ctx, s.job.Unstructured); err == nil {
			s.recorder.Stopped(s.job.Unstructured, s.step.Message)
		}
	case jobs.Reset:
		s.job.Reset()
		err = s.hub.Status().Update(ctx, s.job.Unstructured)
	case jobs.Restore:
		s.job.Restore()
		err = s.hub.Update(ctx, s.job.Unstructured)
	case jobs.Reclaim:
		s.w.Status.ReclaimablePods = s.step.Reclaimable
		err = s.hub.Status().Update(ctx, s.w)
	case jobs.Release:
		workload.Release(s.w, time.Now())
		s.w.Status.ReclaimablePods = s.step.Reclaimable
		err = s.hub.Status().Update(ctx, s.w)
	case jobs.Finish:
		err = s.finish(ctx, s.step.Reason, s.step.Message)
	case jobs.Delete:
		err = s.hub.Delete(ctx, s.w, client.Preconditions{UID: &s.w.UID, ResourceVersion: &s.w.ResourceVersion})
	case jobs.Finalize:
		controllerutil.RemoveFinalizer(s.w, kueue.InUseFinalizer)
		err = s.hub.Update(ctx, s.w)
	}
	// The event of that deletion is on its way.
	return client.IgnoreNotFound(err)
}

// ensureWorkload creates or updates the Workload, and tells the job's owner what is in the way.
func (s *scope) ensureWorkload(ctx context.Context) error {
	write := s.create
	if s.step.Action == jobs.Update {
		write = s.update
	}
	switch err := write(ctx); {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case apierrors.IsNotFound(err):
		// A priority class, which is watched for.
		s.recorder.Warning(s.job.Unstructured, reasonNotQueued, err.Error())
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		s.recorder.Warning(s.job.Unstructured, reasonNotQueued, err.Error())
		return err
	default:
		return err
	}
	return nil
}

func (s *scope) create(ctx context.Context) error {
	w, err := queued.NewWorkload(ctx, s.live, s.workloadName(), s.job, s.step.PodSets)
	if err != nil {
		return err
	}
	s.job.Own(w)
	if err := s.hub.Create(ctx, w); err != nil {
		return err
	}
	s.recorder.Created(s.job.Unstructured, w)
	return nil
}

func (s *scope) update(ctx context.Context) error {
	if jobs.PriorityClass(s.step.PodSets) != jobs.PriorityClass(s.w.Spec.PodSets) {
		fresh, err := queued.NewWorkload(ctx, s.live, s.w.Name, s.job, s.step.PodSets)
		if err != nil {
			return err
		}
		s.w.Spec.Priority, s.w.Spec.PriorityClassRef = fresh.Spec.Priority, fresh.Spec.PriorityClassRef
	}
	workload.Describe(s.w, s.job, s.step.PodSets)
	return client.IgnoreNotFound(s.hub.Update(ctx, s.w))
}

func (s *scope) start(ctx context.Context) error {
	var updates []kueue.PodSetUpdate
	for _, set := range s.w.Spec.PodSets {
		added, err := queued.Updates(ctx, s.live, s.w, set.Name)
		if err != nil {
			return err
		}
		updates = append(updates, added...)
	}
	err := s.job.Start(s.w, updates)
	if err == nil {
		err = s.hub.Update(ctx, s.job.Unstructured)
	}
	switch {
	case err == nil:
		s.recorder.Started(s.job.Unstructured, s.w)
	case errors.Is(err, workload.ErrConflict), apierrors.IsInvalid(err):
		// It would hold its quota for ever, and never run.
		cause := err.Error()
		if err = s.finish(ctx, kueue.ReasonFailedToStart, cause); err == nil {
			s.recorder.Warning(s.job.Unstructured, kueue.ReasonFailedToStart, cause)
		}
	}
	return client.IgnoreNotFound(err)
}

func (s *scope) finish(ctx context.Context, reason, message string) error {
	// A condition's message has a limit, and a job's has none.
	const maxMessage = 4096
	if runes := []rune(message); len(runes) > maxMessage {
		message = string(runes[:maxMessage])
	}
	workload.Finish(s.w, reason, message, time.Now())
	if err := s.hub.Status().Update(ctx, s.w); err != nil {
		return err
	}
	s.recorder.Finished(s.job.Unstructured, s.w)
	return nil
}
