package queueapi

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

const whileReserved = "cannot change while quota is reserved"

var podSetsPath = specPath.Child("podSets")

func checkWorkload(w write) problems {
	// Templates are most of a Workload, and most writes leave them alone.
	if w.old != nil && (w.status || reflect.DeepEqual(sentPodSets(w.obj), sentPodSets(w.old))) {
		w.obj, w.old = withoutTemplates(w.obj), withoutTemplates(w.old)
	}
	k := rules[kueue.Workload]{spec: workloadSpec, status: workloadStatus, change: workloadSpecChange}
	if w.status {
		k.change = workloadStatusChange
	}
	return k.check(w)
}

func sentPodSets(w *unstructured.Unstructured) []any {
	return interpreter.Fields(w.Object).List("spec", "podSets")
}

// withoutTemplates returns a shallow copy.
func withoutTemplates(w *unstructured.Unstructured) *unstructured.Unstructured {
	var sets []any
	for _, set := range sentPodSets(w) {
		sets = append(sets, map[string]any(interpreter.AsFields(set).Without("template")))
	}
	if sets == nil {
		return w
	}
	return &unstructured.Unstructured{Object: interpreter.Fields(w.Object).With(sets, "spec", "podSets")}
}

func workloadSpec(r *validator, w *kueue.Workload) {
	if len(w.Spec.PodSets) == 0 {
		r.forbid(field.Required(podSetsPath, "a Workload needs at least one"))
	}
	var partial bool
	for i, set := range w.Spec.PodSets {
		path := podSetsPath.Index(i)
		if least := set.MinCount; least != nil {
			if *least > set.Count {
				r.invalid(field.Invalid(path.Child("minCount"), *least, "must not exceed count"))
			}
			if partial {
				r.forbid(field.Invalid(path.Child("minCount"), *least, "only one pod set may have it"))
			}
			partial = true
		}
		pod := path.Child("template", "spec")
		noPodsResource(r, pod.Child("initContainers"), set.Template.Spec.InitContainers)
		noPodsResource(r, pod.Child("containers"), set.Template.Spec.Containers)
	}
	if ref := w.Spec.PriorityClassRef; ref != nil {
		if w.Spec.Priority == nil {
			r.invalid(field.Required(specPath.Child("priority"), "it must come with a priority class"))
		}
		if (ref.Group == kueue.GroupVersion.Group) != (ref.Kind == "WorkloadPriorityClass") {
			r.invalid(field.Invalid(specPath.Child("priorityClassRef", "kind"), ref.Kind, "is not a kind of the group "+ref.Group))
		}
	}
}

// noPodsResource also looks at limits, which stand in for absent requests.
func noPodsResource(r *validator, path *field.Path, containers []corev1.Container) {
	for i, container := range containers {
		check := func(name string, list corev1.ResourceList) {
			if _, found := list[corev1.ResourcePods]; found {
				r.forbid(field.Forbidden(path.Index(i).Child("resources", name).Key(string(corev1.ResourcePods)), "the queue counts pods itself"))
			}
		}
		check("requests", container.Resources.Requests)
		check("limits", container.Resources.Limits)
	}
}

func workloadSpecChange(r *validator, w, old *kueue.Workload) {
	if has(old, kueue.Admitted) && !ptr.Equal(w.Spec.MaximumExecutionTimeSeconds, old.Spec.MaximumExecutionTimeSeconds) {
		r.invalid(field.Forbidden(specPath.Child("maximumExecutionTimeSeconds"), "cannot change while the Workload is admitted"))
	}
	if !has(old, kueue.QuotaReserved) {
		return
	}
	if !equality.Semantic.DeepEqual(w.Spec.PodSets, old.Spec.PodSets) {
		r.forbid(field.Forbidden(podSetsPath, whileReserved))
	}
	if w.Spec.QueueName != old.Spec.QueueName {
		r.invalid(field.Invalid(specPath.Child("queueName"), w.Spec.QueueName, whileReserved))
	}
	now, before := ptr.Deref(w.Spec.PriorityClassRef, kueue.PriorityClassRef{}), ptr.Deref(old.Spec.PriorityClassRef, kueue.PriorityClassRef{})
	if now != before && (now.Group != kueue.GroupVersion.Group || before.Group != now.Group) {
		path := specPath.Child("priorityClassRef")
		if r.isV1beta1() {
			path = specPath.Child("priorityClassName")
		}
		r.invalid(field.Invalid(path, now.Name, whileReserved+", except from one WorkloadPriorityClass to another"))
	}
}

func has(w *kueue.Workload, condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}
