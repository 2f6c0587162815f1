package agent

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
)

// A hub that has accepted an unnamed copy may restart, so it is reminded after a time that grows between these.
const (
	firstReminder = 10 * time.Second
	lastReminder  = time.Hour
)

// ReasonUnnamed is that of the Event about a copy that no Work names.
const ReasonUnnamed = "UnnamedCopy"

// UnnamedMessage returns the message of that Event.
func UnnamedMessage(key object.Key) string {
	return key.String() + " has this hub's stamp, but the hub does not know it. It is left as it is."
}

// unnamedTracker is what the agent knows of copies with no Work, beyond what its watches show.
type unnamedTracker struct {
	// broken receives when a watch has been broken.
	broken chan struct{}
	byKey  sync.Map
}

type unnamedCopy struct {
	// released is the resource of a copy that no watch shows, as it has lost its stamp.
	released *remote.Resource
	// remindAt is when to tell the hub again, and interval how long that was after the last time.
	remindAt time.Time
	interval time.Duration
}

func (s *unnamedTracker) get(key object.Key) unnamedCopy {
	stored, _ := s.byKey.Load(key)
	known, _ := stored.(unnamedCopy)
	return known
}

func (s *unnamedTracker) set(key object.Key, known unnamedCopy) { s.byKey.Store(key, known) }

func (s *unnamedTracker) watchBroken() { task.Notify(s.broken) }

// checkUnnamed handles a key that has no Work. It never changes the member: if the copy is to go, the hub sends a
// terminating Work.
func (a *agent) checkUnnamed(ctx context.Context, key object.Key) error {
	state, known := a.stateOf(key), a.unnamedTracker.get(key)
	if state.reported != nil {
		// A Work has just gone. A create that was delayed may still bring its copy.
		known = unnamedCopy{}
		if len(a.watches.Started(key.GroupKind())) == 0 {
			if resource, err := a.client.Find(ctx, key.GroupKind().WithVersion("")); err == nil {
				_, _ = a.watches.Of(ctx, resource)
			}
		}
	}
	*state = objectState{unnamed: state.unnamed}
	suspect := known.released
	for resource, copies := range a.watches.Started(key.GroupKind()) {
		copies.Missed(key)
		copies.Forget(key)
		if cached := copies.Get(key).Current; cached != nil && a.placed(cached) {
			suspect = &resource
		}
	}
	if suspect != nil {
		if remember, err := a.reportUnnamed(ctx, key, *suspect, state, known); remember || err != nil {
			return err
		}
	}
	a.setUnnamed(state, false)
	a.unnamedTracker.byKey.Delete(key)
	a.forget(key)
	return nil
}

// reportUnnamed tells the hub of a copy that seems to have no Work, and reports whether the agent has to keep track of it.
func (a *agent) reportUnnamed(ctx context.Context, key object.Key, resource remote.Resource, state *objectState, known unnamedCopy) (bool, error) {
	if state.unnamed {
		return true, nil
	}
	if wait := time.Until(known.remindAt); wait > 0 {
		a.queue.after(key, wait, backlog)
		return true, nil
	}
	// The watch may be behind a withdrawal that has just been confirmed.
	live, err := a.client.Object(resource, key).Get(ctx)
	if live == nil {
		return false, err
	}
	found, ours := a.leftoverOf(resource, live)
	if !ours || a.Source.Get(key) != nil {
		return false, nil
	}
	switch remembered, err := a.Unnamed(ctx, found); {
	case err != nil:
		return false, err
	case remembered:
		known.interval = min(max(2*known.interval, firstReminder), lastReminder)
		known.remindAt = time.Now().Add(known.interval)
		a.unnamedTracker.set(key, known)
		a.queue.after(key, known.interval, backlog)
	case found.Released:
		return false, nil
	default:
		klog.FromContext(ctx).Info("Leaving a copy that no Work names", "object", key)
		a.setUnnamed(state, true)
	}
	return true, nil
}

// leftoverOf describes an object to the hub, if the hub has placed or released it.
func (a *agent) leftoverOf(resource remote.Resource, obj metav1.Object) (found leftover.Copy, ours bool) {
	origin, released := manifest.OriginOf(obj), !a.placed(obj)
	if released {
		origin = manifest.ReleasedFrom(obj)
	}
	return leftover.Copy{
		APIVersion: resource.GroupVersion().String(), Kind: resource.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		TemplateUID: types.UID(origin.Template), WorkUID: types.UID(origin.Work), Released: released,
	}, origin.Hub == a.HubID && obj.GetDeletionTimestamp() == nil && metav1.GetControllerOfNoCopy(obj) == nil
}

// placed tells this hub's copies from what controllers derive from them, such as a Service's EndpointSlices, which
// inherit the stamp.
func (a *agent) placed(obj metav1.Object) bool {
	return obj.GetLabels()[flotillav1alpha1.HubLabel] == a.HubID && obj.GetDeletionTimestamp() == nil &&
		obj.GetAnnotations()[flotillav1alpha1.AppliedHashAnnotation] != "" && metav1.GetControllerOfNoCopy(obj) == nil
}

func (a *agent) setUnnamed(state *objectState, unnamed bool) {
	switch {
	case unnamed && !state.unnamed:
		a.metrics.unnamed.Inc()
	case !unnamed && state.unnamed:
		a.metrics.unnamed.Dec()
	}
	state.unnamed = unnamed
}
