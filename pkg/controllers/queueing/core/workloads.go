package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// rejectionDelay is how long a Workload leaves its place to others after the API server has rejected its reservation.
const rejectionDelay = 30 * time.Second

// syncWorkload takes a Workload to its next state, with what the scheduler has decided for it, in one write.
//
// A decision is never taken back after an error, as the write may yet take effect. It is repeated, and its quota stays
// assumed, until there is another version of the Workload.
func (c *controller) syncWorkload(ctx context.Context, k key) error {
	defer c.lockWorkload(k)()
	w := c.workloads.get(k)
	if w == nil {
		return nil
	}
	if awaitsFinalizer(w) && workload.Abandoned(w) {
		return c.removeFinalizer(ctx, w)
	}
	now, next := time.Now(), withOwnStatus(w)
	reservation, preemption := c.state.Assumed(k)
	if preemption != nil && preemption.Victim.ResourceVersion == w.ResourceVersion && !workload.Evicted(w) {
		workload.Evict(next, kueue.ReasonPreempted, preemption.Message, now)
	}
	todo := workload.Advance(next, c.surroundings(w), now)
	if todo.Deactivate {
		inactive := w.DeepCopy()
		inactive.Spec.Active = new(false)
		return c.patch(ctx, w, inactive)
	}
	if !todo.Wake.IsZero() {
		c.workloadSyncs.AddAfter(k, todo.Wake.Sub(now))
	}
	if c.Schedule && !workload.Reserved(next) && !workload.Finished(next) {
		if why := workload.HeldBack(next, now); why != "" {
			workload.Set(next, kueue.QuotaReserved, false, kueue.ReasonPending, why, now)
		} else if reservation != nil && reservation.Workload.ResourceVersion == w.ResourceVersion {
			return c.reserve(ctx, w, next, reservation.Admission, now)
		}
	}
	return c.write(ctx, w, next)
}

var errQueueGone = errors.New("the ClusterQueue no longer exists")

// reserve writes a reservation. If that is rejected, it postpones the Workload, which also ends the assumption.
func (c *controller) reserve(ctx context.Context, w, next *kueue.Workload, admission *kueue.Admission, now time.Time) error {
	err := errQueueGone
	if queue := c.clusterQueues.get(key{Name: admission.ClusterQueue}); queue != nil {
		reserved := withOwnStatus(next)
		workload.Reserve(reserved, admission, queue, now)
		if err = c.write(ctx, w, reserved); !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) && !apierrors.IsBadRequest(err) {
			return err
		}
	}
	c.recorder.Warning(w, "ReservationRefused", fmt.Sprintf("Cannot reserve quota in ClusterQueue %s: %v", admission.ClusterQueue, err))
	workload.Postpone(next, now.Add(rejectionDelay))
	return c.write(ctx, w, next)
}

func (c *controller) surroundings(w *kueue.Workload) workload.Surroundings {
	// The garbage collector takes a group's pods off its owners as they vanish, even while a member runs them.
	_, ofPods := pods.KeyOfWorkload(w)
	around := workload.Surroundings{LocalQueue: c.localQueues.get(localQueueOf(w)), Owned: ofPods || len(queuegate.Owners(w)) > 0}
	if workload.Reserved(w) {
		around.ClusterQueue = c.clusterQueues.get(key{Name: w.Status.Admission.ClusterQueue})
	} else if around.LocalQueue != nil {
		around.ClusterQueue = c.clusterQueues.get(key{Name: around.LocalQueue.Spec.ClusterQueue})
	}
	return around
}

// withOwnStatus returns a copy of w whose status, and nothing else, may be changed.
func withOwnStatus(w *kueue.Workload) *kueue.Workload {
	return &kueue.Workload{ObjectMeta: w.ObjectMeta, Spec: w.Spec, Status: *w.Status.DeepCopy()}
}

func (c *controller) lockWorkload(k key) (unlock func()) {
	id := k.String()
	c.workloadLocks.LockKey(id)
	return func() { _ = c.workloadLocks.UnlockKey(id) }
}

// write stores the status of next if it differs from that of w, and records Events and metrics for the change.
func (c *controller) write(ctx context.Context, w, next *kueue.Workload) error {
	if equality.Semantic.DeepEqual(&w.Status, &next.Status) {
		return nil
	}
	next, err := c.workloads.updateStatus(ctx, c.client, next)
	if err != nil {
		return err
	}
	if workload.Evicted(next) && !workload.Evicted(w) && workload.Reserved(w) {
		eviction := meta.FindStatusCondition(next.Status.Conditions, kueue.Evicted)
		evictions.WithLabelValues(w.Status.Admission.ClusterQueue, eviction.Reason).Inc()
		if eviction.Reason == kueue.ReasonPreempted {
			c.recorder.Notable(next, eviction.Reason, eviction.Message)
		}
	}
	if workload.Reserved(next) && !workload.Reserved(w) {
		c.recordEvent(next, kueue.QuotaReserved, "Quota reserved in ClusterQueue "+next.Status.Admission.ClusterQueue)
	}
	if workload.Admitted(next) && !workload.Admitted(w) {
		admissions.WithLabelValues(next.Status.Admission.ClusterQueue).Inc()
		c.recordEvent(next, kueue.Admitted, "Admitted by ClusterQueue "+next.Status.Admission.ClusterQueue)
	}
	return nil
}

// recordEvent records an Event of the scheduler that repeats a condition, unless there have been too many.
func (c *controller) recordEvent(w *kueue.Workload, reason, message string) {
	if c.Schedule && c.eventLimiter.Allow() {
		c.recorder.Notable(w, reason, message)
	}
}
