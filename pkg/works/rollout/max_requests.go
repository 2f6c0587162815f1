package rollout

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	resources "k8s.io/apiserver/pkg/quota/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// SetMaxRequests sets a binding's replicas and requests to the maximum over some revisions, since any of them may run at the
// current scale. Quotas and capacity count by that. The first gives the node constraints. Any workload may be nil.
func SetMaxRequests(spec *workv1alpha2.BindingSpec, workloads []*interpreter.Workload) {
	spec.Replicas, spec.ReplicaRequirements, spec.Components = 0, nil, nil
	for _, workload := range workloads {
		if workload == nil {
			continue
		}
		spec.Replicas = max(spec.Replicas, workload.Replicas)
		switch {
		case workload.Requirements == nil:
		case spec.ReplicaRequirements == nil:
			spec.ReplicaRequirements = &workv1alpha2.ReplicaRequirements{Namespace: spec.Resource.Namespace}
			if workload == workloads[0] {
				spec.ReplicaRequirements.PodRequirements = *workload.Requirements.PodRequirements.DeepCopy()
			}
			fallthrough
		default:
			raiseRequests(&spec.ReplicaRequirements.PodRequirements, &workload.Requirements.PodRequirements)
		}
		for _, component := range workload.Components {
			spec.Components = withComponent(spec.Components, component)
		}
	}
}

// CoversRequests reports whether a binding requests at least what a revision's pods do. It ignores the replica count,
// which an autoscaler may have set.
func CoversRequests(spec *workv1alpha2.BindingSpec, workload *interpreter.Workload) bool {
	own := &interpreter.Workload{Requirements: spec.ReplicaRequirements, Components: spec.Components}
	var alone, both workv1alpha2.BindingSpec
	SetMaxRequests(&alone, []*interpreter.Workload{own})
	SetMaxRequests(&both, []*interpreter.Workload{own, workload})
	both.Replicas = 0
	return equality.Semantic.DeepEqual(alone, both)
}

func withComponent(all []workv1alpha2.Component, other workv1alpha2.Component) []workv1alpha2.Component {
	i := slices.IndexFunc(all, func(component workv1alpha2.Component) bool { return component.Name == other.Name })
	if i < 0 {
		return append(all, *other.DeepCopy())
	}
	if all[i].Replicas = max(all[i].Replicas, other.Replicas); other.ReplicaRequirements != nil {
		if all[i].ReplicaRequirements == nil {
			all[i].ReplicaRequirements = &workv1alpha2.PodRequirements{}
		}
		raiseRequests(all[i].ReplicaRequirements, other.ReplicaRequirements)
	}
	return all
}

func raiseRequests(needs, other *workv1alpha2.PodRequirements) {
	if len(other.ResourceRequest) > 0 {
		needs.ResourceRequest = resources.Max(needs.ResourceRequest, other.ResourceRequest)
	}
}
