package propagation

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// presences tells the queue's controllers when to ask again.
type presences struct {
	listeners []func(object.Key)

	// mu is held while an answer is worked out, so that a change is either seen by it or told after it.
	mu sync.Mutex
	// awaited are the objects that were last said to be Running.
	awaited sets.Set[object.Key]
}

// Presence implements queue.Fleet.
func (c *Controller) Presence(key object.Key, template metav1.Object) queueing.Presence {
	c.presences.mu.Lock()
	defer c.presences.mu.Unlock()
	presence := c.presence(key, template)
	if presence == queueing.Running {
		c.presences.awaited.Insert(key)
	}
	return presence
}

// OnPresence implements queue.Fleet.
func (c *Controller) OnPresence(changed func(object.Key)) {
	c.presences.listeners = append(c.presences.listeners, changed)
}

func (c *Controller) presence(key object.Key, asked metav1.Object) queueing.Presence {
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

func (s *presences) hooks(c *Controller) hooks {
	return hooks{run: func(ctx context.Context) {
		select {
		case <-c.Works.Opened():
			s.tellAll()
		case <-ctx.Done():
		}
	}}
}

// tell announces that the answer for an object may have changed: always for a queued one, else if it is awaited.
func (s *presences) tell(key object.Key, queued bool) {
	if !queuegate.Applies(key.GroupKind()) {
		return
	}
	s.mu.Lock()
	awaited := s.awaited.Has(key)
	s.awaited.Delete(key)
	s.mu.Unlock()
	if awaited || queued {
		for _, changed := range s.listeners {
			changed(key)
		}
	}
}

func (s *presences) tellAll() {
	s.mu.Lock()
	keys := s.awaited.UnsortedList()
	s.mu.Unlock()
	for _, key := range keys {
		s.tell(key, false)
	}
}
