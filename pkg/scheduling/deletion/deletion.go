package deletion

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// Holdings are what would be lost with a copy. Objects are named as in messages.
type Holdings struct {
	// Data says what data the copy is, such as "a bound claim".
	Data string
	// Protected is set if the copy has the label deletion-protected, and ProtectedOnMember if its template did not give
	// it that label. A template cannot be deleted while it has the label, so on a copy of a deleted one it is only stale.
	Protected, ProtectedOnMember bool
	// Owned are the claims, volumes and snapshots that the garbage collector would delete after the copy.
	Owned []string
	// OwnedProtected are those of them that have the label deletion-protected.
	OwnedProtected []string
	// Runs is set if the copy is of a kind that can have pods.
	Runs bool
	// Finalizers are the copy's. An operator that has set one may delete data by itself.
	Finalizers []string
	// Content is what a Namespace or CRD holds that is not leaving. Preserved is set if any of that was released.
	Content   []string
	Preserved bool
	// UsedBy is a retained workload that still runs, and needs the copy.
	UsedBy string
}

// Action is what the agent does with a copy.
type Action string

// The actions.
const (
	// Delete deletes the copy.
	Delete Action = "Delete"
	// Release leaves the copy on the member, unmanaged.
	Release Action = "Release"
	// Retain leaves the copy on the member, named by its Withdrawal.
	Retain Action = "Retain"
	// OrphanData deletes the copy, so that it stops running, and retains the data that it owns.
	OrphanData Action = "OrphanData"
)

// Decision is an action. It has a reason if something stays that the user did not ask to keep.
type Decision struct {
	Action Action
	Reason string
}

// ProtectedOnMember is the reason for retaining a copy that has the label deletion-protected while its template has not.
const ProtectedOnMember = "on this member it has the label " + policyv1alpha1.DeletionProtectedLabel

// Decide is the one decision on a copy that is no longer wanted, and that no policy preserves.
func Decide(terms workv1alpha1.WithdrawalTerms, holds Holdings) Decision {
	retain := func(format string, args ...any) Decision {
		decision := Decision{Action: Retain, Reason: fmt.Sprintf(format, args...)}
		if terms.Cause == workv1alpha1.CauseUnjoin {
			decision.Action = Release
		}
		return decision
	}
	switch {
	case MayLoseData(terms) && len(holds.OwnedProtected) > 0:
		return retain("it owns %s", summarize(holds.OwnedProtected))
	case terms.Prune:
	case holds.Preserved && terms.Cause == workv1alpha1.CauseUnjoin:
		// Unjoin lists what has a reason.
		return retain("it holds objects that were released")
	case holds.Preserved:
		return Decision{Action: Release}
	case len(holds.Content) > 0:
		return retain("deleting it would delete %s", summarize(holds.Content))
	case holds.ProtectedOnMember:
		return retain("%s", ProtectedOnMember)
	case MayLoseData(terms):
	case holds.Data != "":
		return retain("it is %s", holds.Data)
	case terms.Protected || holds.Protected:
		return retain("it has the label %s", policyv1alpha1.DeletionProtectedLabel)
	case len(holds.Owned) > 0 && !holds.Runs:
		return retain("it owns %s", summarize(holds.Owned))
	case len(holds.Owned) > 0 && len(holds.Finalizers) > 0:
		return retain("it owns %s, which its finalizer %s might delete", summarize(holds.Owned), holds.Finalizers[0])
	case len(holds.Owned) > 0:
		return Decision{Action: OrphanData, Reason: Orphaned(holds.Owned)}
	case holds.UsedBy != "":
		return retain("%s", Used(holds.UsedBy))
	}
	return Decision{Action: Delete}
}

// MayLoseData reports whether somebody has asked for the copy to go with its data. A cause that is unknown has not.
func MayLoseData(terms workv1alpha1.WithdrawalTerms) bool {
	return terms.Prune || terms.Cause == workv1alpha1.CauseTemplateDeleted
}

// Confirmed reports whether an agent has carried out exactly the withdrawal that a Work asks for.
func Confirmed(work *workv1alpha1.Work) bool {
	return work.DeletionTimestamp != nil && work.Status.Withdrawn != "" &&
		work.Status.Withdrawn == work.Annotations[flotillav1alpha1.WithdrawalAnnotation]
}

// Orphaned is the reason for retaining the data that a deleted copy owned.
func Orphaned(owned []string) string {
	return "only its data stays, in " + summarize(owned)
}

// OnlyData reports whether a reason for retaining is one of Orphaned.
func OnlyData(reason string) bool { return strings.HasPrefix(reason, Orphaned(nil)) }

// Of returns the holdings that show in the object itself.
func Of(obj *unstructured.Unstructured) Holdings {
	kind := obj.GroupVersionKind().GroupKind()
	holds := Holdings{Protected: Protected(obj), Runs: StageOf(kind).MayRunPods(), Finalizers: obj.GetFinalizers()}
	fromTemplate := strings.Split(obj.GetAnnotations()[workv1alpha1.ManagedLabelsAnnotation], ",")
	holds.ProtectedOnMember = holds.Protected && !slices.Contains(fromTemplate, policyv1alpha1.DeletionProtectedLabel)
	holds.Finalizers = slices.DeleteFunc(holds.Finalizers, func(name string) bool { return name == flotillav1alpha1.OrphanDataFinalizer })
	if holds.Data = DataKinds[kind].Noun; kind == claimKind {
		volume, _, _ := unstructured.NestedString(obj.Object, "spec", "volumeName")
		phase, _, _ := unstructured.NestedString(obj.Object, "status", "phase")
		if volume == "" && (phase == "" || phase == "Pending") {
			holds.Data = ""
		}
	}
	return holds
}

// Protected reports whether an object has the label that forbids deleting it.
func Protected(obj metav1.Object) bool {
	return obj.GetLabels()[policyv1alpha1.DeletionProtectedLabel] == policyv1alpha1.ProtectedAlways
}

var claimKind = schema.GroupKind{Kind: "PersistentVolumeClaim"}

// DataKind is a kind whose objects cannot be made again.
type DataKind struct {
	// Noun is what to call one.
	Noun          string
	ClusterScoped bool
}

// DataKinds are all of them.
var DataKinds = map[schema.GroupKind]DataKind{
	claimKind:                  {Noun: "a bound claim"},
	{Kind: "PersistentVolume"}: {Noun: "a volume", ClusterScoped: true},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}:                  {Noun: "a snapshot"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"}:           {Noun: "a snapshot", ClusterScoped: true},
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot"}:        {Noun: "a snapshot"},
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshotContent"}: {Noun: "a snapshot", ClusterScoped: true},
}

// OrphansByDefault reports whether a delete with no options orphans the kind's pods. Such a delete does not ask for
// the object to live on, so its copies are deleted in the same way and not released.
func OrphansByDefault(kind schema.GroupKind) bool {
	return kind == schema.GroupKind{Group: "batch", Kind: "Job"} || kind == schema.GroupKind{Kind: "ReplicationController"}
}

// Transient reports whether the objects of a kind only record what is going on, so that they keep no namespace.
func Transient(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Event", "Event.events.k8s.io", "Lease.coordination.k8s.io"}, kind.String())
}

// Incidental reports whether Kubernetes has made an object in a namespace by itself, with no owner.
func Incidental(kind schema.GroupKind, obj metav1.Object) bool {
	switch kind.String() {
	case "ServiceAccount":
		return obj.GetName() == "default"
	case "ConfigMap":
		return obj.GetName() == "kube-root-ca.crt"
	case "Endpoints":
		// The controller's own have no owner. Older releases set only the annotation.
		return obj.GetLabels()["endpoints.kubernetes.io/managed-by"] != "" ||
			obj.GetAnnotations()["endpoints.kubernetes.io/last-change-trigger-time"] != ""
	}
	return false
}

func summarize(names []string) string {
	const listed = 3
	if len(names) > listed {
		return strings.Join(names[:listed], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}

// Used is the reason for retaining a copy that a retained workload needs.
func Used(by string) string { return "the retained " + by + " uses it" }

// SelectsPodsOf reports whether an object is a Service for the pods of a workload.
func SelectsPodsOf(service, workload *unstructured.Unstructured) bool {
	selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
	pods, found, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
	if !found {
		pods = workload.GetLabels()
	}
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(pods))
}
