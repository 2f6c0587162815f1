package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// contentInterval is how often a retained Namespace or CRD is looked into again. Nothing watches what is not ours.
const contentInterval = 10 * time.Minute

// removal is one sync of a terminating Work. It trusts no cache to know the copy.
type removal struct {
	*agent
	key      object.Key
	work     *workv1alpha1.Work
	terms    workv1alpha1.WithdrawalTerms
	template string
	resource remote.Resource
	remote   remote.Object

	// observed is the copy, or nil once it is known to be gone.
	observed  *unstructured.Unstructured
	retention workv1alpha1.Retention
	// last is a job's copy as it was before its deletion, if the hub has asked for that. rules read it.
	last  *unstructured.Unstructured
	rules interpreter.Rules
}

// withdraw deletes, releases or retains the copy of a terminating Work. The outcome has no error once that is done.
// A retained copy is decided on again in each sync, since what it held may have gone.
func (a *agent) withdraw(ctx context.Context, key object.Key, work *workv1alpha1.Work, identity *unstructured.Unstructured, state *objectState) outcome {
	if deletion.Confirmed(work) && work.Status.Retained == "" {
		return outcome{}
	}
	if terms := work.Spec.Withdrawal; deletion.Confirmed(work) && terms != nil && terms.Cause == workv1alpha1.CauseUnjoin {
		// The copy has been released for good, and the hub has yet to list the reason on the Cluster.
		return outcome{retention: work.Status.Retention}
	}
	r := &removal{
		agent: a, key: key, work: work, template: manifest.TemplateUID(identity),
		terms: ptr.Deref(work.Spec.Withdrawal, workv1alpha1.WithdrawalTerms{}),
	}
	if !preserved(work) {
		if wait := a.awaitEarlierStages(ctx, key, r.terms); wait.err != nil {
			return wait
		}
	}
	err := r.find(ctx, identity)
	if err == nil {
		err = r.awaitStoredProgress(ctx, identity, &state.statusWait)
	}
	if err == nil && r.observed != nil {
		err = r.act(ctx)
	}
	if err == nil && r.observed == nil {
		err = r.followOrphanedData(ctx)
	}
	switch {
	case apierrors.IsConflict(err):
		return outcome{err: fmt.Errorf("%w to look at the copy again, which has changed", errWaiting), unobserved: true}
	case err != nil && !errors.Is(err, errWaiting) && r.observed != nil:
		// A webhook may quote a Secret's values, which a terminating Work's manifest does not have.
		return outcome{err: errors.New(manifest.Redact(err.Error(), r.observed))}
	}
	state.orphanedData = state.orphanedData || deletion.OnlyData(r.retention.Retained)
	result := outcome{
		err: err, retention: r.retention, observed: r.last, rules: r.rules, resource: r.resource,
		deleting: r.observed != nil && r.observed.GetDeletionTimestamp() != nil,
	}
	if err == nil && r.retention.Retained != "" && deletion.StageOf(key.GroupKind()) == deletion.Containers {
		result.again = contentInterval
	}
	return result
}

func (r *removal) find(ctx context.Context, identity *unstructured.Unstructured) (err error) {
	if r.resource, err = r.client.Find(ctx, identity.GroupVersionKind()); err != nil {
		r.resource, err = r.client.Find(ctx, r.key.GroupKind().WithVersion(""))
	}
	if errors.Is(err, remote.ErrNotServed) {
		return nil
	} else if err != nil {
		return err
	}
	if r.resource.Namespaced != (r.key.Namespace != "") {
		// The member cannot have such an object, and would answer that it serves no such path.
		return nil
	}
	if err := r.client.AwaitTurn(ctx); err != nil {
		return err
	}
	r.remote = r.client.Object(r.resource, r.key)
	return r.read(ctx)
}

func (r *removal) read(ctx context.Context) error {
	obj, err := r.remote.Get(ctx)
	if obj != nil && !preserved(r.work) && manifest.LeftBehind(obj, manifest.Origin{Hub: r.HubID, Template: r.template, Work: string(r.work.UID)}) {
		obj, err = r.reclaim(ctx, obj)
	}
	if err != nil {
		return err
	}
	if r.observed = obj; obj != nil && !manifest.PlacedBy(obj, r.HubID, r.template) {
		r.observed = nil
	}
	return nil
}

// reclaim takes back a copy that an unjoin released, so that it is decided on like any other.
func (r *removal) reclaim(ctx context.Context, released *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	patch, err := manifest.Reclaim(released)
	if err != nil {
		return nil, err
	}
	if err := r.stillDue(ctx); err != nil {
		return nil, err
	}
	// An error may quote the object.
	r.observed = released
	return r.remote.Patch(ctx, patch)
}

// act carries out the decision on a copy that exists.
func (r *removal) act(ctx context.Context) error {
	decision, err := r.decide(ctx)
	if err != nil {
		return err
	}
	if orphaningData(r.observed) && decision.Action != deletion.OrphanData {
		// The deletion that it was set for never began.
		return cmp.Or(dropDataFinalizer(ctx, r.remote, r.observed), fmt.Errorf("%w to look at the copy again", errWaiting))
	}
	switch decision.Action {
	case deletion.Release:
		return r.release(ctx, decision.Reason)
	case deletion.Retain:
		err = r.retain(ctx, decision.Reason)
	default:
		err = r.delete(ctx, decision)
	}
	if r.observed != nil {
		// The watch only says when to look again; the back-off does that if it cannot.
		_, _ = r.watches.Of(ctx, r.resource)
	}
	return err
}

func (r *removal) decide(ctx context.Context) (deletion.Decision, error) {
	switch {
	case orphaningData(r.observed) && r.observed.GetDeletionTimestamp() != nil:
		return deletion.Decision{Action: deletion.OrphanData}, nil
	case preserved(r.work):
		return deletion.Decision{Action: deletion.Release}, nil
	case r.observed.GetDeletionTimestamp() != nil:
		return deletion.Decision{Action: deletion.Delete}, nil
	}
	holds, err := r.holdingsOf(ctx, r.key, r.observed, r.terms)
	terms := r.terms
	if r.queued() && r.key.GroupKind() == podKind {
		// A pod cannot be suspended, so a label would let it run on quota that has gone to another.
		terms.Protected, holds.Protected, holds.ProtectedOnMember = false, false, false
	}
	return deletion.Decide(terms, holds), err
}

// stillDue fails unless the Work is as it was. The copy may have been wanted again while the member was asked.
func (r *removal) stillDue(ctx context.Context) error {
	if now := r.Source.Get(r.key); now == nil || now.Generation != r.work.Generation || now.UID != r.work.UID {
		return fmt.Errorf("%w to look at the Work again, which has changed", errWaiting)
	}
	if r.StillDue != nil {
		if err := r.StillDue(ctx, r.work); err != nil {
			return fmt.Errorf("%w for the hub to confirm the withdrawal: %w", errWaiting, err)
		}
	}
	return nil
}

func (r *removal) delete(ctx context.Context, decision deletion.Decision) (err error) {
	begins := r.observed.GetDeletionTimestamp() == nil
	if begins {
		if err := r.stillDue(ctx); err != nil {
			return err
		}
	}
	switch {
	case decision.Action == deletion.OrphanData:
		err = r.orphanData(ctx, r.remote, r.observed)
	case begins:
		err = r.remote.DeleteIf(ctx, r.preconditions(), r.dependents())
	}
	if begins && (err == nil || errors.Is(err, errWaiting)) {
		r.deleted(ctx, r.key)
	}
	if err != nil {
		return err
	}
	if err := r.read(ctx); err != nil || r.observed == nil {
		return err
	}
	if finalizers := r.observed.GetFinalizers(); len(finalizers) > 0 {
		return fmt.Errorf("%w for the member to delete its copy, which has the finalizers %s", errWaiting, strings.Join(finalizers, ", "))
	}
	return fmt.Errorf("%w for the member to delete its copy", errWaiting)
}

// preconditions tie a deletion to the version that was decided on, where another might have been retained.
func (r *removal) preconditions() metav1.Preconditions {
	conditions := metav1.Preconditions{UID: new(r.observed.GetUID())}
	if !deletion.MayLoseData(r.terms) {
		conditions.ResourceVersion = new(r.observed.GetResourceVersion())
	}
	return conditions
}

// dependents has a copy outlast its pods if the confirmation starts its replacement, or frees their quota.
func (r *removal) dependents() metav1.DeletionPropagation {
	switch {
	case r.terms.OrphanPods:
		return metav1.DeletePropagationOrphan
	case (r.terms.Exclusive || r.queued()) && r.key.GroupKind() != podKind:
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

func (r *removal) queued() bool {
	return manifest.Annotation(r.observed, flotillav1alpha1.QueuedAnnotation) == "true"
}

func (r *removal) deleted(ctx context.Context, key object.Key) {
	r.metrics.deletes.Inc()
	klog.FromContext(ctx).Info("Deleted a copy", "object", key, "cause", r.terms.Cause, "pruned", r.terms.Prune)
}

func preserved(work *workv1alpha1.Work) bool {
	return ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false)
}
