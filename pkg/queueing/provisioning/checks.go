package provisioning

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// Check is one of a Workload's admission checks that is, or may be, a provisioning one.
type Check struct {
	// State is the one that the Workload has now.
	State kueue.AdmissionCheckState
	// Config is nil while the check is not active.
	Config *kueue.ProvisioningRequestConfigSpec
	// Unknown is set if there is no such AdmissionCheck, so that it may be another controller's.
	Unknown bool
}

// Needed reports whether some check of a reserved Workload needs a request, so that the Workload needs one member
// before it starts. When the answer changes with a config, so does the check's state in the Workload.
func Needed(w *kueue.Workload, checks []Check) bool {
	return slices.ContainsFunc(checks, func(check Check) bool {
		if check.State.State == kueue.CheckReady {
			// What has been passed does not follow later edits of the config.
			return !check.Unknown && len(check.State.PodSetUpdates) > 0
		}
		return check.Config != nil && len(managed(w, check.Config)) > 0
	})
}

// managed returns the pod sets that a request is to cover.
func managed(w *kueue.Workload, config *kueue.ProvisioningRequestConfigSpec) []kueue.PodSet {
	return slices.DeleteFunc(slices.Clone(w.Spec.PodSets), func(set kueue.PodSet) bool {
		asks := func(name corev1.ResourceName) bool { return requests(&set.Template.Spec, name) }
		return workload.CountOf(w, &set) == 0 || len(config.ManagedResources) > 0 && !slices.ContainsFunc(config.ManagedResources, asks)
	})
}

func requests(pod *corev1.PodSpec, name corev1.ResourceName) bool {
	asks := func(resources corev1.ResourceRequirements) bool {
		amount := requestsOf(resources)[name]
		return !amount.IsZero()
	}
	return pod.Resources != nil && asks(*pod.Resources) ||
		slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool { return asks(c.Resources) })
}

// requestsOf lets limits stand in for absent requests, as they will in the pod.
func requestsOf(resources corev1.ResourceRequirements) corev1.ResourceList {
	all := corev1.ResourceList{}
	maps.Copy(all, resources.Limits)
	maps.Copy(all, resources.Requests)
	return all
}
