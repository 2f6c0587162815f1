package queuegate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// State is what may be done with a template's copies.
type State int

// The states of a template.
const (
	// Unqueued leaves everything to the policy.
	Unqueued State = iota
	// NotAdmitted has no copies.
	NotAdmitted
	// Stopping keeps its copies as they are, and gets no others. The queue is about to stop it, as a rule.
	Stopping
	// Admitted is placed.
	Admitted
	// Finished keeps the copies that have finished.
	Finished
)

// Verdict is a template's State, with what goes with it.
type Verdict struct {
	State State
	// Message says what a NotAdmitted or Stopping template waits for.
	Message string
	// Member is the only cluster that an Admitted template may use, if there is such a one.
	Member string
}

// Blocked reports whether the queue lets nothing be placed.
func (v Verdict) Blocked() bool { return v.State == NotAdmitted || v.State == Stopping }

var podKind = schema.GroupKind{Kind: "Pod"}

// Check decides on a queued template. demand is nil if the template cannot be read, and w if it has no Workload.
func Check(template *unstructured.Unstructured, demand *interpreter.Workload, w *kueue.Workload) Verdict {
	if w != nil && !ownsWorkload(template, w) {
		w = nil
	}
	switch {
	case isPod(template) && template.GetDeletionTimestamp() != nil:
		return Verdict{State: NotAdmitted, Message: "the pod is being deleted"}
	case binding.Finished(demand):
		return Verdict{State: Finished}
	case Stopped(template):
		return Verdict{State: NotAdmitted, Message: waitingMessage(template, w)}
	case w == nil || !workload.MayRun(w):
		return Verdict{State: Stopping, Message: waitingMessage(template, w)}
	case IsGroup(w) && MemberOf(w) == "":
		return Verdict{State: NotAdmitted, Message: statusMessage(w)}
	case demand == nil:
		return Verdict{State: Stopping, Message: "its pods cannot be counted against the Workload " + w.Name}
	case !isPod(template) && exceedsAdmission(demand, w):
		return Verdict{State: Stopping, Message: fmt.Sprintf("it asks for more pods than the Workload %s was admitted with", w.Name)}
	}
	return Verdict{State: Admitted, Member: MemberOf(w)}
}

// Stopped reports whether a queued template itself says that it is not to run.
func Stopped(template *unstructured.Unstructured) bool {
	if !isPod(template) {
		return jobs.Suspended(template)
	}
	field, _, _ := unstructured.NestedFieldNoCopy(template.Object, "spec", "schedulingGates")
	gates, _ := field.([]any)
	return template.GetDeletionTimestamp() != nil || slices.ContainsFunc(gates, func(gate any) bool {
		fields, _ := gate.(map[string]any)
		return fields["name"] == kueue.SchedulingGate
	})
}

// Applies reports whether objects of a kind can be queued.
func Applies(kind schema.GroupKind) bool { return kind == podKind || jobs.Queueable(kind) }

// WorkloadName returns the name that the Workload of a queued template has.
func WorkloadName(template *unstructured.Unstructured) string {
	if group := groupOf(template); group != "" {
		return group
	}
	return workload.Name(template.GroupVersionKind().GroupKind(), template.GetName())
}

// OwnerKey returns the template that a reference of w names, and whether it is of a kind that can be queued.
func OwnerKey(w *kueue.Workload, ref metav1.OwnerReference) (object.Key, bool) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	return object.Key{Group: kind.Group, Kind: kind.Kind, Namespace: w.Namespace, Name: ref.Name}, Applies(kind)
}

// Owners returns the templates that wait for a Workload.
func Owners(w *kueue.Workload) []object.Key {
	var keys []object.Key
	for _, ref := range w.OwnerReferences {
		if key, queueable := OwnerKey(w, ref); queueable {
			keys = append(keys, key)
		}
	}
	return keys
}

// IsGroup reports whether w is the Workload of a pod group.
func IsGroup(w *kueue.Workload) bool { return w.Annotations[kueue.GroupWorkloadAnnotation] == "true" }

// MemberOf returns the member that was chosen for w, or nothing.
func MemberOf(w *kueue.Workload) string { return ptr.Deref(w.Status.ClusterName, "") }

// Differs reports whether a Workload changed in a way that matters to a template that owned both versions.
func Differs(before, after *kueue.Workload) bool {
	return before.UID != after.UID || before.Generation != after.Generation || MemberOf(before) != MemberOf(after) ||
		statusMessage(before) != statusMessage(after) || !equality.Semantic.DeepEqual(before.Status.Admission, after.Status.Admission) ||
		!IsGroup(after) && !slices.Equal(before.Status.ReclaimablePods, after.Status.ReclaimablePods)
}

func isPod(template *unstructured.Unstructured) bool {
	return template.GroupVersionKind().GroupKind() == podKind
}

func groupOf(template *unstructured.Unstructured) string {
	if !isPod(template) {
		return ""
	}
	return template.GetLabels()[kueue.PodGroupLabel]
}

// ownsWorkload tells the template's Workload from that of an earlier object of its name, and a group's pod from a surplus one.
func ownsWorkload(template *unstructured.Unstructured, w *kueue.Workload) bool {
	uid := template.GetUID()
	return w.Labels[kueue.JobUIDLabel] == string(uid) ||
		slices.ContainsFunc(w.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}

// exceedsAdmission reports whether a job asks for more pods than w has quota for, beside those that it will not run again.
func exceedsAdmission(demand *interpreter.Workload, w *kueue.Workload) bool {
	asked, admitted := int64(demand.Replicas), int64(0)
	for _, component := range demand.Components {
		asked += int64(component.Replicas)
	}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		covered := min(int64(workload.CountOf(w, set))+int64(reclaimable(w, set.Name)), int64(set.Count))
		for _, component := range demand.Components {
			if strings.EqualFold(component.Name, set.Name) && int64(component.Replicas) > covered {
				return true
			}
		}
		admitted += covered
	}
	return asked > admitted
}

func reclaimable(w *kueue.Workload, podSet string) int32 {
	for _, pods := range w.Status.ReclaimablePods {
		if pods.Name == podSet {
			return pods.Count
		}
	}
	return 0
}

func waitingMessage(template *unstructured.Unstructured, w *kueue.Workload) string {
	name, queue := WorkloadName(template), template.GetLabels()[kueue.QueueLabel]
	switch {
	case w != nil:
		return statusMessage(w)
	case groupOf(template) != "":
		return fmt.Sprintf("waiting for the pod group %s to be complete, and its Workload to enter the queue %s", name, queue)
	}
	// The Workload follows at once, and the binding need not be written again for that.
	return quotaMessage(name, queue)
}

// quotaMessage quotes no shortfall, since each change of that would rewrite every waiting binding.
func quotaMessage(name, queue string) string {
	return fmt.Sprintf("the Workload %s waits for quota in the queue %s; its QuotaReserved condition says why", name, queue)
}

func statusMessage(w *kueue.Workload) string {
	subject := fmt.Sprintf("the Workload %s in the queue %s", w.Name, w.Spec.QueueName)
	reason := func(condition string) string { return meta.FindStatusCondition(w.Status.Conditions, condition).Reason }
	switch {
	case w.DeletionTimestamp != nil:
		return subject + " is being deleted"
	case workload.Finished(w):
		return fmt.Sprintf("%s has finished (%s)", subject, reason(kueue.Finished))
	case workload.Reserved(w) && workload.Evicted(w):
		return fmt.Sprintf("%s was evicted (%s), and keeps its quota until every member has stopped it", subject, reason(kueue.Evicted))
	case !workload.Reserved(w) && !workload.Active(w):
		return subject + " is deactivated"
	case !workload.Reserved(w) && workload.Evicted(w):
		return fmt.Sprintf("stopped after an eviction (%s): %s", reason(kueue.Evicted), quotaMessage(w.Name, w.Spec.QueueName))
	case !workload.Reserved(w):
		return quotaMessage(w.Name, w.Spec.QueueName)
	case !workload.ChecksReady(w):
		var pending []string
		for _, check := range w.Status.AdmissionChecks {
			if check.State != kueue.CheckReady {
				pending = append(pending, check.Name)
			}
		}
		return fmt.Sprintf("%s has quota, and waits for its admission checks: %s", subject, strings.Join(pending, ", "))
	case !workload.Admitted(w):
		return subject + " has quota, and is about to be admitted"
	case IsGroup(w) && MemberOf(w) == "":
		return subject + " is admitted, and waits for one member to take the whole group"
	}
	return subject + " is admitted, and about to start"
}
