package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

const (
	// maxStatusRounds bounds how often a Job that runs on is spared for pods that have just ended. A fast one would never go.
	maxStatusRounds = 3
	// suspendTimeout bounds the wait for a member whose Job controller is down, or that rejects the suspension.
	suspendTimeout = 10 * time.Second
)

// statusWait is how long the deletion of a job's copy has waited for its last status.
type statusWait struct {
	since time.Time
	// counted is what the hub has stored, and rounds how many values that has had.
	counted string
	rounds  int
}

// awaitStoredProgress fails while a job's copy has got further than the hub has stored. The report of this sync tells the
// hub, so no progress is lost whichever of the two crashes.
func (r *removal) awaitStoredProgress(ctx context.Context, identity *unstructured.Unstructured, seen *statusWait) error {
	counted, asked := r.work.Annotations[flotillav1alpha1.CountedAnnotation]
	if !asked || r.resource.Resource == "" {
		*seen = statusWait{}
		return nil
	}
	r.rules = r.Kinds.Rules(identity.GroupVersionKind())
	copies, unwatched := r.watches.Of(ctx, r.resource)
	if r.observed == nil || r.observed.GetDeletionTimestamp() != nil {
		// The pods that a deletion kills are no result, so only the watch knows the last status.
		if unwatched == nil {
			if last := copies.Get(r.key).Undeleted; last != nil && copyOf(identity, last) {
				r.last = last
			}
		}
		return nil
	}
	if r.last = r.observed; seen.since.IsZero() {
		seen.since = time.Now()
	}
	progress := progressOf(r.rules, r.last)
	if r.key.Group == batchv1.GroupName && !progress.Finished && !preserved(r.work) && time.Since(seen.since) < suspendTimeout {
		if err := r.suspendJob(ctx); err != nil {
			return err
		}
	}
	if seen.counted != counted {
		seen.counted, seen.rounds = counted, seen.rounds+1
	}
	if mustReport(progress, counted, seen.rounds) {
		return fmt.Errorf("%w for the hub to store how far the copy got", errWaiting)
	}
	return nil
}

// suspendJob fails until the member has stopped a Job's pods and counted those that had ended. Its status lags a second
// behind its pods, and a deletion would leave them running, uncounted, until the garbage collector comes.
func (r *removal) suspendJob(ctx context.Context) error {
	var job batchv1.Job
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(r.observed.Object, &job); err != nil {
		return fmt.Errorf("reading the Job: %w", err)
	}
	if !ptr.Deref(job.Spec.Suspend, false) {
		if err := r.stillDue(ctx); err != nil {
			return err
		}
		if _, err := r.remote.Patch(ctx, fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"suspend":true}}`, job.UID)); err != nil {
			return fmt.Errorf("%w to suspend the Job: %w", errWaiting, err)
		}
	} else if uncounted := ptr.Deref(job.Status.UncountedTerminatedPods, batchv1.UncountedTerminatedPods{}); len(uncounted.Succeeded) == 0 &&
		slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Type == batchv1.JobSuspended && c.Status == corev1.ConditionTrue
		}) {
		return nil
	}
	return fmt.Errorf("%w for the member to stop the Job's pods and count them", errWaiting)
}

// mustReport reports whether the hub has to store a copy's progress before the copy goes.
func mustReport(progress interpreter.Progress, counted string, rounds int) bool {
	var succeeded, failed int32
	_, _ = fmt.Sscanf(counted, "%d/%d", &succeeded, &failed)
	return progress.Finished || rounds <= maxStatusRounds && (progress.Succeeded > succeeded || progress.Failed > failed)
}
