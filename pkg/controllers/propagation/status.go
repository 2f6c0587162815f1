package propagation

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
)

func (c *Controller) outcomeOf(key object.Key) *outcome {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.outcomes[key]
}

// enqueueStatus asks for a status write, as late as is likely to save another.
func (c *Controller) enqueueStatus(key object.Key) {
	if last := c.outcomeOf(key); last != nil {
		c.statusQueue.AddAfter(key, aggregate.StatusDelay(last.binding, c.Works.Each(key), c.fleet.Load().byName))
	}
}

// reconcileStatus writes the status of a binding and of its template, where they have changed.
func (c *Controller) reconcileStatus(ctx context.Context, key object.Key) error {
	last, b := c.outcomeOf(key), c.bindings.Get(key)
	if last == nil || b == nil || b.UID != last.binding.UID || b.Generation != last.binding.Generation {
		// The Works are of another spec. Its pass will ask again, once a Withdrawal names any cluster that it lost.
		return nil
	}
	now, reports := time.Now(), c.reports(key, b, c.fleet.Load())
	status := reports.BindingStatus(last.decision, now)
	template := c.templates.Get(key).ByAPIVersion[b.Spec.Resource.APIVersion]
	if template != nil && template.GetUID() != b.Spec.Resource.UID {
		template = nil
	}
	shown, status := c.summarize(reports, status, template)
	// The binding goes first: a Job's finished shares must be stored before the template counts them.
	if err := c.writeBindingStatus(ctx, b, shown, template); err != nil || template == nil {
		return err
	}
	fleet, queued := reports.StatusInput(status, now), c.queued(key, template)
	fleet.Released = last.released != 0 && last.released == template.GetGeneration()
	if queued && len(fleet.Members) == 0 {
		// It has run once whatever its policy says, so the retired counts are all that there is.
		fleet.Duplicated = false
	}
	aggregated, changed, err := c.kinds.rules(template.GroupVersionKind()).Aggregate(template, fleet)
	if err == nil && changed {
		if err = c.templates.UpdateStatus(ctx, template, aggregated); queued {
			// The watch may not tell of a version that the write has already cached.
			c.specQueue.Add(key)
		}
	}
	if err != nil {
		if !raced(err) {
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
	if err := c.Client.Status().Update(ctx, stored(next)); err != nil {
		return fmt.Errorf("writing the binding's status: %w", err)
	}
	key := binding.Key(b)
	c.bindings.Put(key, next)
	if !binding.WantedClusters(b).IsSuperset(binding.ReportedClusters(b)) || len(unfinished(next)) < len(unfinished(b)) {
		// A cluster that no longer shows an old result can take a new share of a Job, and a finished copy needs no room.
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
	c.Recorder.Routine(stored(after), "AggregateStatusSucceed", aggregated)

	was := meta.FindStatusCondition(before.Status.Conditions, workv1alpha2.ConditionScheduled)
	is := meta.FindStatusCondition(after.Status.Conditions, workv1alpha2.ConditionScheduled)
	if is != nil && is.Status == metav1.ConditionFalse && is.Reason != workv1alpha2.ReasonQueued && (was == nil || was.Message != is.Message) {
		c.Recorder.Warning(template, "ScheduleBindingFailed", is.Message)
		c.Recorder.Warning(stored(after), "ScheduleBindingFailed", is.Message)
	}
}
