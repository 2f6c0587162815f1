package pods

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const (
	// MaxGroupSize keeps a Workload, which names each of its pods, well within the size of an object.
	MaxGroupSize = 1000
	// MaxRoles is the number of pod sets that a Workload can have.
	MaxRoles = 18
)

// Kind is that of a Pod.
var Kind = schema.GroupKind{Kind: "Pod"}

// Key names what has one Workload: a group, or else a lone pod.
type Key struct {
	Namespace, Name string
	Group           bool
}

// KeyOf returns the key of a pod's group, or its own.
func KeyOf(pod *corev1.Pod) Key {
	if group := pod.Labels[kueue.PodGroupLabel]; group != "" {
		return Key{Namespace: pod.Namespace, Name: group, Group: true}
	}
	return Key{Namespace: pod.Namespace, Name: pod.Name}
}

// WorkloadName returns the name of the Workload.
func (k Key) WorkloadName() string {
	if k.Group {
		return k.Name
	}
	return workload.Name(Kind, k.Name)
}

// Gated reports whether the queue has yet to start a pod.
func Gated(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.Spec.SchedulingGates, isGate) }

// SetGated adds the queue's gate or removes it.
func SetGated(spec *corev1.PodSpec, gated bool) {
	switch has := slices.ContainsFunc(spec.SchedulingGates, isGate); {
	case gated && !has:
		spec.SchedulingGates = append(spec.SchedulingGates, corev1.PodSchedulingGate{Name: kueue.SchedulingGate})
	case has && !gated:
		spec.SchedulingGates = slices.DeleteFunc(spec.SchedulingGates, isGate)
	}
}

func isGate(gate corev1.PodSchedulingGate) bool { return gate.Name == kueue.SchedulingGate }

// RoleOf returns the name of a pod's pod set.
func RoleOf(pod *corev1.Pod) string {
	if KeyOf(pod).Group {
		return pod.Annotations[kueue.RoleHashAnnotation]
	}
	return kueue.DefaultPodSet
}

// GroupSize returns the number of pods that a pod says it runs with, itself included, or 0 if that is no number.
func GroupSize(pod *corev1.Pod) int {
	if !KeyOf(pod).Group {
		return 1
	}
	size, _ := strconv.Atoi(pod.Annotations[kueue.PodGroupCountAnnotation])
	return size
}

// Unretriable reports whether a pod's group ends, rather than wait for replacements, once none of its pods is live.
func Unretriable(pod *corev1.Pod) bool {
	return pod.Annotations[kueue.RetriableInGroupAnnotation] == "false"
}

// Pod is a queued pod, and what the fleet knows of this version of it.
type Pod struct {
	*corev1.Pod
	Presence queueing.Presence
}

func (p Pod) queue() string      { return p.Labels[kueue.QueueLabel] }
func (p Pod) gated() bool        { return Gated(p.Pod) }
func (p Pod) hasFinalizer() bool { return slices.Contains(p.Finalizers, kueue.ManagedFinalizer) }
func (p Pod) terminating() bool  { return p.DeletionTimestamp != nil }
func (p Pod) succeeded() bool    { return p.Status.Phase == corev1.PodSucceeded }
func (p Pod) terminal() bool     { return p.succeeded() || p.Status.Phase == corev1.PodFailed }

// live pods are running or have yet to start.
func (p Pod) live() bool    { return !p.terminal() && !p.terminating() }
func (p Pod) waiting() bool { return p.live() && p.gated() }
func (p Pod) started() bool { return p.live() && !p.gated() }

// running trusts the phase only if nothing else is known: on the hub it lags, and stops changing after a deletion.
func (p Pod) running() bool {
	return p.Presence == queueing.Running || p.Presence == queueing.Unbound && p.Status.Phase == corev1.PodRunning
}

// usesQuota also covers a pod that may be placed at any moment.
func (p Pod) usesQuota() bool { return p.started() || p.running() }

// exceeds reports whether the pod requests more of some resource than one with this spec.
func (p Pod) exceeds(spec *corev1.PodSpec) bool {
	covered := resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for name, amount := range resourcehelper.PodRequests(p.Pod, resourcehelper.PodResourcesOptions{}) {
		if amount.Cmp(covered[name]) > 0 {
			return true
		}
	}
	return false
}

func filter(pods []Pod, keep func(Pod) bool) []Pod {
	var kept []Pod
	for _, pod := range pods {
		if keep(pod) {
			kept = append(kept, pod)
		}
	}
	return kept
}

// shape is what pods of one role have in common. Its JSON, with the order of its fields, is fixed by Kueue's API.
type shape struct {
	Affinity                  *corev1.Affinity                  `json:"affinity"`
	Containers                []containerShape                  `json:"containers"`
	InitContainers            []containerShape                  `json:"initContainers"`
	NodeSelector              map[string]string                 `json:"nodeSelector"`
	Overhead                  corev1.ResourceList               `json:"overhead"`
	Priority                  *int32                            `json:"priority"`
	ResourceClaims            []corev1.PodResourceClaim         `json:"resourceClaims"`
	RuntimeClassName          *string                           `json:"runtimeClassName"`
	Tolerations               []corev1.Toleration               `json:"tolerations"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints"`
}

type containerShape struct {
	Ports     []corev1.ContainerPort `json:"ports"`
	Resources struct {
		Requests corev1.ResourceList `json:"requests"`
	} `json:"resources"`
}

// RoleHash returns the same name for pods that are alike to a scheduler.
func RoleHash(spec *corev1.PodSpec) (string, error) {
	text, err := json.Marshal(map[string]shape{"spec": {
		Affinity: spec.Affinity, Containers: shapesOf(spec.Containers), InitContainers: shapesOf(spec.InitContainers),
		NodeSelector: spec.NodeSelector, Overhead: spec.Overhead, Priority: spec.Priority,
		ResourceClaims: spec.ResourceClaims, RuntimeClassName: spec.RuntimeClassName,
		Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}})
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:4]), err
}

func shapesOf(containers []corev1.Container) []containerShape {
	var shapes []containerShape
	for _, container := range containers {
		shape := containerShape{Ports: container.Ports}
		shape.Resources.Requests = container.Resources.Requests
		shapes = append(shapes, shape)
	}
	return shapes
}
