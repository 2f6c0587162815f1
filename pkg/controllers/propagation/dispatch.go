package propagation

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// Started implements dispatch.Fleet.
func (c *Controller) Started() <-chan struct{} { return c.started }

// Clusters implements dispatch.Fleet.
func (c *Controller) Clusters() []*clusterv1alpha1.Cluster { return c.fleet.Load().list }

// Enqueue implements dispatch.Fleet.
func (c *Controller) Enqueue(keys ...object.Key) {
	if len(keys) > 0 {
		c.specQueue.AddWithOpts(c.urgency(), keys...)
	}
}

// EnqueueOwners implements dispatch.Fleet.
func (c *Controller) EnqueueOwners(urgent bool, keys ...object.Key) {
	keys = slices.DeleteFunc(keys, func(key object.Key) bool { return c.bindings.Get(key) == nil && len(c.policies.Candidates(key)) == 0 })
	if urgent {
		c.Enqueue(keys...)
	} else {
		c.specQueue.AddWithOpts(backlog, keys...)
	}
}

// WatchKinds implements dispatch.Fleet.
func (c *Controller) WatchKinds(kinds ...schema.GroupVersionKind) {
	for _, kind := range kinds {
		c.templates.Want(kind)
	}
}

// Decide implements dispatch.Fleet.
func (c *Controller) Decide(needs capacity.Workload, lead *binding.Binding, decide func(func(string) (int64, bool), placement.Peers)) {
	c.scheduler.deciding.Lock()
	defer c.scheduler.deciding.Unlock()
	decide(c.scheduler.measure(needs), c.scheduler.groups.Peers(binding.Key(lead), lead.Spec.WorkloadAffinityGroups))
}

// RequestEviction implements dispatch.Fleet.
func (c *Controller) RequestEviction(key object.Key, retry func()) bool {
	c.evictions.pacer.retries.Store(key, retry)
	return c.evictions.pacer.ask(key)
}

// ReleaseEviction implements dispatch.Fleet.
func (c *Controller) ReleaseEviction(key object.Key) {
	c.evictions.pacer.leave(key)
	c.evictions.pacer.retries.Delete(key)
}

// Owner implements dispatch.Fleet.
func (c *Controller) Owner(key object.Key, member string) queuegate.OwnerStatus {
	p := &pass{Controller: c, key: key, view: c.fleet.Load(), found: c.templates.Get(key), binding: c.bindings.Get(key)}
	p.choose()
	b, status := p.binding, queuegate.OwnerStatus{Template: p.template, Unknown: p.found.State == templates.Unknown, Selected: p.policy != nil}
	if p.policy == nil || !bound(p) || b.Spec.Placement == nil || match.ClaimOn(b) != p.holder() {
		return status
	}
	status.Owner = queuegate.Owner{Binding: b, Clocks: c.evictions.clocks(key), Unreported: p.unreported(b, time.Now()).Len() > 0}
	if status.Finished = c.progress(key, b, p.view)[member].Finished; member == "" {
		status.DataOn = p.dataOf(b)
	}
	return status
}

// Presence implements dispatch.Fleet.
func (c *Controller) Presence(key object.Key, asked metav1.Object) queueing.Presence {
	if !c.Works.IsOpen() {
		return queueing.Running
	}
	// A pass is registered before it reads its template. So one that begins after the check below sees this version,
	// or a later one.
	p := &pass{Controller: c, key: key, found: c.templates.Get(key)}
	behind := asked != nil && p.found.State != templates.Unserved && (p.found.Newest == nil || !assumecache.NotNewer(asked, p.found.Newest))
	c.mu.RLock()
	_, passing := c.passes[key]
	p.binding, p.withdrawal, p.view = c.bindings.Get(key), c.withdrawals.Get(key), c.fleet.Load()
	if previous := c.outcomes[key]; previous != nil {
		p.last = previous.binding
	}
	c.mu.RUnlock()
	if passing || behind || p.found.State == templates.Unknown {
		return queueing.Running
	}

	p.choose()
	// heir is an object that has taken the name of the one in question, and is no concern of the queue.
	var heir types.UID
	if asked == nil && p.template != nil && !c.queued(key, p.template) {
		heir = p.template.GetUID()
	}
	placeable := p.policy != nil && heir == "" && !queuegate.Stopped(p.template) && !c.finished(p.template)
	switch {
	case placeable || p.runs(p.binding, heir) || p.runs(p.last, heir) || p.removing(heir):
		return queueing.Running
	case p.binding == nil:
		return queueing.Unbound
	}
	return queueing.Gone
}

// runs reports whether a binding, which may be nil, wants an unfinished copy on a member that is not lost.
func (p *pass) runs(b *binding.Binding, except types.UID) bool {
	if b == nil || b.Spec.Resource.UID == except {
		return false
	}
	progress := p.progress(p.key, b, p.view)
	for cluster := range binding.WantedClusters(b) {
		if !progress[cluster].Finished && !failover.ClusterLost(p.view.byName[cluster]) {
			return true
		}
	}
	return false
}

// removing reports whether a member that is not lost has yet to confirm a removal.
func (p *pass) removing(except types.UID) bool {
	for _, entry := range p.entries() {
		if cluster := p.view.byName[entry.Cluster]; entry.TemplateUID != except && !withdrawal.Idle(entry) &&
			!failover.ClusterLost(cluster) && cluster.UID == entry.ClusterUID {
			return true
		}
	}
	return false
}
