package binding

import (
	"crypto/sha256"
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

// ScheduleInput is the state of the clusters against which a binding is scheduled.
type ScheduleInput struct {
	Clusters []*clusterv1alpha1.Cluster
	// Progress is the progress of each cluster's copy, for kinds that finish.
	Progress map[string]interpreter.Progress
	// Draining are clusters that may still have, or still be reported with, a copy that is no longer wanted.
	Draining sets.Set[string]
	// The remaining fields are those of a placement.Request.
	AvailableReplicas func(cluster string) (int64, bool)
	Peers             placement.Peers
	SingleCluster     bool
	AssignedCluster   string
	Filter            func(*clusterv1alpha1.Cluster) placement.Rejection
}

// Schedule sets the clusters of a binding that has accepted content, and returns the reasons.
func Schedule(b *Binding, content *Content, in ScheduleInput) (placement.Decision, error) {
	// An edit of this field alone is no reason to divide again.
	rules := *b.Spec.Placement
	rules.WhenUnschedulable = ""
	encoded, err := json.Marshal(rules)
	if err != nil {
		return placement.Decision{}, fmt.Errorf("encoding the placement: %w", err)
	}
	applied := appliedForm(encoded, b.Annotations[policyv1alpha1.AppliedPlacementAnnotation])
	request := requestOf(b, content, in)
	request.Term = b.Annotations[flotillav1alpha1.AffinityTermAnnotation]
	if request.Term == "" && len(b.Spec.Placement.ClusterAffinities) > 0 {
		request.Term = placement.TermOf(appliedPlacement(b), b.Spec.Clusters, in.Clusters)
	}
	request.Replan = b.Annotations[policyv1alpha1.AppliedPlacementAnnotation] != applied &&
		!placement.EqualForTerm(request.Term, appliedPlacement(b), &rules)
	// An annotation records the trigger, because the status is written too late to tell whether it was acted on.
	var trigger string
	if at := b.Spec.RescheduleTriggeredAt; at != nil {
		trigger = at.UTC().Format(time.RFC3339)
		request.Reschedule = b.Annotations[flotillav1alpha1.RescheduledAnnotation] != trigger
	}

	decision := placement.Decide(request, in.Clusters)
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
	store(b, decision, content, in)
	return decision, nil
}

// appliedPlacement returns the last placement that was scheduled successfully, or nil.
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

// KeepClusters is for a binding that must not be scheduled. It only removes clusters that are gone, being deleted or
// evicted. content may be nil.
func KeepClusters(b *Binding, content *Content, in ScheduleInput) {
	store(b, placement.Keep(requestOf(b, content, in), in.Clusters), content, in)
}

// RemoveCopies removes every cluster from a binding, except those with a finished copy if spareFinished is set. A Job's
// counts are retired, so that it resumes from them. content may be nil.
func RemoveCopies(b *Binding, content *Content, in ScheduleInput, spareFinished bool) {
	b.Spec.GracefulEvictionTasks = nil
	request := requestOf(b, content, in)
	for _, target := range b.Spec.Clusters {
		if !spareFinished || !in.Progress[target.Name].Finished {
			request.Evicted = append(request.Evicted, target.Name)
		}
	}
	store(b, placement.Keep(request, in.Clusters), content, in)
}

func requestOf(b *Binding, content *Content, in ScheduleInput) placement.Request {
	request := placement.Request{
		UID: b.Spec.Resource.UID, APIVersion: b.Spec.Resource.APIVersion, Kind: b.Spec.Resource.Kind,
		Placement: b.Spec.Placement, Replicas: b.Spec.Replicas, Current: b.Spec.Clusters,
		Workload: content.HasReplicas(), Components: len(b.Spec.Components) > 0, AvailableReplicas: in.AvailableReplicas, Peers: in.Peers,
		Colocated: content.Colocated(), SingleCluster: in.SingleCluster, AssignedCluster: in.AssignedCluster, Filter: excludeFinished(b, in.Filter),
	}
	for _, task := range b.Spec.GracefulEvictionTasks {
		if !IsMove(task) {
			request.Evicted = append(request.Evicted, task.FromCluster)
		}
	}
	finished := content.Finished() || allFinished(b, content, in)
	if !request.Workload || content.Workload.Job == nil {
		if request.Finished = finished; request.Colocated || request.SingleCluster || content.RunsToCompletion() {
			request.Draining = in.Draining
		}
		return request
	}
	job := content.Workload.Job
	request.Job = &placement.Job{
		Completions: job.Completions, Indexed: job.Indexed, Finished: finished, Progress: in.Progress,
		Retired: ptr.Deref(b.Spec.Retired, workv1alpha2.PodCounts{}), Draining: in.Draining,
	}
	return request
}

func store(b *Binding, decision placement.Decision, content *Content, in ScheduleInput) {
	failed := shareFailed(b, content, in)
	if b.Spec.Clusters = decision.Clusters; failed {
		stopShares(b, in)
	}
	if decision.Retired != (workv1alpha2.PodCounts{}) {
		b.Spec.Retired = &decision.Retired
	}
}

// Explain is Schedule with the details behind its verdicts. It too sets the clusters, so b should be a copy.
func Explain(b *Binding, content *Content, in ScheduleInput) (placement.Explanation, error) {
	decision, err := Schedule(b, content, in)
	if err != nil {
		return placement.Explanation{}, err
	}
	return placement.Explain(decision, requestOf(b, content, in), in.Clusters), nil
}

// maxAppliedBytes allows for the binding's other annotations. Together they may take 256 KiB.
const maxAppliedBytes = 96 << 10

// appliedForm returns the annotation value for an encoded placement: the text itself or, if that is long, a digest. Any
// edit of a long placement then counts as a change. A text that is already stored is kept.
func appliedForm(encoded []byte, stored string) string {
	if len(encoded) <= maxAppliedBytes || string(encoded) == stored {
		return string(encoded)
	}
	return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256(encoded))
}
