package interpreter

import appsv1 "k8s.io/api/apps/v1"

var replicaSetRule = rule{
	workload: replicatedWorkload,
	revise:   reviseReplicas,
	reflect: reflecting(func(item *replicaSetItem, observed fields) bool {
		item.stamp(observed)
		item.Desired = specReplicas(observed)
		return item.observed() && item.rolledOut()
	}),
	aggregate: aggregating(aggregateReplicaSet),
}

type replicaSetItem struct {
	generations   `json:",inline"`
	replicaCounts `json:",inline"`

	FullyLabeled int32 `json:"fullyLabeledReplicas,omitempty"`
}

func (r replicaSetItem) rolledOut() bool { return r.Available >= r.Desired }

func aggregateReplicaSet(status *appsv1.ReplicaSetStatus, template fields, reports []report[replicaSetItem], fleet Fleet) {
	desired := specReplicas(template)
	progress := rolloutOf(template, reports, fleet, desired == 0)
	members, total := counted(reports, fleet, progress.generation)
	status.Replicas, status.ReadyReplicas, status.AvailableReplicas = total.Replicas, total.Ready, total.Available
	status.FullyLabeledReplicas = 0
	for _, member := range members {
		status.FullyLabeledReplicas += member.item.FullyLabeled
	}
	status.ObservedGeneration = progress.observedGeneration(status.ObservedGeneration, total.Available >= desired)
}
