package interpreter

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

var statefulSetKind = Kind{
	GroupKind:    schema.GroupKind{Group: "apps", Kind: "StatefulSet"},
	PodSets:      replicatedPodSets,
	OwnsPods:     true,
	podCountKey:  "desiredReplicas",
	dependencies: statefulSetDependencies,
	workload:     replicatedWorkload,
	revise:       reviseReplicas,
	reflect: reflecting(func(item *statefulSetItem, observed Fields) bool {
		item.readFrom(observed)
		item.Desired, item.Pinned = specReplicas(observed), pinnedReplicas(observed)
		return item.observed() && item.serving()
	}),
	aggregate: aggregating(aggregateStatefulSet),
	rolledOut: itemRolledOut[statefulSetItem],
	hasEarlierPods: func(status *runtime.RawExtension) bool {
		item, err := readItem[statefulSetItem](status)
		return err != nil || item.Updated < item.Replicas
	},
	replaced: func(_ Fields, status *runtime.RawExtension) bool {
		item, err := readItem[statefulSetItem](status)
		return err == nil && item.observed() && item.Updated >= item.Replicas && item.CurrentRevision == item.UpdateRevision
	},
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

func pinnedReplicas(set Fields) int32 {
	if updatesOnDelete(set) {
		return specReplicas(set)
	}
	return min(specReplicas(set), partition(set))
}

func partition(set Fields) int32 {
	return set.Count(0, "spec", "updateStrategy", "rollingUpdate", "partition")
}

func updatesOnDelete(set Fields) bool {
	return set.Text("spec", "updateStrategy", "type") == string(appsv1.OnDeleteStatefulSetStrategyType)
}

func aggregateStatefulSet(status *appsv1.StatefulSetStatus, template Fields, reports []report[statefulSetItem], fleet Fleet) {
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

// statefulSetDependencies leaves out the volumes that each member replaces with claims of its own.
func statefulSetDependencies(template Fields) ([]Dependency, error) {
	var spec appsv1.StatefulSetSpec
	if err := template.Decode(&spec, "spec"); err != nil {
		return nil, err
	}
	generated := sets.New[string]()
	for _, claim := range spec.VolumeClaimTemplates {
		generated.Insert(claim.Name)
	}
	pod := &spec.Template.Spec
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool {
		claim := volume.PersistentVolumeClaim
		return claim != nil && generated.HasAny(volume.Name, claim.ClaimName)
	})
	return PodDependencies(pod, template.Text("metadata", "namespace")), nil
}
