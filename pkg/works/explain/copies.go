package explain

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
)

// copies returns a report for each cluster that has a Work or should have a copy.
func (s *builder) copies() map[string]*reviewv1alpha1.CopyReport {
	// A Namespace's copies have no binding, and are read as if they had.
	all := ptr.Deref(s.Binding, binding.Binding{})
	all.Spec.Clusters = slices.Clone(all.Spec.Clusters)
	for name, work := range s.Works {
		if !deletion.Confirmed(work) {
			all.Spec.Clusters = append(all.Spec.Clusters, workv1alpha2.TargetCluster{Name: name})
		}
	}
	copies := map[string]*reviewv1alpha1.CopyReport{}
	for _, item := range (aggregate.Reports{Binding: &all, Works: s.Works, Clusters: s.Fleet}).Items() {
		cluster := s.Fleet[item.ClusterName]
		copies[item.ClusterName] = reportOf(item, s.Works[item.ClusterName], cluster != nil && cluster.IsReady())
	}
	s.addRetained(copies)
	return copies
}

// reportOf puts a cluster's item in one word. work may be nil.
func reportOf(item workv1alpha2.AggregatedStatusItem, work *workv1alpha1.Work, reachable bool) *reviewv1alpha1.CopyReport {
	work = cmp.Or(work, &workv1alpha1.Work{})
	held := work.Annotations[flotillav1alpha1.HeldAnnotation]
	switch {
	case work.DeletionTimestamp != nil && held == "":
		return &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyRemoving, Message: removal(work, reachable)}
	case !reachable:
		return &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyUnreachable, Message: "the cluster is not ready"}
	}
	status := statusOf(item.Status)
	report := &reviewv1alpha1.CopyReport{Health: item.Health, Message: item.AppliedMessage}
	report.Ready, report.Desired = status.counts()
	switch {
	case held != "":
		report.State, report.Message = reviewv1alpha1.CopyHeld, held
	case !item.Applied && item.AppliedMessage != "":
		report.State = reviewv1alpha1.CopyFailed
	case !item.Applied:
		report.State = reviewv1alpha1.CopyPending
	case item.Health == workv1alpha1.Unhealthy:
		report.State, report.Message = reviewv1alpha1.CopyUnhealthy, cmp.Or(item.AppliedMessage, status.problem())
	case item.Health == workv1alpha1.Healthy:
		report.State = reviewv1alpha1.CopyHealthy
	default:
		report.State = reviewv1alpha1.CopyApplied
	}
	return report
}

// removal says what keeps a member from confirming that its copy has gone, if anything is known to.
func removal(work *workv1alpha1.Work, reachable bool) string {
	if !reachable {
		return "the cluster is not ready, and removes the copy when it is back"
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	if applied != nil && applied.Status == metav1.ConditionFalse && applied.ObservedGeneration == work.Generation {
		return applied.Message
	}
	return ""
}

// status holds the fields by which Kubernetes' kinds, and custom ones that keep to its conventions, tell of trouble.
type status struct {
	DesiredReplicas *int32 `json:"desiredReplicas"`
	ReadyReplicas   int32  `json:"readyReplicas"`
	UpdatedReplicas int32  `json:"updatedReplicas"`
	DesiredNodes    *int32 `json:"desiredNumberScheduled"`
	ReadyNodes      int32  `json:"numberReady"`
	Conditions      []struct{ Type, Status, Reason, Message string }
	Containers      []corev1.ContainerStatus `json:"containerStatuses"`
}

func statusOf(raw *runtime.RawExtension) status {
	var read status
	if raw != nil {
		// A field of another shape is left out, and the others are still read.
		_ = json.Unmarshal(raw.Raw, &read)
	}
	return read
}

func (s status) counts() (ready, desired *int32) {
	switch {
	case s.DesiredReplicas != nil:
		return &s.ReadyReplicas, s.DesiredReplicas
	case s.DesiredNodes != nil:
		return &s.ReadyNodes, s.DesiredNodes
	}
	return nil, nil
}

// problem returns what an unhealthy copy says is wrong, or nothing.
func (s status) problem() string {
	for _, container := range s.Containers {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return join(waiting.Reason, waiting.Message)
		}
	}
	for _, c := range s.Conditions {
		bad := c.Status == string(metav1.ConditionTrue) && slices.Contains([]string{"Failed", "FailureTarget", "ReplicaFailure", "Degraded", "Stalled"}, c.Type) ||
			c.Status == string(metav1.ConditionFalse) && slices.Contains([]string{"Ready", "Available", "Progressing"}, c.Type)
		if text := join(c.Reason, c.Message); bad && text != "" {
			return text
		}
	}
	if s.DesiredReplicas != nil && s.UpdatedReplicas < *s.DesiredReplicas && s.ReadyReplicas > s.UpdatedReplicas {
		return "it is being updated, and the ready pods include old ones"
	}
	return ""
}

// join puts colons between the parts that are not empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

var causes = map[workv1alpha1.WithdrawalCause]string{
	workv1alpha1.CauseTemplateDeleted: "the object was deleted",
	workv1alpha1.CausePlacement:       "the placement left the cluster",
	workv1alpha1.CauseEviction:        "it was evicted",
	workv1alpha1.CauseDependency:      "nothing on the cluster needs it any more",
	workv1alpha1.CauseQueue:           "the queue stopped it",
	workv1alpha1.CauseUnjoin:          "the cluster is being unjoined",
}

// addRetained adds the copies that members have retained. It goes by the Withdrawal, which outlasts a restart.
func (s *builder) addRetained(copies map[string]*reviewv1alpha1.CopyReport) {
	for _, entry := range s.Entries {
		// A Work that is not terminating takes the copy back.
		if work := s.Works[entry.Cluster]; !withdrawal.Retained(entry) || work == nil || work.DeletionTimestamp == nil {
			continue
		}
		message := "retained since " + entry.Retained
		if cause := causes[entry.Cause]; cause != "" {
			message = fmt.Sprintf("%s (%s); %s", cause, entry.Cause, message)
		}
		if entry.Running {
			message += "; it may still run"
		}
		copies[entry.Cluster] = &reviewv1alpha1.CopyReport{State: reviewv1alpha1.CopyRetained, Cause: string(entry.Cause), Message: message}
		s.retained++
	}
}

// deleted is the message of an object that the hub no longer has.
func (s *builder) deleted() string {
	if s.retained > 0 && s.retained == len(s.Entries) {
		return "deleted from the hub"
	}
	return "deleted from the hub, and not every member has removed its copy yet"
}

// withRetained adds the retained copies to the outcome's message, as a reader may not see their rows.
func (s *builder) withRetained(message string) string {
	if s.retained == 0 {
		return message
	}
	return fmt.Sprintf("%s; it is retained on %s, until karmadactl prune deletes it there", message, count(s.retained, "cluster"))
}

// lastCopies completes a sentence that says that no cluster fits.
func (s *builder) lastCopies() string {
	held := binding.HeldClusters(s.Binding)
	if len(held) == 0 {
		return ""
	}
	return "; its last copies are held on " + reviewv1alpha1.SomeClusters(sets.List(held)) + ", until a cluster fits or karmadactl prune deletes them"
}
