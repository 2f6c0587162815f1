package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// watchWorkloads delivers every write in the order in which it was stored, or fails. An informer may skip some.
func watchWorkloads(ctx context.Context, c client.WithWatch) (watch.Interface, error) {
	var list kueue.WorkloadList
	if err := c.List(ctx, &list); err != nil {
		return nil, err
	}
	if len(list.Items) > 0 {
		return nil, errors.New("the server has Workloads already")
	}
	return watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, &kueue.WorkloadList{}, &client.ListOptions{Raw: &o})
		},
	})
}

// follow returns once so many Workloads have finished.
func follow(ctx context.Context, events watch.Interface, b *books, j *jobs, workloads int) error {
	for b.finished < workloads {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case event, open := <-events.ResultChan():
			w, isWorkload := event.Object.(*kueue.Workload)
			switch {
			case !open:
				return errors.Join(errors.New("the watch ended"), ctx.Err())
			case !isWorkload:
				return fmt.Errorf("watching: %w", apierrors.FromObject(event.Object))
			case event.Type == watch.Deleted:
				return fmt.Errorf("the Workload %s was deleted", w.Name)
			}
			if err := b.enter(w); err != nil {
				return err
			}
			j.see(w)
		}
	}
	return nil
}

// books count what the Workloads hold by what they asked for, whatever the server says that it has charged.
type books struct {
	states map[string]state
	// cpu is by ClusterQueue or cohort, and flavor.
	cpu map[[2]string]int64

	writes, admissions, evictions, finished, waiting, mostWaiting int
}

type state struct {
	waiting, admitted, evicted, finished bool
	flavor                               string
	cpu                                  int64
}

func newBooks() *books { return &books{states: map[string]state{}, cpu: map[[2]string]int64{}} }

func is(w *kueue.Workload, condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}

func (b *books) enter(w *kueue.Workload) error {
	was, now := b.states[w.Name], state{admitted: is(w, kueue.Admitted), evicted: is(w, kueue.Evicted), finished: is(w, kueue.Finished)}
	now.waiting = w.Status.Admission == nil && !now.finished
	if admission := w.Status.Admission; admission != nil && !now.finished {
		if admission.ClusterQueue != w.Spec.QueueName || len(admission.PodSetAssignments) != 1 {
			return fmt.Errorf("the Workload %s has a wrong admission: %+v", w.Name, *admission)
		}
		set := &w.Spec.PodSets[0]
		now.flavor = admission.PodSetAssignments[0].Flavors[corev1.ResourceCPU]
		now.cpu = int64(set.Count) * set.Template.Spec.Containers[0].Resources.Requests.Cpu().Value()
	}
	b.states[w.Name] = now
	rose := func(before, after bool) int {
		if after && !before {
			return 1
		}
		return 0
	}
	b.writes++
	b.admissions += rose(was.admitted, now.admitted)
	b.evictions += rose(was.evicted, now.evicted)
	b.finished += rose(was.finished, now.finished)
	b.waiting += rose(was.waiting, now.waiting) - rose(now.waiting, was.waiting)
	b.mostWaiting = max(b.mostWaiting, b.waiting)

	for owner, quota := range map[string]int64{w.Spec.QueueName: nominalCPU + borrowableCPU, w.Namespace: nominalCPU * queuesPerCohort} {
		b.cpu[[2]string{owner, was.flavor}] -= was.cpu
		b.cpu[[2]string{owner, now.flavor}] += now.cpu
		if held := b.cpu[[2]string{owner, now.flavor}]; held > quota {
			return fmt.Errorf("quota exceeded: with the Workload %s, %s holds %d CPU of the flavor %s, and may hold %d", w.Name, owner, held, now.flavor, quota)
		}
	}
	return nil
}
