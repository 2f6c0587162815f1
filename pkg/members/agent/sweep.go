package agent

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/agent/remote"
)

const (
	// A sweep that has missed some kinds tries those again after a time that grows between these.
	firstSweepRetry = 2 * time.Second
	lastSweepRetry  = 5 * time.Minute
	// sweepDelay lets the watches of every kind, which break together, share one sweep.
	sweepDelay = 5 * time.Second
)

// search is one list of a sweep.
type search struct {
	remote.Resource
	released bool
}

// findUnnamed looks through every kind for copies with no Work: at the start, and whenever the member may have come
// back with another state. There may be no Work of such a copy's kind at all, and so no watch to show it.
func (a *agent) findUnnamed(ctx context.Context) {
	done, delay := sets.New[search](), firstSweepRetry
	for {
		var retry <-chan time.Time
		if err := a.sweep(ctx, done); err != nil {
			klog.FromContext(ctx).V(2).Info("Cannot look everywhere for copies that no Work names", "err", err)
			retry, delay = time.After(delay), min(2*delay, lastSweepRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-a.unnamedTracker.broken:
			select {
			case <-ctx.Done():
				return
			case <-time.After(sweepDelay):
			}
			select {
			case <-a.unnamedTracker.broken:
			default:
			}
			done, delay = sets.New[search](), firstSweepRetry
		}
	}
}

// sweep makes the searches that are not done. A group that cannot be discovered does not hold up the rest.
func (a *agent) sweep(ctx context.Context, done sets.Set[search]) error {
	resources, failure := a.client.Stored(ctx)
	for _, released := range []bool{false, true} {
		for _, resource := range resources {
			next := search{resource, released}
			if done.Has(next) || object.ReservedKind(resource.GroupKind()) {
				continue
			}
			if err := a.search(ctx, next); ctx.Err() != nil {
				return nil
			} else if err != nil {
				failure = errors.Join(failure, err)
			} else {
				done.Insert(next)
			}
		}
	}
	return failure
}

func (a *agent) search(ctx context.Context, s search) error {
	selector := a.watches.Selector
	if s.released {
		selector = flotillav1alpha1.PreservedLabel + "=true"
	} else if len(a.watches.Started(s.GroupKind())) > 0 {
		return nil
	}
	items, err := a.client.List(ctx, s.Resource, metav1.NamespaceAll, selector)
	for i, item := range items {
		key := object.Key{Group: s.Group, Kind: s.Kind, Namespace: item.Namespace, Name: item.Name}
		if _, ours := a.leftoverOf(s.Resource, &items[i]); !ours || a.Source.Get(key) != nil {
			continue
		}
		if s.released {
			a.unnamedTracker.set(key, unnamedCopy{released: &s.Resource})
			a.queue.later(key)
		} else {
			// The watch queues its objects once it has listed them.
			_, _ = a.watches.Of(ctx, s.Resource)
		}
	}
	return err
}
