package propagation

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/podsecurity"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// startShare is how long one namespace's overridden objects may keep the Works of all from being served.
const startShare = 20 * time.Second

var (
	errNamespaceUnseen = errors.New("the hub has not yet seen the object's namespace, and so its pod security level")
	errStarting        = errors.New("the hub is starting, and the namespace's overrides have had their share of that time")
)

// confine gives the renderer what the object's namespace allows. done is called once the Works are published.
func (p *pass) confine(in *render.Input) (done func()) {
	if p.key.Namespace == "" {
		return func() {}
	}
	in.Limited = p.Quotas.LimitedResources(p.key.Namespace)
	if in.Content != nil && podsecurity.MayMakePods(p.key.GroupKind()) {
		if namespace := p.templates.Get(object.Key{Kind: namespaceKind.Kind, Name: p.key.Namespace}).Newest; namespace != nil {
			in.PodSecurity = podsecurity.Level(namespace.GetLabels())
		} else {
			in.Problem = cmp.Or(in.Problem, errNamespaceUnseen)
		}
	}

	began, starting := time.Now(), len(in.Overrides)+len(in.Revisions) > 0 && !p.shadow && !p.Works.IsOpen()
	if starting && p.overrides.spendOnStart(p.key.Namespace, 0) > startShare {
		in.Problem = cmp.Or(in.Problem, errStarting)
		p.specQueue.AddWithOpts(priorityqueue.AddOpts{After: startShare, Priority: backlog.Priority}, p.key)
	}
	taken, refused := 0, false
	in.Reserve = func(bytes int) bool {
		if !p.overrides.memory.Take(p.key, taken+bytes, len(in.Clusters)) {
			refused = true
			return false
		}
		taken += bytes
		return true
	}
	return func() {
		if starting {
			p.overrides.spendOnStart(p.key.Namespace, time.Since(began))
		}
		p.specQueue.AddWithOpts(backlog, p.overrides.memory.Settle(p.key, taken, refused)...)
	}
}

// spendOnStart returns the time that a namespace's overridden objects have taken to render before the Works were open.
func (o *overrides) spendOnStart(namespace string, more time.Duration) time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.startTime[namespace] += more
	return o.startTime[namespace]
}

// reviewPodSecurity renders the objects of a Namespace again when its level is first known, or changes.
func (c *Controller) reviewPodSecurity(key object.Key, before, after *unstructured.Unstructured) {
	if !key.IsNamespace() || after == nil || !c.working.Load() ||
		before != nil && podsecurity.Level(before.GetLabels()) == podsecurity.Level(after.GetLabels()) {
		return
	}
	c.enqueueAll(slices.DeleteFunc(c.bindings.Keys(), func(bound object.Key) bool {
		return bound.Namespace != key.Name || !podsecurity.MayMakePods(bound.GroupKind())
	}))
}
