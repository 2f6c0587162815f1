package interpreter

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var replicaSetKind = Kind{
	GroupKind:   schema.GroupKind{Group: "apps", Kind: "ReplicaSet"},
	PodSets:     replicatedPodSets,
	OwnsPods:    true,
	podCountKey: "desiredReplicas",
	replaced:    hasNoPods,
	workload:    replicatedWorkload,
	revise:      reviseReplicas,
	reflect: reflecting(func(item *replicaSetItem, observed Fields) bool {
		item.readFrom(observed)
		item.Desired = specReplicas(observed)
		return item.observed() && item.rolledOut()
	}),
	aggregate: aggregating(aggregateReplicaSet),
}

var replicationControllerKind = Kind{
	GroupKind:       schema.GroupKind{Kind: "ReplicationController"},
	unscheduledPods: replicatedWorkload,
	replaced:        hasNoPods,
}

// hasNoPods is for the kinds that never replace a pod.
func hasNoPods(_ Fields, status *runtime.RawExtension) bool {
	item, err := readItem[replicaCounts](status)
	return err == nil && item.Replicas == 0
}

type replicaSetItem struct {
	generations   `json:",inline"`
	replicaCounts `json:",inline"`

	FullyLabeled int32 `json:"fullyLabeledReplicas,omitempty"`
}

func (r replicaSetItem) rolledOut() bool { return r.Available >= r.Desired }

func aggregateReplicaSet(status *appsv1.ReplicaSetStatus, template Fields, reports []report[replicaSetItem], fleet Fleet) {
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
