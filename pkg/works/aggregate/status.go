package aggregate

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// namedInMessage bounds a condition's message; aggregatedStatus has every cluster.
const namedInMessage = 3

// BindingStatus returns the binding's status. With no decision, the stored scheduling result stays.
func (r Reports) BindingStatus(decision *placement.Decision, now time.Time) workv1alpha2.BindingStatus {
	status, generation := r.Binding.Status, r.Binding.Generation
	status.Conditions = slices.Clone(status.Conditions)
	status.AggregatedStatus = r.Items()
	set := func(kind string, holds bool, reason, message string) {
		condition := metav1.Condition{
			Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: message,
			ObservedGeneration: generation, LastTransitionTime: metav1.NewTime(now),
		}
		if holds {
			condition.Status = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}

	if decision != nil {
		set(workv1alpha2.ConditionScheduled, decision.Scheduled(), decision.Reason, decision.Message)
		status.Verdicts, status.SchedulerObservingAffinityName = decision.Grouped(), decision.AffinityName
		if decision.Scheduled() && status.SchedulerObservedGeneration != generation {
			status.SchedulerObservedGeneration, status.LastScheduledTime = generation, new(metav1.NewTime(now))
			// Times are stored in whole seconds, and clients wait for this one to pass the trigger.
			if trigger := r.Binding.Spec.RescheduleTriggeredAt; trigger != nil && now.Unix() <= trigger.Unix() {
				status.LastScheduledTime.Time = trigger.Add(time.Second)
			}
		}
	}
	if spec := &r.Binding.Spec; spec.Placement == nil && len(spec.RequiredBy) > 0 {
		set(workv1alpha2.ConditionScheduled, true, workv1alpha2.ReasonSuccess, "goes where the objects that need it go")
	} else if spec.Placement == nil && decision == nil {
		meta.RemoveStatusCondition(&status.Conditions, workv1alpha2.ConditionScheduled)
	}
	if problem := unapplied(status.AggregatedStatus); problem != "" {
		set(workv1alpha2.ConditionFullyApplied, false, workv1alpha2.ReasonFullyAppliedFailed, problem)
	} else {
		set(workv1alpha2.ConditionFullyApplied, true, workv1alpha2.ReasonFullyAppliedSuccess, "Every cluster has its copy.")
	}
	if reason := r.held(status.AggregatedStatus); reason != "" {
		set(workv1alpha2.ConditionHeld, true, workv1alpha2.ConditionHeld, "Copies stay as they are: "+reason)
	} else {
		meta.RemoveStatusCondition(&status.Conditions, workv1alpha2.ConditionHeld)
	}
	if state := r.Binding.Spec.Rollout; state != nil {
		set(workv1alpha2.ConditionRolledOut, state.Phase == workv1alpha2.RolloutComplete, string(state.Phase), rollout.Describe(state))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, workv1alpha2.ConditionRolledOut)
	}
	return status
}

// StatusInput returns the input from which the template's status is computed, given the binding's status.
func (r Reports) StatusInput(status workv1alpha2.BindingStatus, now time.Time) interpreter.Fleet {
	fleet := interpreter.Fleet{
		Incomplete: binding.ScheduledByHub(r.Binding) && meta.IsStatusConditionFalse(status.Conditions, workv1alpha2.ConditionScheduled),
		Retired:    ptr.Deref(r.Binding.Spec.Retired, workv1alpha2.PodCounts{}),
		LeastAdvanced: !binding.Divided(r.Binding) &&
			r.Binding.Annotations[flotillav1alpha1.StatusCountsAnnotation] == flotillav1alpha1.LeastAdvanced,
		Duplicated: !binding.Divided(r.Binding),
		Now:        now,
	}
	active := binding.ActiveClusters(r.Binding)
	for _, item := range status.AggregatedStatus {
		if !active.Has(item.ClusterName) {
			// Its replicas have been placed again elsewhere, and a Job's counts retired.
			continue
		}
		fleet.Members = append(fleet.Members, interpreter.Member{
			Cluster: item.ClusterName, Status: item.Status, Applied: item.Applied, Unreachable: !r.reachable(item.ClusterName),
			AppliedMessage: item.AppliedMessage, Health: item.Health, Held: r.heldOn(item.ClusterName) != "",
		})
	}
	addRollout(&fleet, r.Binding.Spec.Rollout)
	addResults(&fleet, r.Binding)
	return fleet
}

// addResults adds, as members, the copies that finished on clusters which the object has left.
func addResults(fleet *interpreter.Fleet, b *binding.Binding) {
	results := binding.FinishedRuns(b)
	if len(results) == 0 || len(fleet.Members) > 0 && !interpreter.IsJob(binding.Key(b).GroupKind()) {
		return
	}
	// Nothing is left to place.
	fleet.Incomplete = fleet.Incomplete && len(fleet.Members) > 0
	for _, run := range results {
		retired := binding.RetiredCounts(run)
		fleet.Retired.Succeeded, fleet.Retired.Failed = fleet.Retired.Succeeded-retired.Succeeded, fleet.Retired.Failed-retired.Failed
		fleet.Members = append(fleet.Members, interpreter.Member{Cluster: run.Cluster, Status: run.Status, Health: run.Health, Applied: true})
	}
	slices.SortFunc(fleet.Members, func(a, b interpreter.Member) int { return strings.Compare(a.Cluster, b.Cluster) })
}

// unapplied says why the binding is not fully applied, or nothing.
func unapplied(items []workv1alpha2.AggregatedStatusItem) string {
	if len(items) == 0 {
		return "No cluster has been chosen."
	}
	var failed, waiting []string
	for _, item := range items {
		switch {
		case item.Applied:
		case item.AppliedMessage != "":
			failed = append(failed, item.ClusterName+": "+item.AppliedMessage)
		default:
			waiting = append(waiting, item.ClusterName+": waiting for its report")
		}
	}
	problems := append(failed, waiting...)
	if len(problems) == 0 {
		return ""
	}
	return fmt.Sprintf("Not applied on %d of %d clusters. %s", len(problems), len(items),
		strings.Join(problems[:min(len(problems), namedInMessage)], "; "))
}

// held returns the reason of the first held Work, or nothing.
func (r Reports) held(items []workv1alpha2.AggregatedStatusItem) string {
	for _, item := range items {
		if reason := r.heldOn(item.ClusterName); reason != "" {
			return reason
		}
	}
	return ""
}

func (r Reports) heldOn(cluster string) string {
	if work := r.Works[cluster]; work != nil {
		return work.Annotations[flotillav1alpha1.HeldAnnotation]
	}
	return ""
}

// How long a status change waits for further changes before it is written. Writes limit the hub's throughput, and most
// states on the way to "all healthy" are out of date before anyone could read them.
const (
	healthyDelay    = 20 * time.Millisecond
	unhealthyDelay  = time.Second
	unreportedDelay = 3 * time.Second
	// With more clusters, the last report arrives later and each write costs more.
	delayPerCluster = 100 * time.Millisecond
	longestDelay    = 10 * time.Second
)

// StatusDelay returns how long a status write may wait for further reports on an object's Works. It stops at the first
// Work with no current report, since it is called again for each report.
func StatusDelay(b *binding.Binding, works iter.Seq2[string, *workv1alpha1.Work], clusters withdrawal.Clusters) time.Duration {
	delay := healthyDelay
	for cluster, work := range works {
		if work.DeletionTimestamp != nil || !(Reports{Clusters: clusters}).reachable(cluster) {
			continue
		}
		report := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
		if report == nil || report.ObservedGeneration != work.Generation {
			return min(max(unreportedDelay, time.Duration(len(b.Spec.Clusters))*delayPerCluster), longestDelay)
		}
		if healthOf(work) != workv1alpha1.Healthy {
			delay = unhealthyDelay
		}
	}
	return delay
}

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
