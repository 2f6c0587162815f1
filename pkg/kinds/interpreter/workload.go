package interpreter

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/component-helpers/resource"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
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
	// Whole is set for components that must run once, together, on a cluster with capacity for all, whatever the policy
	// says.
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

// MaxComponentName is the longest name that a binding takes for a component.
const MaxComponentName = 32

// NewComponent returns a Workload's component. A name that is too long is cut, and ends in its hash.
func NewComponent(name string, replicas int32, needs workv1alpha2.PodRequirements) workv1alpha2.Component {
	if len(name) > MaxComponentName {
		hash := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:MaxComponentName-9], ""), hash[:4])
	}
	component := workv1alpha2.Component{Name: name, Replicas: replicas}
	if asksAnything(needs) {
		component.ReplicaRequirements = &needs
	}
	return component
}

// components returns the Workload of a custom kind, with one component for each pod set.
func (k *Kind) components(template Fields) (*Workload, error) {
	workload := &Workload{Whole: k.Queue != nil, Finished: k.Queue != nil && k.State(template).Outcome != ""}
	for _, set := range k.PodSets(template) {
		needs, err := PodTemplateRequirements(template.Child(set.Template...))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", strings.Join(set.Template, "."), err)
		}
		workload.Components = append(workload.Components, NewComponent(set.Name, set.Count, needs))
	}
	return workload, nil
}

func replicatedPodSets(obj Fields) []PodSet {
	return []PodSet{{Name: kueue.DefaultPodSet, Template: []string{"spec", "template"}, Count: specReplicas(obj)}}
}

func replicatedWorkload(template Fields) (*Workload, error) {
	return newWorkload(template, specReplicas(template), "spec", "template", "spec")
}

func reviseReplicas(manifest Fields, share workv1alpha2.TargetCluster) Fields {
	return manifest.With(int64(share.Replicas), "spec", "replicas")
}

func specReplicas(obj Fields) int32 { return obj.Count(1, "spec", "replicas") }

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

func newWorkload(template Fields, replicas int32, podSpecPath ...string) (*Workload, error) {
	if err := checkPodQuantities(template.Child(podSpecPath...)); err != nil {
		return nil, fmt.Errorf("reading %s: %w", strings.Join(podSpecPath, "."), err)
	}
	var pod podNeeds
	if err := template.Decode(&pod, podSpecPath...); err != nil {
		return nil, err
	}
	return Replicated(template, replicas, pod.requirements()), nil
}

// checkPodQuantities rejects amounts that would take hours to add up. An override can write any.
func checkPodQuantities(spec Fields) error {
	amounts := []any{map[string]any{"overhead": spec["overhead"]}, spec["resources"]}
	for _, list := range []string{"containers", "initContainers"} {
		for _, container := range spec.List(list) {
			amounts = append(amounts, AsFields(container)["resources"])
		}
	}
	return checkQuantities(amounts, false)
}

// Replicated returns the workload of a template that runs so many pods, each with these needs.
func Replicated(template Fields, replicas int32, needs workv1alpha2.PodRequirements) *Workload {
	workload := &Workload{Replicas: replicas}
	if asksAnything(needs) {
		workload.Requirements = &workv1alpha2.ReplicaRequirements{PodRequirements: needs, Namespace: template.Text("metadata", "namespace")}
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

// Kinds whose pods a quota counts, although they have no replicas for the scheduler.
var (
	DaemonSetKind = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	CronJobKind   = schema.GroupKind{Group: "batch", Kind: "CronJob"}
)

// UnscheduledPods returns the pods of a ReplicationController, of one run of a CronJob, or of a DaemonSet on one node.
// It is nil for any other kind.
func UnscheduledPods(manifest *unstructured.Unstructured) (*Workload, error) {
	if pods := kindOf(manifest).unscheduledPods; pods != nil {
		return pods(manifest.Object)
	}
	return nil, nil
}

// ReportedPods returns how many pods a copy runs or is meant to, by its status item. It is 0 if that does not tell.
func ReportedPods(kind schema.GroupKind, status *runtime.RawExtension) int64 {
	item, _ := Member{Status: status}.Item()
	return int64(item.Count(0, cmp.Or(Lookup(kind).podCountKey, "replicas")))
}

// Replaced reports whether a copy that has been given a manifest runs no pod of an earlier one, and would make none.
func Replaced(manifest *unstructured.Unstructured, status *runtime.RawExtension) bool {
	replaced := kindOf(manifest).replaced
	return replaced == nil || replaced(manifest.Object, status)
}

// HasReadyPods reports whether a status item counts any ready pod, which it can also while the copy is unhealthy.
func HasReadyPods(status *runtime.RawExtension) bool {
	item, err := readItem[struct {
		Replicas int32 `json:"readyReplicas"`
		Daemons  int32 `json:"numberReady"`
	}](status)
	return err == nil && (item.Replicas > 0 || item.Daemons > 0)
}

// HasEarlierPods reports whether a copy that has RolledOut may still run pods of an earlier template, because its
// controller does not replace them.
func HasEarlierPods(kind schema.GroupKind, status *runtime.RawExtension) bool {
	earlier := Lookup(kind).hasEarlierPods
	return earlier != nil && earlier(status)
}

// RolledOut reports whether a healthy copy has also finished replacing its pods, given its status item. Until then a
// Deployment's old pods count as available, and can make it look healthy.
func RolledOut(kind schema.GroupKind, status *runtime.RawExtension) bool {
	rolledOut := Lookup(kind).rolledOut
	return rolledOut == nil || rolledOut(status)
}

func itemRolledOut[I rolling](status *runtime.RawExtension) bool {
	item, err := readItem[I](status)
	return err == nil && item.rolledOut()
}
