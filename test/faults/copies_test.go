package faults

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/faults/check"
)

const retryPause = 200 * time.Millisecond

// ours selects the workload's templates, their copies, and the claims of its StatefulSet.
var ours = client.HasLabels{policyLabel}

// copyWatch records each state that a copy is in, and each copy that goes from a member.
type copyWatch struct {
	journal *journal

	mu sync.Mutex
	// present has what would be recorded of each copy if it went. rested is the revision of the last rest.
	present   map[types.UID]check.Deletion
	rested    int64
	deletions []check.Deletion
	sightings map[check.Sighting]bool
}

func watchCopies(f *fleet, jobs *jobWatch) *copyWatch {
	c := &copyWatch{journal: f.journal, present: map[types.UID]check.Deletion{}, sightings: map[check.Sighting]bool{}}
	for _, member := range f.members {
		for _, list := range templateLists() {
			follow(member, list, ours, func(ctx context.Context, obj client.Object, gone bool) error {
				jobs.see(member.name, obj)
				if c.see(member.name, obj); gone {
					c.lose(obj.GetUID(), c.journal.now(ctx))
				} else if claim, ok := obj.(*corev1.PersistentVolumeClaim); ok {
					return provision(ctx, member, claim)
				}
				return nil
			})
		}
	}
	return c
}

func (c *copyWatch) see(cluster string, obj client.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last, known := c.present[obj.GetUID()]
	// What counts is how it was when it was deleted: a claim can still be bound after that.
	deleted := obj.GetDeletionTimestamp() != nil
	if known && deleted {
		return
	}
	now := describeCopy(obj)
	last.Object, last.Cluster, last.Serial, last.Owner = obj.GetName(), cluster, now.Serial, obj.GetLabels()[ownerLabel]
	if !now.Released {
		last.Template = now.Template
	}
	if !known && last.Owner != "" {
		last.Settled = c.rested
	}
	claim, isClaim := obj.(*corev1.PersistentVolumeClaim)
	last.Data = isClaim && claim.Status.Phase == corev1.ClaimBound && !deleted
	sighting := sight(cluster, obj)
	last.Pinned = strings.HasPrefix(obj.GetName(), pinned) && (!sighting.Broken || sighting.Canary != "")
	c.present[obj.GetUID()], c.sightings[sighting] = last, true
}

func (c *copyWatch) lose(uid types.UID, noticed int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.present[uid]
	delete(c.present, uid)
	// A Job's copy also goes to make way for its cluster's next share. The check of reruns covers those.
	if last.Noticed = noticed; !strings.HasPrefix(last.Object, jobPrefix) {
		c.deletions = append(c.deletions, last)
	}
}

// rest notes that the members had exactly these copies at a revision, each wanted or not, unless the watches have
// not got that far.
func (c *copyWatch) rest(copies map[types.UID]bool, revision int64) (caughtUp bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !maps.EqualFunc(copies, c.present, func(bool, check.Deletion) bool { return true }) {
		return false
	}
	c.rested = revision
	for uid, last := range c.present {
		if copies[uid] {
			last.Settled = revision
			c.present[uid] = last
		}
	}
	return true
}

// take returns what has been recorded since it was last called.
func (c *copyWatch) take() (deletions []check.Deletion, sightings []check.Sighting) {
	c.mu.Lock()
	defer c.mu.Unlock()
	deletions, sightings, c.deletions = c.deletions, slices.Collect(maps.Keys(c.sightings)), nil
	clear(c.sightings)
	return deletions, sightings
}

// follow shows see each object of one kind on a member until the running spec ends. After an error it lists again,
// which also shows what went while nobody watched.
func follow(member *node, blank client.ObjectList, selector client.ListOption, see func(_ context.Context, _ client.Object, gone bool) error) {
	known := map[types.UID]client.Object{}
	once := func(ctx context.Context) error {
		show := func(obj client.Object, gone bool) error {
			if known[obj.GetUID()] = obj; gone {
				delete(known, obj.GetUID())
			}
			return see(ctx, obj, gone)
		}
		list := blank.DeepCopyObject().(client.ObjectList)
		items, err := itemsOf(ctx, member, list, selector)
		if err != nil {
			return err
		}
		for uid, obj := range known {
			if !slices.ContainsFunc(items, func(item client.Object) bool { return item.GetUID() == uid }) {
				_ = show(obj, true)
			}
		}
		for _, item := range items {
			if err := show(item, false); err != nil {
				return err
			}
		}
		changes, err := member.api.Watch(ctx, list, selector, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
		if err != nil {
			return err
		}
		defer changes.Stop()
		for event := range changes.ResultChan() {
			if event.Type == watch.Error {
				break
			}
			if err := show(event.Object.(client.Object), event.Type == watch.Deleted); err != nil {
				return err
			}
		}
		return nil
	}
	background(func(ctx context.Context) {
		for ; ctx.Err() == nil; time.Sleep(retryPause) {
			_ = once(ctx)
		}
	})
}

func itemsOf(ctx context.Context, server *node, list client.ObjectList, options ...client.ListOption) (items []client.Object, err error) {
	if err := server.api.List(ctx, list, options...); err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		items = append(items, item.(client.Object))
		return nil
	})
	return items, err
}
