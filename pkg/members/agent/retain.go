package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/queueing/jobs"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

func (r *removal) release(ctx context.Context, reason string) error {
	patch, err := manifest.Release(r.observed, reason, r.terms.Cause)
	if err != nil {
		return err
	}
	if err := r.stillDue(ctx); err != nil {
		return err
	}
	if _, err := r.remote.Patch(ctx, patch); err != nil {
		return err
	}
	r.metrics.releases.Inc()
	r.retention.Retained = bounded(reason)
	return nil
}

// retain leaves the copy as it is, except that a job is suspended: its work and its quota have gone elsewhere.
func (r *removal) retain(ctx context.Context, reason string) error {
	job := jobs.Of(r.observed)
	r.retention = workv1alpha1.Retention{Retained: bounded(reason), Running: job == nil && deletion.StageOf(r.key.GroupKind()).MayRunPods()}
	if job == nil || progressOf(interpreter.BuiltIn, r.observed).Finished {
		return nil
	}
	if !job.Suspended() {
		suspend := map[string]any{"metadata": map[string]any{"resourceVersion": r.observed.GetResourceVersion()}}
		err := unstructured.SetNestedField(suspend, true, strings.Split(job.SuspendField(), ".")...)
		patch, failure := json.Marshal(suspend)
		if err := errors.Join(err, failure, r.stillDue(ctx)); err != nil {
			return err
		}
		if _, err := r.remote.Patch(ctx, patch); err != nil {
			return err
		}
	} else if !job.Active() {
		return nil
	}
	return fmt.Errorf("%w for the retained job's pods to stop", errWaiting)
}

// followOrphanedData retains the data that was orphaned when the copy was deleted. Anything may have mounted it since,
// so it outlasts the template too. Only a prune deletes it, and not while it has the label deletion-protected.
func (r *removal) followOrphanedData(ctx context.Context) error {
	if !deletion.StageOf(r.key.GroupKind()).MayRunPods() || preserved(r.work) || r.terms.OrphanPods ||
		r.terms.Cause == workv1alpha1.CauseTemplateDeleted && !r.terms.WithdrawnEarlier {
		return nil
	}
	if r.terms.Prune {
		r.data.recent.Delete(r.key.Namespace)
		defer r.data.recent.Delete(r.key.Namespace)
	}
	data, err := r.data.get(ctx, r.key.Namespace)
	if err != nil {
		return err
	}
	var kept []dataObject
	for _, item := range data.orphaned[r.template] {
		if !r.terms.Prune || deletion.Protected(item.meta) {
			kept = append(kept, item)
			continue
		}
		if err := r.stillDue(ctx); err != nil {
			return err
		}
		conditions := metav1.Preconditions{UID: &item.meta.UID, ResourceVersion: &item.meta.ResourceVersion}
		if err := r.client.Object(item.resource, item.key).DeleteIf(ctx, conditions, metav1.DeletePropagationBackground); err != nil {
			return err
		}
		r.deleted(ctx, item.key)
	}
	if len(kept) > 0 {
		r.retention.Retained = bounded(deletion.Orphaned(namesOf(kept)))
	}
	return nil
}

// wakeRetained requeues the copies that may have been retained on account of one that has settled.
func (a *agent) wakeRetained(key object.Key) {
	keys := a.order.retainedIn(deletion.Containers, anywhere)
	if deletion.StageOf(key.GroupKind()).MayRunPods() {
		a.leavingPods.recent.Delete(key.Namespace)
		keys = append(keys, a.order.retainedIn(deletion.Support, key.Namespace)...)
	}
	for _, other := range keys {
		if other.IsNamespace() && other.Name != key.Namespace || other.GroupKind() == crdKind && !strings.HasSuffix(other.Name, "."+key.Group) {
			continue
		}
		// The delay gathers the confirmations of a whole namespace into a few syncs.
		a.queue.after(other, time.Second, backlog)
	}
}
