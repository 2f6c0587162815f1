package main

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// jobs acts as the job controller, for jobs that end as soon as they start.
type jobs struct {
	client client.Client
	queue  workqueue.TypedInterface[string]
	// due holds, by name, the latest version of each Workload that needs a write.
	due sync.Map
}

func newJobs(c client.Client) *jobs { return &jobs{client: c, queue: workqueue.NewTyped[string]()} }

func (j *jobs) see(w *kueue.Workload) {
	if w.Status.Admission == nil || is(w, kueue.Finished) || !is(w, kueue.Admitted) && !is(w, kueue.Evicted) {
		j.due.Delete(w.Name)
		return
	}
	j.due.Store(w.Name, w)
	j.queue.Add(w.Name)
}

func (j *jobs) work(ctx context.Context) error {
	for {
		name, over := j.queue.Get()
		if over {
			return nil
		}
		if w, due := j.due.LoadAndDelete(name); due {
			// After a conflict, the watch brings the newer version.
			if err := j.client.Status().Update(ctx, next(w.(*kueue.Workload))); err != nil && !apierrors.IsConflict(err) {
				return fmt.Errorf("writing the status of the Workload %s: %w", name, err)
			}
		}
		j.queue.Done(name)
	}
}

// next releases an evicted Workload, and finishes any other.
func next(w *kueue.Workload) *kueue.Workload {
	set := func(condition string, status metav1.ConditionStatus, reason string) {
		meta.SetStatusCondition(&w.Status.Conditions, metav1.Condition{Type: condition, Status: status, Reason: reason, Message: "By the benchmark", ObservedGeneration: w.Generation})
	}
	if !is(w, kueue.Evicted) {
		set(kueue.Finished, metav1.ConditionTrue, kueue.ReasonSucceeded)
		return w
	}
	w.Status.Admission = nil
	set(kueue.QuotaReserved, metav1.ConditionFalse, kueue.ReasonPending)
	set(kueue.Admitted, metav1.ConditionFalse, "NoReservation")
	set("Requeued", metav1.ConditionTrue, kueue.ReasonPreempted)
	return w
}
