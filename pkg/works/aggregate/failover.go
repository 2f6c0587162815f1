package aggregate

import (
	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
)

// FailoverCopies returns what failover needs to know of each cluster's copy.
func (r Reports) FailoverCopies() map[string]failover.Copy {
	kind, copies := binding.Key(r.Binding).GroupKind(), map[string]failover.Copy{}
	progress := r.Progress()
	for _, item := range r.Items() {
		known := failover.Copy{Status: item.Status, Finished: progress[item.ClusterName].Finished}
		if kind == memberhpa.ScaledKind {
			if replicas, generation := interpreter.ReportedScale(item.Status); generation > 0 {
				known.Replicas = &replicas
			}
		}
		if work := r.Works[item.ClusterName]; work != nil && work.DeletionTimestamp == nil && r.reachable(item.ClusterName) {
			known.Health, known.Held = healthOf(work), r.heldOn(item.ClusterName) != ""
			known.Current = item.Applied && meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied) != nil
		}
		copies[item.ClusterName] = known
	}
	return copies
}

// healthOf returns the health that a Work reports, which is empty if it reports no copy.
func healthOf(work *workv1alpha1.Work) workv1alpha1.Health {
	if len(work.Status.ManifestStatuses) == 0 {
		return ""
	}
	return work.Status.ManifestStatuses[0].Health
}
