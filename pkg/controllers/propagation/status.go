package propagation

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/index"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// enqueueStatus asks for a status write, as late as is likely to save another.
func (c *Controller) enqueueStatus(key object.Key) {
	if rendered := c.store.Memory(key).Binding; rendered != nil {
		c.statusQueue.AddAfter(key, aggregate.StatusDelay(rendered, c.Works.Each(key), c.store.Clusters().ByName))
	}
}

// reconcileStatus writes the status of a binding and of its template, where they have changed.
func (c *Controller) reconcileStatus(ctx context.Context, key object.Key) error {
	in := c.store.Snapshot(key)
	last, b := in.Memory, in.Binding
	if !reconcile.SameSpec(last.Binding, b) {
		// The Works are of another spec. Its reconcile will ask again, once a Withdrawal names any cluster that it lost.
		return nil
	}
	reports := in.Reports(b)
	status := reports.BindingStatus(last.Decision, in.Now)
	template := in.Found.ByAPIVersion[b.Spec.Resource.APIVersion]
	if template != nil && template.GetUID() != b.Spec.Resource.UID {
		template = nil
	}
	shown, status := c.summarize(reports, status, template)
	// The binding goes first: a Job's finished shares must be stored before the template counts them.
	if err := c.writeBindingStatus(ctx, b, shown, template); err != nil || template == nil {
		return err
	}
	fleet, queued := reports.StatusInput(status, in.Now), in.Queued
	fleet.Released = last.Released != 0 && last.Released == template.GetGeneration()
	if queued && len(fleet.Members) == 0 {
		// It has run once whatever its policy says, so the retired counts are all that there is.
		fleet.Duplicated = false
	}
	aggregated, changed, err := c.store.Kinds.Rules(template.GroupVersionKind()).Aggregate(template, fleet)
	if err == nil && changed {
		if err = c.templates.UpdateStatus(ctx, template, aggregated); queued {
			// The watch may not tell of a version that the write has already cached.
			c.specQueue.Add(key)
		}
	}
	if err != nil {
		if !reconcile.Raced(err) {
			c.Recorder.Warning(template, "AggregateStatusFailed", err.Error())
		}
		return fmt.Errorf("writing the object's status: %w", err)
	}
	return nil
}

func (c *Controller) writeBindingStatus(ctx context.Context, b *binding.Binding, status workv1alpha2.BindingStatus, template *unstructured.Unstructured) error {
	// The semantic comparison takes members' statuses a byte at a time.
	if reflect.DeepEqual(&b.Status, &status) || equality.Semantic.DeepEqual(b.Status, status) {
		return nil
	}
	next := b.DeepCopy()
	next.Status = *status.DeepCopy()
	if err := c.Client.Status().Update(ctx, binding.AsObject(next)); err != nil {
		return fmt.Errorf("writing the binding's status: %w", err)
	}
	key := binding.Key(b)
	c.store.Bindings.Put(key, next)
	if !binding.WantedClusters(b).IsSuperset(binding.ReportedClusters(b)) || len(index.Unfinished(next)) < len(index.Unfinished(b)) {
		// A cluster that no longer shows an old result can take a new share of a Job, and a finished copy needs no capacity.
		c.specQueue.Add(key)
	}
	if template != nil {
		c.announceStatus(b, next, template)
	}
	return nil
}

// announceStatus records the Events of a status that was written.
func (c *Controller) announceStatus(before, after *binding.Binding, template *unstructured.Unstructured) {
	const aggregated = "Gathered the clusters' reports."
	c.Recorder.Routine(template, "AggregateStatusSucceed", aggregated)
	c.Recorder.Routine(binding.AsObject(after), "AggregateStatusSucceed", aggregated)

	was := meta.FindStatusCondition(before.Status.Conditions, workv1alpha2.ConditionScheduled)
	is := meta.FindStatusCondition(after.Status.Conditions, workv1alpha2.ConditionScheduled)
	if is != nil && is.Status == metav1.ConditionFalse && is.Reason != workv1alpha2.ReasonQueued && (was == nil || was.Message != is.Message) {
		c.Recorder.Warning(template, "ScheduleBindingFailed", is.Message)
		c.Recorder.Warning(binding.AsObject(after), "ScheduleBindingFailed", is.Message)
	}
}

// summarize returns a binding's status as it is stored, and as the template's is worked out from. They differ in
// how much they have of a custom kind's status. template may be nil.
func (c *Controller) summarize(reports aggregate.Reports, status workv1alpha2.BindingStatus, template *unstructured.Unstructured) (shown, whole workv1alpha2.BindingStatus) {
	shown, whole = status, status
	summary := c.store.SummaryOf(reports.Binding)
	if summary == nil {
		return shown, whole
	}
	shown.AggregatedStatus, whole.AggregatedStatus = slices.Clone(status.AggregatedStatus), slices.Clone(status.AggregatedStatus)
	for i, item := range status.AggregatedStatus {
		shown.AggregatedStatus[i].Status = summary.Of(item.Status)
		if work := reports.Works[item.ClusterName]; template != nil && (work == nil || len(work.Status.ManifestStatuses) == 0) {
			whole.AggregatedStatus[i].Status = summary.Completed(item.Status, template)
		}
	}
	return shown, whole
}

// reported takes an agent's report to the reconcilers that it matters to.
func (c *Controller) reported(key object.Key, before, after *workv1alpha1.Work) {
	c.store.Reported(key, before, after)
	// After a restart every copy is reported again, and nearly all as they were.
	if b := c.store.Bindings.Get(key); b == nil || len(before.Status.Conditions) > 0 || !aggregate.MatchesStatus(b, workstore.ClusterOf(after), after) {
		c.enqueueStatus(key)
	}
	c.announceReport(key, before, after)
	c.rememberWithdrawal(key, before, after)
}

// announceReport records the Events of a report.
func (c *Controller) announceReport(key object.Key, before, after *workv1alpha1.Work) {
	changed := func(kind string) *metav1.Condition {
		was, is := meta.FindStatusCondition(before.Status.Conditions, kind), meta.FindStatusCondition(after.Status.Conditions, kind)
		if is == nil || was != nil && was.Status == is.Status && was.Message == is.Message {
			return nil
		}
		return is
	}
	held := meta.IsStatusConditionFalse(after.Status.Conditions, workv1alpha1.ConditionDispatching)
	if dispatching := changed(workv1alpha1.ConditionDispatching); dispatching != nil {
		c.Recorder.Routine(after, "WorkDispatching", dispatching.Message)
	}
	if len(before.Status.ManifestStatuses) == 0 && len(after.Status.ManifestStatuses) > 0 {
		c.Recorder.Routine(after, "ReflectStatusSucceed", "Read the status of the member's copy.")
		c.Recorder.Routine(after, "InterpretHealthSucceed", "Judged the health of the member's copy.")
	}
	applied := changed(workv1alpha1.ConditionApplied)
	if applied == nil {
		return
	}
	if q := c.store.Quotas.Get(key); q != nil && after.Labels[policyv1alpha1.QuotaNameLabel] != "" && applied.Status == metav1.ConditionFalse {
		c.Recorder.Warning(q, "SyncWorkFailed", workstore.ClusterOf(after)+": "+applied.Message)
	}
	template := c.templates.Get(key).Newest
	if template == nil || held {
		return
	}
	if applied.Status == metav1.ConditionTrue {
		c.Recorder.Routine(after, "SyncSucceed", "Applied on "+workstore.ClusterOf(after))
		c.Recorder.Routine(template, "SyncSucceed", "Applied on "+workstore.ClusterOf(after))
	} else {
		c.Recorder.Warning(template, "SyncFailed", workstore.ClusterOf(after)+": "+applied.Message)
	}
}

// Defaulted reports whether the fields at path hold only what the hub filled in. It asks the API server what it
// would store without them, which is right for every kind.
func (c *Controller) Defaulted(ctx context.Context, rendered *unstructured.Unstructured, path []string) (bool, error) {
	key := object.KeyOf(rendered)
	template := c.templates.Get(key).ByAPIVersion[rendered.GetAPIVersion()]
	if template == nil {
		return false, fmt.Errorf("the hub no longer has %s", key)
	}
	result, err := c.templates.DryRun(ctx, manifest.Without(template, path))
	if apierrors.IsInvalid(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return reflect.DeepEqual(result.Object[path[0]], template.Object[path[0]]), nil
}
