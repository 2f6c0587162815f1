package core

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// statusDelay lets one write of a queue's status cover several changes.
const statusDelay = 200 * time.Millisecond

// writeStatus brings the status of a ClusterQueue or a LocalQueue up to date, when there is time for it.
func (c *controller) writeStatus(ctx context.Context, k key) error {
	if write := c.statusWrite(k); write == nil {
		return nil
	}
	if err := c.load.throttle(ctx, c.statusLimiter); err != nil {
		return err
	}
	if write := c.statusWrite(k); write != nil {
		return write(ctx)
	}
	return nil
}

// statusWrite returns the write that the status of a queue needs now, or nil.
func (c *controller) statusWrite(k key) func(context.Context) error {
	if k.Namespace == "" {
		queue := c.clusterQueues.get(k)
		report, exists := c.state.ClusterQueue(k.Name)
		if queue == nil || !exists {
			return nil
		}
		report.Status.Conditions = withActive(queue, queue.Status.Conditions, report.Active)
		if equality.Semantic.DeepEqual(queue.Status, report.Status) {
			return nil
		}
		return func(ctx context.Context) error {
			_, err := c.clusterQueues.updateStatus(ctx, c.client, &kueue.ClusterQueue{ObjectMeta: queue.ObjectMeta, Spec: queue.Spec, Status: report.Status})
			return err
		}
	}
	queue := c.localQueues.get(k)
	report, exists := c.state.LocalQueue(k)
	if queue == nil || !exists {
		return nil
	}
	report.Status.Conditions = withActive(queue, queue.Status.Conditions, report.Active)
	if equality.Semantic.DeepEqual(queue.Status, report.Status) {
		return nil
	}
	return func(ctx context.Context) error {
		_, err := c.localQueues.updateStatus(ctx, c.client, &kueue.LocalQueue{ObjectMeta: queue.ObjectMeta, Spec: queue.Spec, Status: report.Status})
		return err
	}
}

func withActive(queue metav1.Object, conditions []metav1.Condition, active metav1.Condition) []metav1.Condition {
	conditions, active.ObservedGeneration = slices.Clone(conditions), queue.GetGeneration()
	meta.SetStatusCondition(&conditions, active)
	return conditions
}
