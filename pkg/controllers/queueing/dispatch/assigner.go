package dispatch

import (
	"context"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queued"
	"github.com/flotilla-federation/flotilla/pkg/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
)

const (
	// capacityRetry is how soon a Workload that lacks capacity looks for it again. Quota bounds how many do.
	capacityRetry = time.Second
	// evictionRetry is how soon a Workload that has nowhere else to go looks again.
	evictionRetry = 30 * time.Second
)

// sharedKey names a Workload in the capacity ledger and to the eviction limiter, which also hold templates. No
// template has this kind, not even a Workload that a policy selects.
func sharedKey(key object.Key) object.Key {
	return object.Key{Group: kueue.GroupVersion.Group, Kind: "Workload/dispatch", Namespace: key.Namespace, Name: key.Name}
}

func (c *Controller) assignMember(ctx context.Context, key object.Key) error {
	w := c.State.Workload(key)
	if w == nil || !queuegate.MayNeedMember(w) {
		c.forget(key)
		return nil
	}
	owners := queuegate.OwnersOf(w, c.Fleet.Owner)
	if len(owners.Unfinished) == 0 {
		c.forget(key)
		return nil
	}
	checks, err := queued.ProvisioningChecks(ctx, c.Informers, w)
	if err != nil {
		return err
	}
	provisioned := provisioning.Needed(w, checks)
	search := queuegate.Search{
		Owners: owners.Unfinished, Member: queuegate.MemberOf(w), Provisioned: provisioned || !queuegate.IsGroup(w),
		Clusters: c.Fleet.Clusters(), Now: time.Now(),
		Filter: c.State.WorkloadSnapshot(w).Filter(func(cluster string, labels map[string]string) (bool, bool) {
			return c.Capacity.Cluster(cluster).HasNode(labels)
		}),
	}
	switch {
	case search.Member != "":
		return c.reviewMember(ctx, key, w, owners, search)
	case !provisioned && !queuegate.IsGroup(w):
		c.setObstacle(key, w, nil)
		return nil
	}
	var later time.Time
	if search.Required, later = search.RequiredClusters(owners.DataOn); !later.IsZero() {
		c.State.enqueue(key, time.Until(later))
	}
	decision := c.chooseMember(key, w, owners, search)
	switch {
	case decision.Scheduled():
		_, err = c.setMember(ctx, w, &decision.Clusters[0].Name)
	case !decision.Deferred:
		c.setObstacle(key, w, &decision)
	}
	return err
}

// chooseMember finds a member, and reserves a group's capacity there until settleCapacity sees what was stored.
func (c *Controller) chooseMember(key object.Key, w *kueue.Workload, owners queuegate.WorkloadOwners, search queuegate.Search) (decision placement.Decision) {
	switch {
	case owners.Pending:
		// The reconcile of that owner enqueues the Workload again.
		return placement.Decision{Deferred: true}
	case owners.Unselected != "":
		return placement.Decision{Message: "no policy selects the pod " + owners.Unselected}
	}
	pods, err := queuegate.Pods(w, c.State.WorkloadSnapshot(w).Flavor, owners.Succeeded, nil)
	if err != nil {
		return placement.Decision{Message: err.Error()}
	}
	needs := capacity.Workload{Key: sharedKey(key), Components: pods}
	c.Fleet.Decide(needs, owners.Unfinished[0].Binding, func(available func(string) (int64, bool), peers placement.Peers) {
		if search.AvailableReplicas = available; search.Member == "" {
			// The peers of a group that moves would be its own pods, on the member that it leaves.
			search.Peers = peers
		}
		if decision = search.Choose(); decision.Scheduled() && !search.Provisioned {
			c.Capacity.Reserve(needs, decision.Clusters)
		} else if decision.InsufficientCapacity || decision.Deferred {
			c.State.enqueue(key, capacityRetry)
		}
	})
	return decision
}

// reviewMember takes a Workload off a member that it can no longer use.
func (c *Controller) reviewMember(ctx context.Context, key object.Key, w *kueue.Workload, owners queuegate.WorkloadOwners, search queuegate.Search) error {
	state, why, later := search.CheckMember()
	if !later.IsZero() {
		c.State.enqueue(key, time.Until(later))
	}
	evicted := state == queuegate.Unhealthy || state == queuegate.Tainted
	if state == queuegate.Usable || evicted && failover.Outage(search.Clusters) != nil {
		c.forget(key)
		return nil
	}
	var next *string
	if decision := c.chooseMember(key, w, owners, search); decision.Scheduled() {
		next = &decision.Clusters[0].Name
	}
	if next == nil && (state == queuegate.Unhealthy || state == queuegate.Deselected || state == queuegate.Tainted && !search.Provisioned) {
		c.Recorder.Warning(w, "EvictWorkloadFromClusterFailed", fmt.Sprintf("Stays on %s although %s: no other cluster can take over.", search.Member, why))
		c.Fleet.ReleaseEviction(sharedKey(key))
		c.State.enqueue(key, evictionRetry)
		return nil
	}
	if evicted && !c.Fleet.RequestEviction(sharedKey(key)) {
		return nil
	}

	message := fmt.Sprintf("The member %s can no longer be used: %s", search.Member, why)
	var err error
	if search.Provisioned {
		evicted := w.DeepCopy()
		workload.Evict(evicted, kueue.ReasonMemberLost, message, search.Now)
		_, err = c.updateStatus(ctx, evicted)
	} else if w, err = c.setMember(ctx, w, nil); err == nil && next != nil {
		// The name cannot be changed in one write.
		_, err = c.setMember(ctx, w, next)
	}
	if err != nil {
		return err
	}
	c.Fleet.ReleaseEviction(sharedKey(key))
	klog.InfoS("A Workload leaves its member", "workload", klog.KObj(w), "cluster", search.Member, "why", why)
	c.Recorder.Warning(w, kueue.ReasonMemberLost, message)
	return nil
}

func (c *Controller) setMember(ctx context.Context, w *kueue.Workload, member *string) (*kueue.Workload, error) {
	next := w.DeepCopy()
	next.Status.ClusterName = nil
	if member != nil {
		next.Status.ClusterName = new(*member)
	}
	return c.updateStatus(ctx, next)
}

func (c *Controller) updateStatus(ctx context.Context, next *kueue.Workload) (*kueue.Workload, error) {
	if err := c.Client.Status().Update(ctx, next); err != nil {
		return nil, fmt.Errorf("writing the Workload's status: %w", err)
	}
	c.store(next, false)
	return next, nil
}

// settleCapacity holds capacity on a group's member for those of its pods whose own bindings do not yet.
func (c *Controller) settleCapacity(key object.Key) {
	needs := capacity.Workload{Key: sharedKey(key)}
	var targets []workv1alpha2.TargetCluster
	if w := c.State.Workload(key); w != nil && queuegate.IsGroup(w) && queuegate.MayNeedMember(w) && queuegate.MemberOf(w) != "" {
		owners := queuegate.OwnersOf(w, c.Fleet.Owner)
		// Pod sets that cannot be read would not have got a member.
		needs.Components, _ = queuegate.Pods(w, c.State.WorkloadSnapshot(w).Flavor, owners.Succeeded, owners.Placed)
		targets = []workv1alpha2.TargetCluster{{Name: queuegate.MemberOf(w)}}
	}
	c.Capacity.Commit(needs, targets)
}

// setObstacle has the bindings of a Workload's owners say why it has no member.
func (c *Controller) setObstacle(key object.Key, w *kueue.Workload, obstacle *placement.Decision) {
	c.Fleet.ReleaseEviction(sharedKey(key))
	c.Fleet.Enqueue(c.State.SetObstacle(w, obstacle)...)
}

func (c *Controller) forget(key object.Key) {
	c.Fleet.ReleaseEviction(sharedKey(key))
	c.State.ClearObstacle(key)
}
