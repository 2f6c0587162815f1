package interpreter

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

var daemonSetKind = Kind{
	GroupKind:       DaemonSetKind,
	PodSets:         replicatedPodSets,
	podCountKey:     "desiredNumberScheduled",
	unscheduledPods: func(manifest Fields) (*Workload, error) { return newWorkload(manifest, 1, "spec", "template", "spec") },
	// Each API server counts the template's generations for itself.
	strip: func(manifest Fields) Fields {
		return manifest.Without("metadata", "annotations", appsv1.DeprecatedTemplateGeneration)
	},
	reflect: reflecting(func(item *daemonSetItem, observed Fields) bool {
		item.readFrom(observed)
		item.OnDelete = updatesOnDelete(observed)
		return item.observed() && item.rolledOut()
	}),
	aggregate: aggregating(aggregateDaemonSet),
	hasEarlierPods: func(status *runtime.RawExtension) bool {
		item, err := readItem[daemonSetItem](status)
		return err != nil || item.Updated < item.Current
	},
	replaced: func(_ Fields, status *runtime.RawExtension) bool {
		item, err := readItem[daemonSetItem](status)
		return err == nil && item.observed() && item.Updated >= item.Current
	},
}

type daemonSetItem struct {
	generations `json:",inline"`

	// OnDelete means that the member updates no pod by itself.
	OnDelete     bool  `json:"updatesOnDelete,omitempty"`
	Desired      int32 `json:"desiredNumberScheduled"`
	Current      int32 `json:"currentNumberScheduled"`
	Misscheduled int32 `json:"numberMisscheduled"`
	Ready        int32 `json:"numberReady"`
	Updated      int32 `json:"updatedNumberScheduled,omitempty"`
	Available    int32 `json:"numberAvailable,omitempty"`
	Unavailable  int32 `json:"numberUnavailable,omitempty"`
}

func (d daemonSetItem) rolledOut() bool {
	return (d.OnDelete || d.Updated >= d.Desired) && d.Available >= d.Desired
}

func aggregateDaemonSet(status *appsv1.DaemonSetStatus, template Fields, reports []report[daemonSetItem], fleet Fleet) {
	total := daemonSetItem{OnDelete: updatesOnDelete(template)}
	for _, member := range reports {
		item := member.item
		if member.Unreachable {
			item.Ready, item.Available, item.Unavailable = 0, 0, item.Desired
		}
		total.Desired += item.Desired
		total.Current += item.Current
		total.Misscheduled += item.Misscheduled
		total.Ready += item.Ready
		total.Updated += item.Updated
		total.Available += item.Available
		total.Unavailable += item.Unavailable
	}
	status.DesiredNumberScheduled, status.CurrentNumberScheduled = total.Desired, total.Current
	status.NumberMisscheduled, status.UpdatedNumberScheduled = total.Misscheduled, total.Updated
	status.NumberReady, status.NumberAvailable, status.NumberUnavailable = total.Ready, total.Available, total.Unavailable
	status.ObservedGeneration = rolloutOf(template, reports, fleet, false).observedGeneration(status.ObservedGeneration, total.rolledOut())
	status.Conditions = withDaemonSetFailure(status.Conditions, fleet.failure(template.generation()), fleet)
}
