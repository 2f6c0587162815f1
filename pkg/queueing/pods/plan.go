package pods

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// State is all that a decision depends on.
type State struct {
	Key  Key
	Pods []Pod
	// Workload is the one with the key's name, whoever made it, or nil.
	Workload *kueue.Workload
	// Vanished names, in order, pods that no longer exist on the hub and that a member may still run.
	Vanished []string
	// Closing is set if the namespace is being deleted.
	Closing bool
}

// Idle reports whether the quota is unused, and will stay so unless a pod is started.
func (s State) Idle() bool {
	return len(s.Vanished) == 0 && !slices.ContainsFunc(s.Pods, Pod.usesQuota)
}

// Plan is the next steps. They are taken in the order of the fields, and none after a write to the Workload fails.
type Plan struct {
	// Create is the Workload to make.
	Create *Composition
	// Workload is what the existing one should be, or nil if it is not this key's.
	Workload *kueue.Workload
	// Discard is set if the Workload is to be deleted after that.
	Discard bool

	// Stop are pods to mark as stopped, for the reason StopMessage, and to delete.
	Stop        []Pod
	StopMessage string
	// Excess are pods to delete because their role is full.
	Excess []Pod
	// Fail are pods whose phase is to say that they no longer run.
	Fail []Pod
	// Finalize are pods to take the finalizer off.
	Finalize []Pod
	// Start are pods to ungate.
	Start []Pod

	// Warnings say why pods are kept waiting.
	Warnings []Warning
	// Recheck, unless zero, is when to decide again though nothing has changed.
	Recheck time.Duration
}

// Composition describes a Workload that is to be created.
type Composition struct {
	Members []Pod
	PodSets []kueue.PodSet
}

// Warning is an Event on some pods.
type Warning struct {
	Pods            []Pod
	Reason, Message string
}

// The reasons of warnings.
const (
	ReasonCompose     = "ErrWorkloadCompose"
	ReasonReplacement = "WaitingForReplacement"
)

// compose returns the Workload of pods that are live or have succeeded. Any past the total are left out.
func compose(pods []Pod) (*Composition, error) {
	if err := checkGroupAgrees(pods); err != nil {
		return nil, err
	}
	size := GroupSize(pods[0].Pod)
	if len(pods) < size {
		return nil, fmt.Errorf("it has %d of its %d pods", len(pods), size)
	}
	composition := &Composition{Members: pods[:size]}
	roles := byRole(composition.Members)
	if len(roles) > MaxRoles {
		return nil, fmt.Errorf("its pods have %d roles, and the limit is %d", len(roles), MaxRoles)
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		model, err := largest(roles[role])
		if err != nil {
			return nil, err
		}
		composition.PodSets = append(composition.PodSets, kueue.PodSet{Name: role, Count: int32(len(roles[role])), Template: templateOf(model)})
	}
	return composition, nil
}

// largest returns the pod whose quota would cover each pod of a role. Pods of one role need not be alike: their author
// may have chosen its name, and the hash leaves out sidecars and pod-level requests.
func largest(role []Pod) (Pod, error) {
	model := role[0]
	for _, pod := range role[1:] {
		if pod.exceeds(&model.Spec) {
			model = pod
		}
	}
	if i := slices.IndexFunc(role, func(p Pod) bool { return p.exceeds(&model.Spec) }); i >= 0 {
		return Pod{}, fmt.Errorf("none of the pods of the role %s requests as much as all others: compare %s and %s", RoleOf(model.Pod), role[i].Name, model.Name)
	}
	return model, nil
}

func checkGroupAgrees(pods []Pod) error {
	first := pods[0]
	for _, pod := range pods[1:] {
		if pod.queue() != first.queue() {
			return fmt.Errorf("the pod %s names the queue %s, and %s names %s", first.Name, first.queue(), pod.Name, pod.queue())
		}
		if a, b := GroupSize(first.Pod), GroupSize(pod.Pod); a != b {
			return fmt.Errorf("the pod %s has the total count %d, and %s has %d", first.Name, a, pod.Name, b)
		}
	}
	return nil
}

func templateOf(pod Pod) corev1.PodTemplateSpec {
	spec := pod.Spec.DeepCopy()
	SetGated(spec, false)
	return corev1.PodTemplateSpec{Spec: *spec}
}

func byRole(pods []Pod) map[string][]Pod {
	roles := map[string][]Pod{}
	for _, pod := range pods {
		role := RoleOf(pod.Pod)
		roles[role] = append(roles[role], pod)
	}
	return roles
}

func sizeOf(w *kueue.Workload) int {
	size := 0
	for _, set := range w.Spec.PodSets {
		size += int(set.Count)
	}
	return size
}
