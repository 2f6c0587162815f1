package queuedpod

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// writes reports whether a plan changes anything.
func writes(state pods.State, plan pods.Plan) bool {
	return plan.Create != nil || plan.Discard ||
		plan.Workload != nil && !equality.Semantic.DeepEqual(plan.Workload, state.Workload) ||
		len(plan.Stop)+len(plan.Excess)+len(plan.Fail)+len(plan.Finalize)+len(plan.Start) > 0
}

func (r *reconciler) apply(ctx context.Context, state pods.State, plan pods.Plan) error {
	if plan.Create != nil {
		if err := r.create(ctx, state.Key, plan.Create); err != nil {
			if !apierrors.IsAlreadyExists(err) {
				r.recorder.Warning(plan.Create.Members[0].Pod, pods.ReasonCompose, err.Error())
			}
			return err
		}
	}
	if plan.Workload != nil {
		if err := r.update(ctx, state, plan.Workload); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if w := plan.Workload; plan.Discard {
		if err := r.hub.Delete(ctx, w, client.Preconditions{UID: &w.UID, ResourceVersion: &w.ResourceVersion}); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return errors.Join(
		forEach(ctx, plan.Stop, func(pod *corev1.Pod) error { return r.stop(ctx, pod, plan.StopMessage) }),
		forEach(ctx, plan.Excess, func(pod *corev1.Pod) error { return r.deleteExcess(ctx, pod) }),
		forEach(ctx, plan.Fail, func(pod *corev1.Pod) error { return r.fail(ctx, pod) }),
		forEach(ctx, plan.Finalize, func(pod *corev1.Pod) error { return r.finalize(ctx, pod) }),
		r.start(ctx, state, plan),
	)
}

func (r *reconciler) create(ctx context.Context, key pods.Key, composition *pods.Composition) error {
	first := composition.Members[0].Pod
	w, err := queued.NewWorkload(ctx, r.live, key.WorkloadName(), first, composition.PodSets)
	if err != nil {
		return err
	}
	var namespace corev1.Namespace
	if key.Group {
		if err := r.live.Get(ctx, client.ObjectKey{Name: key.Namespace}, &namespace); err != nil {
			return err
		}
	}
	pods.Own(w, composition.Members, namespace.UID)
	if err := r.hub.Create(ctx, w); err != nil {
		return fmt.Errorf("creating the Workload: %w", err)
	}
	r.recorder.Created(first, w)
	return nil
}

// update writes what differs in a Workload, and leaves w at the version that is stored.
func (r *reconciler) update(ctx context.Context, state pods.State, w *kueue.Workload) error {
	old, status := state.Workload, w.Status.DeepCopy()
	if !equality.Semantic.DeepEqual(w.ObjectMeta, old.ObjectMeta) || !equality.Semantic.DeepEqual(w.Spec, old.Spec) {
		if err := r.hub.Update(ctx, w); err != nil {
			return err
		}
	}
	if equality.Semantic.DeepEqual(*status, old.Status) {
		return nil
	}
	w.Status = *status
	if err := r.hub.Status().Update(ctx, w); err != nil {
		return err
	}
	if workload.Finished(w) && !workload.Finished(old) && len(state.Pods) > 0 {
		r.recorder.Finished(state.Pods[0].Pod, w)
	}
	return nil
}
