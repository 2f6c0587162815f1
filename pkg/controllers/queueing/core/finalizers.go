package core

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// finalized names a cluster-scoped object that the in-use finalizer holds.
type finalized struct{ Kind, Name string }

const (
	kindClusterQueue = "ClusterQueue"
	kindFlavor       = "ResourceFlavor"
	kindCheck        = "AdmissionCheck"
)

// referencedBy returns the flavors and checks that a ClusterQueue keeps in use.
func referencedBy(queue *kueue.ClusterQueue) []finalized {
	var named []finalized
	for _, group := range queue.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			named = append(named, finalized{kindFlavor, flavor.Name})
		}
	}
	for _, rule := range workload.CheckRules(queue) {
		named = append(named, finalized{kindCheck, rule.Name})
	}
	return named
}

// awaitsFinalizer reports whether obj is deleted and waits for the in-use finalizer.
func awaitsFinalizer(obj client.Object) bool {
	return obj.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(obj, kueue.InUseFinalizer)
}

func (c *controller) enqueueIfDeleted(obj client.Object, name finalized) {
	if awaitsFinalizer(obj) {
		c.finalizers.Add(name)
	}
}

// finalize lets a deleted object go once nothing uses it.
func (c *controller) finalize(ctx context.Context, g finalized) error {
	k := key{Name: g.Name}
	named := func() bool {
		return slices.ContainsFunc(c.clusterQueues.all(), func(q *kueue.ClusterQueue) bool { return slices.Contains(referencedBy(q), g) })
	}
	switch g.Kind {
	case kindClusterQueue:
		// The scheduler knows of the deletion by now, so it reserves no more. Its count includes those not yet written.
		if queue := c.clusterQueues.get(k); queue != nil && awaitsFinalizer(queue) {
			if report, exists := c.state.ClusterQueue(g.Name); exists && report.Status.ReservingWorkloads == 0 {
				return c.removeFinalizer(ctx, queue)
			}
		}
	case kindFlavor:
		if flavor := c.flavors.get(k); flavor != nil && awaitsFinalizer(flavor) && !named() {
			return c.removeFinalizer(ctx, flavor)
		}
	case kindCheck:
		if check := c.checks.get(k); check != nil && awaitsFinalizer(check) && !named() {
			return c.removeFinalizer(ctx, check)
		}
	}
	return nil
}

func (c *controller) removeFinalizer(ctx context.Context, obj client.Object) error {
	released := obj.DeepCopyObject().(client.Object)
	controllerutil.RemoveFinalizer(released, kueue.InUseFinalizer)
	return c.patch(ctx, obj, released)
}

// patch writes the difference between two objects, if the first is still the stored version.
func (c *controller) patch(ctx context.Context, before, after client.Object) error {
	return c.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
