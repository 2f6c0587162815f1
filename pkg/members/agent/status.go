package agent

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// maxMessage keeps a binding with many failing clusters small.
const maxMessage = 1024

const (
	dispatchingMessage = "Work is being dispatched to member clusters."
	suspendedMessage   = "Work dispatching is in a suspended state."
)

// statusOf returns the report on a sync. problem is the text of its error, redacted and shortened.
func statusOf(work *workv1alpha1.Work, previous []metav1.Condition, result outcome, problem string, now metav1.Time) workv1alpha1.WorkStatus {
	terminating := work.DeletionTimestamp != nil
	copies, unreadable := result.manifestStatuses()
	if terminating && result.err == nil {
		return workv1alpha1.WorkStatus{
			Withdrawn: work.Annotations[flotillav1alpha1.WithdrawalAnnotation], Retention: result.retention, ManifestStatuses: copies,
		}
	}
	applied := metav1.Condition{
		Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue,
		Reason: workv1alpha1.ReasonAppliedSuccessful, Message: workv1alpha1.AppliedMessage,
	}
	dispatching := metav1.Condition{
		Type: workv1alpha1.ConditionDispatching, Status: metav1.ConditionTrue,
		Reason: workv1alpha1.ReasonDispatching, Message: dispatchingMessage,
	}
	suspended := held(work) && !terminating
	if suspended {
		dispatching.Status, dispatching.Reason, dispatching.Message = metav1.ConditionFalse, workv1alpha1.ReasonSuspendDispatching, suspendedMessage
		problem = bounded(cmp.Or(work.Annotations[flotillav1alpha1.HeldAnnotation], suspendedMessage))
	}
	if suspended || result.err != nil {
		applied.Status, applied.Reason, applied.Message = metav1.ConditionFalse, workv1alpha1.ReasonAppliedFailed, problem
	}

	if result.deleting {
		applied.Reason = workv1alpha1.ReasonDeleting
	}
	if unreadable != nil {
		applied.Message = bounded(applied.Message + "; its status or health cannot be read: " + manifest.Redact(unreadable.Error(), result.observed))
	}

	status := workv1alpha1.WorkStatus{Conditions: slices.Clone(previous), ManifestStatuses: copies}
	for _, condition := range []metav1.Condition{applied, dispatching} {
		condition.ObservedGeneration, condition.LastTransitionTime = work.Generation, now.Rfc3339Copy()
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	return status
}

// manifestStatuses returns the report on the copy, if there is one, and why any of it is missing.
func (o outcome) manifestStatuses() ([]workv1alpha1.ManifestStatus, error) {
	if o.observed == nil {
		return o.lastReport, nil
	}
	reflected, health, err := o.rules.Reflect(o.observed)
	if err != nil {
		health = workv1alpha1.HealthUnknown
	}
	return []workv1alpha1.ManifestStatus{{Identifier: identify(o.resource, object.KeyOf(o.observed)), Status: reflected, Health: health}}, err
}

func identify(resource remote.Resource, key object.Key) workv1alpha1.ResourceIdentifier {
	return workv1alpha1.ResourceIdentifier{
		Group: resource.Group, Version: resource.Version, Kind: resource.Kind, Resource: resource.Resource, Namespace: key.Namespace, Name: key.Name,
	}
}

// unread reports whether a copy is applied, but a script failed on its status or health.
func unread(status workv1alpha1.WorkStatus) bool {
	applied := meta.FindStatusCondition(status.Conditions, workv1alpha1.ConditionApplied)
	return applied != nil && applied.Status == metav1.ConditionTrue && applied.Message != workv1alpha1.AppliedMessage
}

// report sends a status unless the hub has it. The Work may not show the last report yet, so both must agree.
func (a *agent) report(ctx context.Context, key object.Key, work *workv1alpha1.Work, state *objectState, status workv1alpha1.WorkStatus) error {
	sent := state.reported == nil || state.reportedFor != work.UID || reflect.DeepEqual(*state.reported, status)
	if sent && equality.Semantic.DeepEqual(work.Status, status) {
		return nil
	}
	state.reported, state.reportedFor = &status, work.UID
	ctx, cancel := context.WithTimeout(ctx, remote.RequestTimeout)
	defer cancel()
	return a.Source.Report(ctx, key, work, status)
}

func (m *objectState) lastConditions(work *workv1alpha1.Work) []metav1.Condition {
	if m.reported != nil && m.reportedFor == work.UID {
		return m.reported.Conditions
	}
	return work.Status.Conditions
}

// bounded cuts the middle out of a long message: a validation error has its field first and its reason last.
func bounded(message string) string {
	if len(message) <= maxMessage {
		return message
	}
	const gap = " [...] "
	half := (maxMessage - len(gap)) / 2
	return strings.ToValidUTF8(message[:half]+gap+message[len(message)-half:], "")
}
