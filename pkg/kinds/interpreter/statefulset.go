package interpreter

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

var statefulSetRule = rule{
	workload: replicatedWorkload,
	revise:   reviseReplicas,
	reflect: reflecting(func(item *statefulSetItem, observed fields) bool {
		item.stamp(observed)
		item.Desired, item.Pinned = specReplicas(observed), pinnedReplicas(observed)
		return item.observed() && item.serving()
	}),
	aggregate: aggregating(aggregateStatefulSet),
}

type statefulSetItem struct {
	generations   `json:",inline"`
	replicaCounts `json:",inline"`

	// Pinned is the number of replicas that the update strategy leaves at their revision.
	Pinned          int32  `json:"pinnedReplicas,omitempty"`
	Current         int32  `json:"currentReplicas,omitempty"`
	CurrentRevision string `json:"currentRevision,omitempty"`
	UpdateRevision  string `json:"updateRevision,omitempty"`
}

func (s statefulSetItem) serving() bool {
	return s.Updated >= s.Desired-s.Pinned && s.Available >= max(s.Desired, s.Updated)
}

func (s statefulSetItem) rolledOut() bool {
	return s.serving() && s.Replicas <= s.Desired && (s.Desired == 0 || s.Pinned > 0 || s.CurrentRevision == s.UpdateRevision)
}

func pinnedReplicas(set fields) int32 {
	if updatesOnDelete(set) {
		return specReplicas(set)
	}
	return min(specReplicas(set), partition(set))
}

func partition(set fields) int32 {
	return set.count(0, "spec", "updateStrategy", "rollingUpdate", "partition")
}

func updatesOnDelete(set fields) bool {
	return set.text("spec", "updateStrategy", "type") == string(appsv1.OnDeleteStatefulSetStrategyType)
}

func aggregateStatefulSet(status *appsv1.StatefulSetStatus, template fields, reports []report[statefulSetItem], fleet Fleet) {
	desired := specReplicas(template)
	progress := rolloutOf(template, reports, fleet, desired == 0)
	members, total := counted(reports, fleet, progress.generation)
	status.Replicas, status.UpdatedReplicas = total.Replicas, total.Updated
	status.ReadyReplicas, status.AvailableReplicas = total.Ready, total.Available
	status.CurrentReplicas = 0
	for _, member := range members {
		status.CurrentReplicas += member.item.Current
	}
	status.CurrentRevision, status.UpdateRevision = revisions(reports, progress.generation)

	// Each member applies the partition to its own share, so together they pin more pods than clients allow for.
	toUpdate := desired - pinnedReplicas(template)
	if progress.done && partition(template) > 0 {
		status.UpdatedReplicas = max(total.Updated, min(toUpdate, total.Replicas))
	}
	looksDone := total.Ready >= desired && (total.Updated >= toUpdate || status.CurrentRevision == status.UpdateRevision)
	status.ObservedGeneration = progress.observedGeneration(status.ObservedGeneration, looksDone)
	status.Conditions = withFailure(status.Conditions, fleet.failure(progress.generation), fleet)
}

// revisions picks one pair for the fleet. Members may name the same template differently, so the two are made equal
// when every member has arrived at its own update revision.
func revisions(reports []report[statefulSetItem], generation int64) (current, update string) {
	running := slices.DeleteFunc(slices.Clone(reports), func(member report[statefulSetItem]) bool {
		return member.item.UpdateRevision == ""
	})
	if len(running) == 0 {
		return "", ""
	}
	upToDate := func(member report[statefulSetItem]) bool { return member.item.about(generation) }
	update = running[max(0, slices.IndexFunc(running, upToDate))].item.UpdateRevision
	for _, member := range running {
		if !upToDate(member) || member.item.Desired > 0 && member.item.CurrentRevision != member.item.UpdateRevision {
			return member.item.CurrentRevision, update
		}
	}
	return update, update
}
