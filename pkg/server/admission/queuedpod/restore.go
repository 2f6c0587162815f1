package queuedpod

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// restore puts back what the hub has added to a pod and an update lacks.
func (p *plugin) restore(ctx context.Context, pod, old *corev1.Pod) error {
	// An edit of the stored pod has the annotation, and means what it leaves out. The user's manifest has not.
	if manifest := !queueing.Queued(pod); manifest {
		keep(&pod.Labels, old.Labels, kueue.QueueLabel)
		if slices.Contains(old.Finalizers, kueue.ManagedFinalizer) {
			controllerutil.AddFinalizer(pod, kueue.ManagedFinalizer)
		}
		if err := p.restoreCheckUpdates(ctx, pod, old); err != nil {
			return err
		}
	} else if pods.Gated(old) && !pods.Gated(pod) {
		warning.AddWarning(ctx, "", "the scheduling gate "+kueue.SchedulingGate+" is kept: only the queue removes it")
	}
	markQueued(pod)
	keep(&pod.Annotations, old.Annotations, kueue.RoleHashAnnotation)
	pods.SetGated(&pod.Spec, pods.Gated(old))
	if pods.Gated(old) {
		return nil
	}
	if labels.SelectorFromValidatedSet(pod.Spec.NodeSelector).Matches(labels.Set(old.Spec.NodeSelector)) {
		pod.Spec.NodeSelector = old.Spec.NodeSelector
	}
	for _, toleration := range old.Spec.Tolerations {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) }) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
	if sameTolerations(pod.Spec.Tolerations, old.Spec.Tolerations) {
		pod.Spec.Tolerations = old.Spec.Tolerations
	}
	return nil
}

// restoreCheckUpdates keeps the labels and annotations that a started pod has from admission checks.
func (p *plugin) restoreCheckUpdates(ctx context.Context, pod, old *corev1.Pod) error {
	if pods.Gated(old) {
		return nil
	}
	var w kueue.Workload
	if err := p.live.Get(ctx, client.ObjectKey{Namespace: old.Namespace, Name: pods.KeyOf(old).WorkloadName()}, &w); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the pod's Workload: %w", err)
	}
	for _, update := range workload.CheckUpdates(&w, pods.RoleOf(old)) {
		keep(&pod.Labels, old.Labels, slices.Collect(maps.Keys(update.Labels))...)
		keep(&pod.Annotations, old.Annotations, slices.Collect(maps.Keys(update.Annotations))...)
	}
	return nil
}

// keep copies those of the keys that old has and target lacks.
func keep(target *map[string]string, old map[string]string, keys ...string) {
	for _, key := range keys {
		if value, had := old[key]; had {
			*target = labels.Merge(labels.Set{key: value}, *target)
		}
	}
}

// sameTolerations reports whether two lists differ in nothing but order.
func sameTolerations(a, b []corev1.Toleration) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(x corev1.Toleration) bool {
		return !slices.ContainsFunc(b, func(y corev1.Toleration) bool { return equality.Semantic.DeepEqual(x, y) })
	})
}
