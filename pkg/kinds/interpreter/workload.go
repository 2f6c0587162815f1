package interpreter

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/component-helpers/resource"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Workload is what the scheduler needs to know of a kind with replicas.
type Workload struct {
	// Replicas is the number of pods that run at once.
	Replicas int32
	// Requirements is nil if the pods ask for nothing.
	Requirements *workv1alpha2.ReplicaRequirements
	// Components replace Replicas and Requirements for a workload with several pod templates. It is never divided.
	Components []workv1alpha2.Component
	// Whole is set for components that must run once, together, on a cluster with room for all, whatever the policy says.
	Whole bool
	// Finished is set for a queued Pod or a Whole workload that has run to its end. It goes nowhere else.
	Finished bool
	// Job is nil for other kinds.
	Job *Job
}

// Job is what the scheduler needs to know of a Job besides its parallelism.
type Job struct {
	// Completions is nil for a work queue.
	Completions *int32
	// Indexed Jobs cannot be divided. Finished ones have completed or failed on the hub.
	Indexed, Finished bool
}

func (builtIn) WorkloadOf(template *unstructured.Unstructured) (*Workload, error) {
	if workload := ruleFor(template).workload; workload != nil {
		return workload(template.Object)
	}
	return nil, nil
}

func replicatedWorkload(template fields) (*Workload, error) {
	return newWorkload(template, specReplicas(template), "spec", "template", "spec")
}

func reviseReplicas(manifest fields, share workv1alpha2.TargetCluster) fields {
	return manifest.with(int64(share.Replicas), "spec", "replicas")
}

func specReplicas(obj fields) int32 { return obj.count(1, "spec", "replicas") }

// podNeeds is the part of a PodSpec that bears on where it can run.
type podNeeds struct {
	Containers        []containerNeeds             `json:"containers"`
	InitContainers    []containerNeeds             `json:"initContainers"`
	Resources         *corev1.ResourceRequirements `json:"resources"`
	Overhead          corev1.ResourceList          `json:"overhead"`
	NodeSelector      map[string]string            `json:"nodeSelector"`
	Tolerations       []corev1.Toleration          `json:"tolerations"`
	PriorityClassName string                       `json:"priorityClassName"`
	Affinity          struct {
		NodeAffinity corev1.NodeAffinity `json:"nodeAffinity"`
	} `json:"affinity"`
}

type containerNeeds struct {
	Resources     corev1.ResourceRequirements    `json:"resources"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

func newWorkload(template fields, replicas int32, podSpecPath ...string) (*Workload, error) {
	if err := checkPodQuantities(template.child(podSpecPath...)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", strings.Join(podSpecPath, "."), err)
	}
	var pod podNeeds
	if err := template.decode(&pod, podSpecPath...); err != nil {
		return nil, err
	}
	return Replicated(template.object(), replicas, pod.requirements()), nil
}

// checkPodQuantities refuses amounts that would take hours to add up. An override can write any.
func checkPodQuantities(spec fields) error {
	amounts := []any{map[string]any{"overhead": spec["overhead"]}, spec["resources"]}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range spec.list(list) {
			amounts = append(amounts, entry(container)["resources"])
		}
	}
	return checkQuantities(amounts, false)
}

// Replicated returns the workload of a template that runs so many pods, each with these needs.
func Replicated(template *unstructured.Unstructured, replicas int32, needs workv1alpha2.PodRequirements) *Workload {
	workload := &Workload{Replicas: replicas}
	if asksAnything(needs) {
		workload.Requirements = &workv1alpha2.ReplicaRequirements{PodRequirements: needs, Namespace: template.GetNamespace()}
	}
	return workload
}

func asksAnything(needs workv1alpha2.PodRequirements) bool {
	return needs.NodeClaim != nil || len(needs.ResourceRequest) > 0 || needs.PriorityClassName != ""
}

// PodTemplateRequirements returns what each pod of a template needs. No API server need have checked the template.
func PodTemplateRequirements(template map[string]any) (workv1alpha2.PodRequirements, error) {
	var pod podNeeds
	if err := Decode(template["spec"], &pod); err != nil {
		return workv1alpha2.PodRequirements{}, fmt.Errorf("reading the pod template: %w", err)
	}
	return pod.requirements(), nil
}

func (p podNeeds) requirements() workv1alpha2.PodRequirements {
	needs := workv1alpha2.PodRequirements{PriorityClassName: p.PriorityClassName}
	if requests := p.requests(); len(requests) > 0 {
		needs.ResourceRequest = requests
	}
	affinity := p.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if affinity != nil || len(p.NodeSelector) > 0 || len(p.Tolerations) > 0 {
		needs.NodeClaim = &workv1alpha2.NodeClaim{HardNodeAffinity: affinity, NodeSelector: p.NodeSelector, Tolerations: p.Tolerations}
	}
	return needs
}

// requests returns what a member's scheduler will reserve for the pod.
func (p podNeeds) requests() corev1.ResourceList {
	requests := resource.PodRequests(&corev1.Pod{Spec: corev1.PodSpec{
		Containers: asCreated(p.Containers), InitContainers: asCreated(p.InitContainers), Resources: p.Resources, Overhead: p.Overhead,
	}}, resource.PodResourcesOptions{})
	if p.Resources != nil {
		return orLimits(requests, p.Resources.Limits)
	}
	return requests
}

func asCreated(needs []containerNeeds) []corev1.Container {
	containers := make([]corev1.Container, len(needs))
	for i, c := range needs {
		containers[i].RestartPolicy = c.RestartPolicy
		containers[i].Resources.Requests = orLimits(c.Resources.Requests, c.Resources.Limits)
	}
	return containers
}

// orLimits lets a limit stand for a missing request. The API server does that to pods, but not to their templates.
func orLimits(requests, limits corev1.ResourceList) corev1.ResourceList {
	if requests == nil {
		return limits
	}
	for name, limit := range limits {
		if _, set := requests[name]; !set {
			requests[name] = limit
		}
	}
	return requests
}
