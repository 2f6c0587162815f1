package binding

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// ScheduleInput is the world in which a binding is scheduled.
type ScheduleInput struct {
	Clusters []*clusterv1alpha1.Cluster
	// Progress is how far each cluster's copy has run, for kinds that come to an end.
	Progress map[string]interpreter.Progress
	// Draining are clusters that may still have, or still be reported with, a copy that is no longer wanted.
	Draining sets.Set[string]
	// The rest are those of a placement.Request.
	AvailableReplicas func(cluster string) (int64, bool)
	Peers             placement.Peers
	SingleCluster     bool
	AssignedCluster   string
	Filter            func(*clusterv1alpha1.Cluster) placement.Rejection
}

// Schedule sets the clusters of a binding that has accepted content, and returns the reasons.
func Schedule(b *Binding, content *Content, fleet ScheduleInput) (placement.Decision, error) {
	// An edit of this field alone is no reason to divide again.
	rules := *b.Spec.Placement
	rules.WhenUnschedulable = ""
	encoded, err := json.Marshal(rules)
	if err != nil {
		return placement.Decision{}, fmt.Errorf("encoding the placement: %w", err)
	}
	applied := appliedForm(encoded, b.Annotations[policyv1alpha1.AppliedPlacementAnnotation])
	request := requestOf(b, content, fleet)
	request.Term = b.Annotations[flotillav1alpha1.AffinityTermAnnotation]
	if request.Term == "" && len(b.Spec.Placement.ClusterAffinities) > 0 {
		request.Term = placement.TermOf(appliedPlacement(b), b.Spec.Clusters, fleet.Clusters)
	}
	request.Replan = b.Annotations[policyv1alpha1.AppliedPlacementAnnotation] != applied &&
		!placement.EqualForTerm(request.Term, appliedPlacement(b), &rules)
	// Status is written too late to tell whether a trigger has been acted on.
	var trigger string
	if at := b.Spec.RescheduleTriggeredAt; at != nil {
		trigger = at.UTC().Format(time.RFC3339)
		request.Reschedule = b.Annotations[flotillav1alpha1.RescheduledAnnotation] != trigger
	}

	decision := placement.Decide(request, fleet.Clusters)
	if decision.Scheduled() {
		b.Annotations = merge(b.Annotations, map[string]string{
			policyv1alpha1.AppliedPlacementAnnotation: applied,
			flotillav1alpha1.AffinityTermAnnotation:   decision.AffinityName,
			flotillav1alpha1.RescheduledAnnotation:    trigger,
		})
	}
	if !decision.Deferred {
		b.Annotations = merge(b.Annotations, map[string]string{flotillav1alpha1.UnplacedAnnotation: strings.Join(decision.HeldClusters(), ",")})
	}
	store(b, decision, content, fleet)
	return decision, nil
}

// appliedPlacement returns the placement last scheduled with success, or nil.
func appliedPlacement(b *Binding) *policyv1alpha1.Placement {
	var applied *policyv1alpha1.Placement
	if json.Unmarshal([]byte(b.Annotations[policyv1alpha1.AppliedPlacementAnnotation]), &applied) != nil {
		return nil
	}
	return applied
}

// AffinityGroups returns the workload affinity groups that a template's labels put its binding in, or nil.
func AffinityGroups(b *Binding, template metav1.Object) *workv1alpha2.WorkloadAffinityGroups {
	if b.Namespace == "" || b.Spec.Placement == nil || b.Spec.Placement.WorkloadAffinity == nil {
		return nil
	}
	labels, affinity := template.GetLabels(), b.Spec.Placement.WorkloadAffinity
	name := func(group *policyv1alpha1.WorkloadGroup) string {
		if group != nil {
			if value, set := labels[group.GroupByLabelKey]; set {
				return group.GroupByLabelKey + "=" + value
			}
		}
		return ""
	}
	groups := workv1alpha2.WorkloadAffinityGroups{AffinityGroup: name(affinity.Affinity), AntiAffinityGroup: name(affinity.AntiAffinity)}
	if groups == (workv1alpha2.WorkloadAffinityGroups{}) {
		return nil
	}
	return &groups
}

// KeepClusters only takes clusters that are leaving the fleet out of a binding that is not to be scheduled.
// Content may be nil.
func KeepClusters(b *Binding, content *Content, fleet ScheduleInput) {
	store(b, placement.Keep(requestOf(b, content, fleet), fleet.Clusters), content, fleet)
}

// RemoveCopies takes every copy out of a binding, but for the finished ones if they are to be spared. A Job's counts are
// retired, so that it goes on from there. Content may be nil.
func RemoveCopies(b *Binding, content *Content, fleet ScheduleInput, spareFinished bool) {
	b.Spec.GracefulEvictionTasks = nil
	request := requestOf(b, content, fleet)
	for _, target := range b.Spec.Clusters {
		if !spareFinished || !fleet.Progress[target.Name].Finished {
			request.Evicted = append(request.Evicted, target.Name)
		}
	}
	store(b, placement.Keep(request, fleet.Clusters), content, fleet)
}

func requestOf(b *Binding, content *Content, fleet ScheduleInput) placement.Request {
	request := placement.Request{
		UID: b.Spec.Resource.UID, APIVersion: b.Spec.Resource.APIVersion, Kind: b.Spec.Resource.Kind,
		Placement: b.Spec.Placement, Replicas: b.Spec.Replicas, Current: b.Spec.Clusters,
		Workload: content.HasReplicas(), Components: len(b.Spec.Components) > 0, AvailableReplicas: fleet.AvailableReplicas, Peers: fleet.Peers,
		Colocated: content.Colocated(), SingleCluster: fleet.SingleCluster, AssignedCluster: fleet.AssignedCluster, Filter: notAgain(b, fleet.Filter),
	}
	for _, task := range b.Spec.GracefulEvictionTasks {
		if !IsMove(task) {
			request.Evicted = append(request.Evicted, task.FromCluster)
		}
	}
	finished := content.Finished() || ended(b, content, fleet)
	if !request.Workload || content.Workload.Job == nil {
		if request.Finished = finished; request.Colocated || request.SingleCluster || content.RunsToCompletion() {
			request.Draining = fleet.Draining
		}
		return request
	}
	job := content.Workload.Job
	request.Job = &placement.Job{
		Completions: job.Completions, Indexed: job.Indexed, Finished: finished,
		Retired: ptr.Deref(b.Spec.Retired, workv1alpha2.PodCounts{}), Draining: fleet.Draining,
		Progress: make(map[string]placement.Progress, len(fleet.Progress)),
	}
	for cluster, progress := range fleet.Progress {
		request.Job.Progress[cluster] = placement.Progress{Succeeded: progress.Succeeded, Failed: progress.Failed, Finished: progress.Finished}
	}
	return request
}

func store(b *Binding, decision placement.Decision, content *Content, fleet ScheduleInput) {
	failed := shareFailed(b, content, fleet)
	if b.Spec.Clusters = decision.Clusters; failed {
		stopShares(b, fleet)
	}
	if decision.Retired != (workv1alpha2.PodCounts{}) {
		b.Spec.Retired = &decision.Retired
	}
}
