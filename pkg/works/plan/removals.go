package plan

import (
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Removal is what a member is told about a copy that is no longer wanted.
type Removal struct {
	workv1alpha1.WithdrawalTerms

	Preserve bool
	// Graceful is set if the copy first waits for its replacement.
	Graceful bool

	// preserved and usedBy are the holdings that come from other objects.
	preserved bool
	usedBy    string
}

// RemovalOf returns what a terminating Work asks for.
func RemovalOf(work *workv1alpha1.Work) Removal {
	return Removal{
		WithdrawalTerms: ptr.Deref(work.Spec.Withdrawal, workv1alpha1.WithdrawalTerms{}),
		Preserve:        ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false),
	}
}

// effect is what an agent would do with a copy, by all that the hub knows of it.
type effect struct {
	action reviewv1alpha1.PlanAction
	reason string
	// uncertainty says what only the member can tell.
	uncertainty string
}

// retention returns why a Work's member has retained its copy, or nothing. The Work may be nil.
func retention(work *workv1alpha1.Work) string {
	if work == nil || !deletion.Confirmed(work) {
		return ""
	}
	return work.Status.Retained
}

// reopens reports whether the change decides anew on an unwanted copy that is retained, or that a member which is away
// would retain. Either Work may be nil.
func (o *Outcome) reopens(before, after *workv1alpha1.Work) bool {
	if retention(before) != "" {
		return retention(after) == ""
	}
	return o.Deleted && before != nil && !deletion.Confirmed(before) && deletion.DataKinds[o.Key.GroupKind()].Noun != "" &&
		!RemovalOf(before).Preserve && !deletion.MayLoseData(RemovalOf(before).WithdrawalTerms)
}

// effect decides on the copy that a Work stands for, once that is withdrawn.
func (o *Outcome) effect(work *workv1alpha1.Work) effect {
	removal := o.Removals[workstore.ClusterOf(work)]
	if removal.Preserve {
		return effect{action: reviewv1alpha1.ActionRelease}
	}
	if o.Deleted && removal.Cause != workv1alpha1.CauseUnjoin {
		// What an earlier step has retained goes too.
		removal.Cause = workv1alpha1.CauseTemplateDeleted
	}
	copied, stage, was := reported(work), deletion.StageOf(o.Key.GroupKind()), retention(work)
	holds := deletion.Of(copied)
	holds.Preserved, holds.UsedBy = removal.preserved, removal.usedBy
	if was != "" {
		// Whatever the member found is still there.
		holds.Data, holds.ProtectedOnMember = was, holds.ProtectedOnMember || was == deletion.ProtectedOnMember
	}
	decision := deletion.Decide(removal.WithdrawalTerms, holds)
	switch {
	case deletion.OnlyData(was) && decision.Action == deletion.Delete:
		// Claims that were orphaned go only when they are pruned.
		return effect{action: reviewv1alpha1.ActionRetain, reason: "retained, since " + was}
	case decision.Action == deletion.Release && decision.Reason == "":
		return effect{action: reviewv1alpha1.ActionRelease, reason: "it holds preserved objects"}
	case was != "" && decision.Action != deletion.Delete:
		decision.Reason = was
	}
	switch decision.Action {
	case deletion.Release:
		return effect{action: reviewv1alpha1.ActionRelease, reason: "released, since " + decision.Reason}
	case deletion.Retain, deletion.OrphanData:
		return effect{action: reviewv1alpha1.ActionRetain, reason: "retained, since " + decision.Reason}
	case deletion.Delete:
	}

	deleted, keepsData := effect{action: reviewv1alpha1.ActionDelete}, !deletion.MayLoseData(removal.WithdrawalTerms)
	whenDeleted, _, _ := unstructured.NestedString(copied.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	switch {
	case stage == deletion.Containers:
		deleted.uncertainty = "only a member can tell whether it holds objects that are not leaving with it; if so, it is not deleted there"
	case was != "":
		deleted.reason = "it goes too, although it has been retained since " + was
	case holds.Data != "":
		deleted.reason = "its data goes with it, since it is " + holds.Data
	case whenDeleted == "Delete" && keepsData:
		deleted.reason = "its claims are retained"
	case whenDeleted == "Delete":
		deleted.reason = "its claims go with it, as its persistentVolumeClaimRetentionPolicy says"
	case keepsData && deletion.DataKinds[o.Key.GroupKind()].Noun != "":
		deleted.uncertainty = "its claim has not been reported as bound; a member on which it is bound by then retains it"
	case keepsData && stage == deletion.CustomObjects:
		deleted.uncertainty = "only a member can tell whether it owns claims, volumes or snapshots; if so those are retained, and with a finalizer it is too"
	}
	if removal.Graceful && deleted.reason == "" {
		deleted.reason = "it keeps serving until its replacement is healthy, or the grace period ends"
	}
	return deleted
}

// reported returns a Work's manifest with the status that its member has reported.
func reported(work *workv1alpha1.Work) *unstructured.Unstructured {
	copied := &unstructured.Unstructured{Object: maps.Clone(manifestOf(work).Object)}
	var status map[string]any
	if copies := work.Status.ManifestStatuses; len(copies) > 0 && copies[0].Status != nil && json.Unmarshal(copies[0].Status.Raw, &status) == nil {
		copied.Object["status"] = status
	}
	return copied
}
