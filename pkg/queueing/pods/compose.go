package pods

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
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
