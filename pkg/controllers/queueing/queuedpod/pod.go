package queuedpod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// writers is how many pods of a group are written at a time.
	writers           = 8
	terminationTarget = corev1.PodConditionType("TerminationTarget")
	reasonStopped     = "StoppedByKueue"
)

// forEach takes a step for a copy of each pod, and returns the first error. A pod that has gone needs none.
func forEach(ctx context.Context, all []pods.Pod, step func(*corev1.Pod) error) error {
	errs := make([]error, len(all))
	workqueue.ParallelizeUntil(ctx, writers, len(all), func(i int) { errs[i] = client.IgnoreNotFound(step(all[i].DeepCopy())) })
	return cmp.Or(errs...)
}

// start ungates pods, with what their admission adds. It starts none unless that can be added to all.
func (r *reconciler) start(ctx context.Context, state pods.State, plan pods.Plan) error {
	w := plan.Workload
	updates := map[string][]kueue.PodSetUpdate{}
	var ungated []pods.Pod
	for _, pod := range plan.Start {
		role := pods.RoleOf(pod.Pod)
		if _, known := updates[role]; !known {
			added, err := queued.Updates(ctx, r.live, w, role)
			if err != nil {
				r.recorder.Warning(pod.Pod, kueue.ReasonFailedToStart, err.Error())
				return err
			}
			updates[role] = added
		}
		next := pod.DeepCopy()
		if err := workload.Inject(&next.ObjectMeta, &next.Spec, updates[role]...); err != nil {
			return r.failToStart(ctx, state, w, pod, err)
		}
		pods.SetGated(&next.Spec, false)
		ungated = append(ungated, pods.Pod{Pod: next})
	}
	return forEach(ctx, ungated, func(pod *corev1.Pod) error {
		if err := r.hub.Update(ctx, pod); err != nil {
			return err
		}
		r.recorder.Started(pod, w)
		return nil
	})
}

// failToStart finishes the Workload, unless other pods use its quota.
func (r *reconciler) failToStart(ctx context.Context, state pods.State, w *kueue.Workload, pod pods.Pod, conflict error) error {
	message := fmt.Sprintf("The pod %s cannot start: %v", pod.Name, conflict)
	r.recorder.Warning(pod.Pod, kueue.ReasonFailedToStart, message)
	if !state.Idle() {
		return nil
	}
	workload.Finish(w, kueue.ReasonFailedToStart, message, time.Now())
	return client.IgnoreNotFound(r.hub.Status().Update(ctx, w))
}

func (r *reconciler) stop(ctx context.Context, pod *corev1.Pod, message string) error {
	if !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == terminationTarget }) {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: terminationTarget, Status: corev1.ConditionTrue, Reason: reasonStopped, Message: message, LastTransitionTime: metav1.Now(),
		})
		if err := r.hub.Status().Update(ctx, pod); err != nil {
			return err
		}
	}
	if err := r.hub.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}); err != nil {
		return err
	}
	r.recorder.Stopped(pod, message)
	return nil
}

func (r *reconciler) deleteExcess(ctx context.Context, pod *corev1.Pod) error {
	if err := r.hub.Delete(ctx, pod, client.Preconditions{UID: &pod.UID}); err != nil {
		return err
	}
	r.recorder.Notable(pod, "ExcessPodDeleted", fmt.Sprintf("The group %s has no place for another pod of the role %s", pods.KeyOf(pod).Name, pods.RoleOf(pod)))
	return nil
}

// fail says of a deleted pod what a kubelet would, for no member reports on it any more.
func (r *reconciler) fail(ctx context.Context, pod *corev1.Pod) error {
	status := &pod.Status
	status.Phase, status.Reason, status.Message = corev1.PodFailed, "Deleted", "The pod was deleted, and no member runs it"
	for i, condition := range status.Conditions {
		if (condition.Type == corev1.PodReady || condition.Type == corev1.ContainersReady) && condition.Status != corev1.ConditionFalse {
			status.Conditions[i] = corev1.PodCondition{Type: condition.Type, Status: corev1.ConditionFalse, Reason: "PodFailed", LastTransitionTime: metav1.Now()}
		}
	}
	for i := range status.ContainerStatuses {
		container := &status.ContainerStatuses[i]
		container.Ready, container.Started = false, new(false)
		if container.State.Terminated == nil {
			container.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}}
		}
	}
	return r.hub.Status().Update(ctx, pod)
}

// finalize needs no version, so it cannot lose to another writer. The UID keeps it off a new pod of the same name.
func (r *reconciler) finalize(ctx context.Context, pod *corev1.Pod) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"$deleteFromPrimitiveList/finalizers":[%q]}}`, pod.UID, kueue.ManagedFinalizer)
	return r.hub.Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch))
}
