package explain

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

// WorkloadReference names a Workload.
func WorkloadReference(namespace, name string) Reference {
	return Reference{APIVersion: kueue.GroupVersion.String(), Kind: "Workload", Namespace: namespace, Name: name}
}

func (s *builder) addQueue() {
	states := map[queuegate.State]string{queuegate.NotAdmitted: "Waiting", queuegate.Stopping: "Waiting", queuegate.Admitted: "Admitted", queuegate.Finished: "Finished"}
	if s.Verdict.State == queuegate.Unqueued {
		return
	}
	standing, w := &reviewv1alpha1.QueueStanding{State: states[s.Verdict.State]}, s.Workload
	if s.Queue = standing; w != nil && !s.mayRead(WorkloadReference(w.Namespace, w.Name)) {
		s.Withheld.Workload = true
		return
	}
	if standing.Message = s.Verdict.Message; w == nil {
		return
	}
	standing.Workload, standing.LocalQueue, standing.Priority = w.Name, w.Spec.QueueName, ptr.Deref(w.Spec.Priority, 0)
	if admission := w.Status.Admission; admission != nil {
		flavors := sets.New[string]()
		for _, assignment := range admission.PodSetAssignments {
			flavors.Insert(slices.Collect(maps.Values(assignment.Flavors))...)
		}
		standing.ClusterQueue, standing.Flavors = admission.ClusterQueue, sets.List(flavors)
	}
	if workload.Finished(w) {
		return
	}
	if quota := meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved); quota != nil && !workload.Reserved(w) {
		standing.Obstacles = append(standing.Obstacles, join("no quota", quota.Message))
	}
	if workload.Evicted(w) {
		evicted := meta.FindStatusCondition(w.Status.Conditions, kueue.Evicted)
		standing.Obstacles = append(standing.Obstacles, join("evicted", evicted.Reason, evicted.Message))
	}
	for _, check := range w.Status.AdmissionChecks {
		if check.State != kueue.CheckReady {
			standing.Obstacles = append(standing.Obstacles, join("admission check "+check.Name, string(check.State), check.Message))
		}
	}
}
