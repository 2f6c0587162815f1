package aggregate

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// RolloutCopy returns a rollout's view of one cluster. It uses only a report on the current Work, never the stored status.
func (r Reports) RolloutCopy(cluster string) rollout.Copy {
	known, work := rollout.Copy{Cluster: r.Clusters[cluster]}, r.Works[cluster]
	if work == nil {
		return known
	}
	known.Revision, _ = strconv.ParseInt(work.Annotations[flotillav1alpha1.RevisionAnnotation], 10, 64)
	report, copies := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied), work.Status.ManifestStatuses
	switch known.Health = rollout.Unhealthy; {
	case !r.reachable(cluster):
		known.Problem = "the cluster is not ready"
	case r.heldOn(cluster) != "":
		known.Problem = r.heldOn(cluster)
	case report == nil || report.ObservedGeneration != work.Generation:
		known.Health = rollout.Unreported
	case report.Status != metav1.ConditionTrue || report.Message != workv1alpha1.AppliedMessage:
		known.Problem = report.Message
	case len(copies) == 0 || copies[0].Health != workv1alpha1.Healthy || !interpreter.RolledOut(binding.Key(r.Binding).GroupKind(), copies[0].Status):
		known.Problem = "its copy is not ready"
	default:
		known.Health = rollout.Healthy
	}
	return known
}

// addRollout adds the state of a rollout that is in progress or has stopped, if there is one.
func addRollout(fleet *interpreter.Fleet, state *rollout.State) {
	if state == nil || state.Phase == workv1alpha2.RolloutComplete {
		return
	}
	latest, assigned := rollout.Latest(state), rollout.AssignedRevisions(state)
	fleet.Staged = &interpreter.Staged{Generation: latest.TemplateGeneration, Failed: rollout.Stopped(state), Message: rollout.Describe(state)}
	for i := range fleet.Members {
		if member := &fleet.Members[i]; assigned(member.Cluster) != latest.Number {
			member.Waiting, member.Applied = true, false
		}
	}
}
