package core

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

func (c *controller) watch(ctx context.Context, informers cache.Informers) (err error) {
	c.workloads, c.clusterQueues, c.localQueues = newStore(c.workloadChanged), newStore(c.clusterQueueChanged), newStore(c.localQueueChanged)
	c.flavors, c.checks = newStore(c.flavorChanged), newStore(c.checkChanged)
	c.synced, err = assumecache.Subscribe(ctx, informers, []assumecache.Watch{
		{Kind: &kueue.Workload{}, Handle: c.workloads.observe},
		{Kind: &kueue.ClusterQueue{}, Handle: c.clusterQueues.observe},
		{Kind: &kueue.LocalQueue{}, Handle: c.localQueues.observe},
		{Kind: &kueue.ResourceFlavor{}, Handle: c.flavors.observe},
		{Kind: &kueue.AdmissionCheck{}, Handle: c.checks.observe},
		assumecache.On(c.observeNamespace),
		assumecache.On(c.observeLimitRange),
	}...)
	return err
}

func (c *controller) workloadChanged(k key, before, after *kueue.Workload) {
	defer c.wake()
	if after == nil {
		c.state.RemoveWorkload(k)
	} else {
		c.state.SetWorkload(after)
	}
	if before == nil {
		c.load.observe()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, queue := range queuesOf(before) {
		if c.workloadsByQueue[queue].Delete(k).Len() == 0 {
			delete(c.workloadsByQueue, queue)
		}
	}
	for _, queue := range queuesOf(after) {
		if c.workloadsByQueue[queue] == nil {
			c.workloadsByQueue[queue] = sets.New[key]()
		}
		c.workloadsByQueue[queue].Insert(k)
	}
	if after != nil {
		c.dirty.Insert(k)
	}
}

// queuesOf returns the queues that w waits in or has a reservation in.
func queuesOf(w *kueue.Workload) []key {
	if w == nil || workload.Finished(w) {
		return nil
	}
	queues := []key{localQueueOf(w)}
	if workload.Reserved(w) {
		queues = append(queues, key{Name: w.Status.Admission.ClusterQueue})
	}
	return queues
}

func localQueueOf(w *kueue.Workload) key { return key{Namespace: w.Namespace, Name: w.Spec.QueueName} }

func (c *controller) workloadsIn(queue key) []key {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.workloadsByQueue[queue].UnsortedList()
}

// markDirty has the Workloads of a queue synced after the next cycle.
func (c *controller) markDirty(queue key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k := range c.workloadsByQueue[queue] {
		c.dirty.Insert(k)
	}
}

func (c *controller) clusterQueueChanged(k key, before, after *kueue.ClusterQueue) {
	defer c.wake()
	if after == nil {
		c.state.RemoveClusterQueue(k.Name)
	} else {
		c.state.SetClusterQueue(after)
		c.statuses.AddAfter(k, statusDelay)
		c.enqueueIfDeleted(after, finalized{kindClusterQueue, k.Name})
	}
	if before != nil && (after == nil || after.Generation != before.Generation) {
		for _, named := range referencedBy(before) {
			c.finalizers.Add(named)
		}
	}
	if before == nil || after == nil || !equality.Semantic.DeepEqual(before.Spec.StopPolicy, after.Spec.StopPolicy) ||
		!equality.Semantic.DeepEqual(workload.CheckRules(before), workload.CheckRules(after)) {
		c.markDirty(k)
		for _, local := range c.localQueues.all() {
			if local.Spec.ClusterQueue == k.Name {
				c.markDirty(client.ObjectKeyFromObject(local))
			}
		}
	}
}

func (c *controller) localQueueChanged(k key, before, after *kueue.LocalQueue) {
	defer c.wake()
	if after == nil {
		c.state.RemoveLocalQueue(k)
		return
	}
	c.state.SetLocalQueue(after)
	c.statuses.AddAfter(k, statusDelay)
	if before == nil || before.Generation != after.Generation {
		c.markDirty(k)
	}
}

func (c *controller) flavorChanged(k key, _, after *kueue.ResourceFlavor) {
	defer c.wake()
	if after == nil {
		c.state.RemoveFlavor(k.Name)
		return
	}
	c.state.SetFlavor(after)
	c.enqueueIfDeleted(after, finalized{kindFlavor, k.Name})
}

func (c *controller) checkChanged(k key, _, after *kueue.AdmissionCheck) {
	defer c.wake()
	if after == nil {
		c.state.RemoveCheck(k.Name)
		return
	}
	c.state.SetCheck(after)
	c.enqueueIfDeleted(after, finalized{kindCheck, k.Name})
}

func (c *controller) observeNamespace(obj *corev1.Namespace, deleted bool) {
	defer c.wake()
	if deleted {
		c.state.RemoveNamespace(obj.GetName())
	} else {
		c.state.SetNamespace(obj)
	}
}

func (c *controller) observeLimitRange(obj *corev1.LimitRange, deleted bool) {
	defer c.wake()
	if deleted {
		c.state.RemoveLimitRange(client.ObjectKeyFromObject(obj))
	} else {
		c.state.SetLimitRange(obj)
	}
}
