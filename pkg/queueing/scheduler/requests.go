package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// Requests returns the total that each pod set of a Workload asks for, or nil if its namespace would refuse the pods.
func (s *State) Requests(w *kueue.Workload) []kueue.PodSetRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []kueue.PodSetRequest
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		perPod, err := podDemand(&set.Template.Spec, s.namespace(w.Namespace).ranges)
		if err != nil {
			return nil
		}
		total := corev1.ResourceList{}
		for name, each := range perPod {
			total[name] = amountOf(each).times(podsLeft(w, set)).quantity(name)
		}
		requests = append(requests, kueue.PodSetRequest{Name: set.Name, Resources: total})
	}
	return requests
}
