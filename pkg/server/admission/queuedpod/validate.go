package queuedpod

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/pods"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

var (
	labelsPath      = field.NewPath("metadata", "labels")
	annotationsPath = field.NewPath("metadata", "annotations")
)

func validateNew(pod *corev1.Pod) field.ErrorList {
	problems := validate(pod)
	if pod.Spec.NodeName != "" {
		problems = append(problems, field.Forbidden(field.NewPath("spec", "nodeName"),
			fmt.Sprintf("a pod that names its node cannot wait in the queue %s; use a nodeSelector", pod.Labels[kueue.QueueLabel])))
	}
	return problems
}

func validate(pod *corev1.Pod) field.ErrorList {
	problems := workload.ValidateLabels(pod)
	invalid := func(path *field.Path, value string, messages ...string) {
		for _, message := range messages {
			problems = append(problems, field.Invalid(path, value, message))
		}
	}
	if managed, set := pod.Labels[kueue.ManagedLabel]; set && managed != "true" {
		invalid(labelsPath.Key(kueue.ManagedLabel), managed, `can only be "true"`)
	}
	if pod.Labels[kueue.QueueLabel] == "" {
		problems = append(problems, field.Required(labelsPath.Key(kueue.QueueLabel), "a queued pod cannot leave the queue"))
	}

	group, grouped := pod.Labels[kueue.PodGroupLabel]
	count, counted := pod.Annotations[kueue.PodGroupCountAnnotation]
	switch {
	case grouped && !counted:
		problems = append(problems, field.Required(annotationsPath.Key(kueue.PodGroupCountAnnotation), "a pod with the label "+kueue.PodGroupLabel+" needs it"))
	case counted && !grouped:
		problems = append(problems, field.Required(labelsPath.Key(kueue.PodGroupLabel), "a pod with the annotation "+kueue.PodGroupCountAnnotation+" needs it"))
	case grouped:
		for _, message := range validation.IsDNS1123Subdomain(group) {
			invalid(labelsPath.Key(kueue.PodGroupLabel), group, "is the name of the group's Workload: "+message)
		}
		if size := pods.GroupSize(pod); size < 1 || size > pods.MaxGroupSize {
			invalid(annotationsPath.Key(kueue.PodGroupCountAnnotation), count, fmt.Sprintf("must be a number from 1 to %d", pods.MaxGroupSize))
		}
		if role := pods.RoleOf(pod); role != "" {
			invalid(annotationsPath.Key(kueue.RoleHashAnnotation), role, validation.IsDNS1123Label(role)...)
		}
	}
	return problems
}

func validateUpdate(pod, old *corev1.Pod) field.ErrorList {
	problems := validate(pod)
	forbid := func(changed bool, path *field.Path, why string) {
		if changed {
			problems = append(problems, field.Forbidden(path, why))
		}
	}
	relabelled := func(key string) bool { return pod.Labels[key] != old.Labels[key] }
	for _, key := range []string{kueue.PodGroupLabel, kueue.PriorityClassLabel, kueue.MaxExecutionTimeLabel} {
		forbid(relabelled(key), labelsPath.Key(key), "cannot be changed")
	}
	forbid(relabelled(kueue.QueueLabel) && !pods.Gated(old), labelsPath.Key(kueue.QueueLabel), "cannot be changed once the pod has started")
	if pods.KeyOf(old).Group {
		forbid(pod.Annotations[kueue.RoleHashAnnotation] != pods.RoleOf(old), annotationsPath.Key(kueue.RoleHashAnnotation), "cannot be changed")
		forbid(pods.Unretriable(old) && !pods.Unretriable(pod), annotationsPath.Key(kueue.RetriableInGroupAnnotation), `cannot be changed once it is "false"`)
	}
	return problems
}
