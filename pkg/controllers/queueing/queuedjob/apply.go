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

func (p *pass) act(ctx context.Context) error {
	var err error
	switch p.step.Action {
	case jobs.Rest, jobs.AwaitStop:
	case jobs.Complain:
		p.recorder.Warning(p.job.Unstructured, reasonNotQueued, p.step.Message)
	case jobs.Create, jobs.Update:
		return p.describe(ctx)
	case jobs.Start:
		return p.start(ctx)
	case jobs.Stop:
		p.job.Suspend(true)
		if err = p.hub.Update(ctx, p.job.Unstructured); err == nil {
			p.recorder.Stopped(p.job.Unstructured, p.step.Message)
		}
	case jobs.Reset:
		p.job.Reset()
		err = p.hub.Status().Update(ctx, p.job.Unstructured)
	case jobs.Restore:
		p.job.Restore()
		err = p.hub.Update(ctx, p.job.Unstructured)
	case jobs.Reclaim:
		p.w.Status.ReclaimablePods = p.step.Reclaimable
		err = p.hub.Status().Update(ctx, p.w)
	case jobs.Release:
		workload.Release(p.w, time.Now())
		p.w.Status.ReclaimablePods = p.step.Reclaimable
		err = p.hub.Status().Update(ctx, p.w)
	case jobs.Finish:
		err = p.finish(ctx, p.step.Reason, p.step.Message)
	case jobs.Delete:
		err = p.hub.Delete(ctx, p.w, client.Preconditions{UID: &p.w.UID, ResourceVersion: &p.w.ResourceVersion})
	case jobs.Finalize:
		controllerutil.RemoveFinalizer(p.w, kueue.InUseFinalizer)
		err = p.hub.Update(ctx, p.w)
	}
	// The event of that deletion is on its way.
	return client.IgnoreNotFound(err)
}

// describe creates or updates the Workload, and tells the job's owner what is in the way.
func (p *pass) describe(ctx context.Context) error {
	write := p.create
	if p.step.Action == jobs.Update {
		write = p.update
	}
	switch err := write(ctx); {
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case apierrors.IsNotFound(err):
		// A priority class, which is watched for.
		p.recorder.Warning(p.job.Unstructured, reasonNotQueued, err.Error())
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		p.recorder.Warning(p.job.Unstructured, reasonNotQueued, err.Error())
		return err
	default:
		return err
	}
	return nil
}

func (p *pass) create(ctx context.Context) error {
	w, err := queued.NewWorkload(ctx, p.live, p.workloadName(), p.job, p.step.PodSets)
	if err != nil {
		return err
	}
	p.job.Own(w)
	if err := p.hub.Create(ctx, w); err != nil {
		return err
	}
	p.recorder.Created(p.job.Unstructured, w)
	return nil
}

func (p *pass) update(ctx context.Context) error {
	if jobs.PriorityClass(p.step.PodSets) != jobs.PriorityClass(p.w.Spec.PodSets) {
		fresh, err := queued.NewWorkload(ctx, p.live, p.w.Name, p.job, p.step.PodSets)
		if err != nil {
			return err
		}
		p.w.Spec.Priority, p.w.Spec.PriorityClassRef = fresh.Spec.Priority, fresh.Spec.PriorityClassRef
	}
	workload.Describe(p.w, p.job, p.step.PodSets)
	return client.IgnoreNotFound(p.hub.Update(ctx, p.w))
}

func (p *pass) start(ctx context.Context) error {
	var updates []kueue.PodSetUpdate
	for _, set := range p.w.Spec.PodSets {
		added, err := queued.Updates(ctx, p.live, p.w, set.Name)
		if err != nil {
			return err
		}
		updates = append(updates, added...)
	}
	err := p.job.Start(p.w, updates)
	if err == nil {
		err = p.hub.Update(ctx, p.job.Unstructured)
	}
	switch {
	case err == nil:
		p.recorder.Started(p.job.Unstructured, p.w)
	case errors.Is(err, workload.ErrConflict), apierrors.IsInvalid(err):
		// It would hold its quota for ever, and never run.
		cause := err.Error()
		if err = p.finish(ctx, kueue.ReasonFailedToStart, cause); err == nil {
			p.recorder.Warning(p.job.Unstructured, kueue.ReasonFailedToStart, cause)
		}
	}
	return client.IgnoreNotFound(err)
}

func (p *pass) finish(ctx context.Context, reason, message string) error {
	// A condition's message has a limit, and a job's has none.
	const maxMessage = 4096
	if runes := []rune(message); len(runes) > maxMessage {
		message = string(runes[:maxMessage])
	}
	workload.Finish(p.w, reason, message, time.Now())
	if err := p.hub.Status().Update(ctx, p.w); err != nil {
		return err
	}
	p.recorder.Finished(p.job.Unstructured, p.w)
	return nil
}
