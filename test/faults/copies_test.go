package faults

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/test/faults/check"
)

const retryPause = 100 * time.Millisecond

// ours selects the workload's templates, and their copies.
var ours = client.HasLabels{policyLabel}

// copyWatch records each copy that goes from a member.
type copyWatch struct {
	journal *journal

	mu sync.Mutex
	// settled has the last revision at which each copy was at rest.
	settled   map[types.UID]int64
	present   map[types.UID]bool
	deletions []check.Deletion
}

func watchCopies(f *fleet) *copyWatch {
	c := &copyWatch{journal: f.journal, settled: map[types.UID]int64{}, present: map[types.UID]bool{}}
	for _, member := range f.members {
		for _, list := range templateLists() {
			background(func(ctx context.Context) {
				for known := (map[types.UID]client.Object{}); ctx.Err() == nil; time.Sleep(retryPause) {
					c.follow(ctx, member, list.DeepCopyObject().(client.ObjectList), known)
				}
			})
		}
	}
	return c
}

// follow lists one kind, which shows what went while nobody watched, and then watches it for as long as it can.
func (c *copyWatch) follow(ctx context.Context, member *node, list client.ObjectList, known map[types.UID]client.Object) {
	items, err := itemsOf(ctx, member, list, ours)
	if err != nil {
		return
	}
	see := func(obj client.Object, gone bool) {
		uid := obj.GetUID()
		known[uid] = obj
		var noticed int64
		if gone {
			delete(known, uid)
			noticed = c.journal.now(ctx)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.present[uid] = true; gone {
			delete(c.present, uid)
			last := describeCopy(obj)
			c.deletions = append(c.deletions, check.Deletion{
				Object: obj.GetName(), Cluster: member.name, Template: last.Template, Serial: last.Serial,
				Settled: c.settled[uid], Noticed: noticed, Pinned: strings.HasPrefix(obj.GetName(), pinned),
			})
		}
	}
	for uid, obj := range known {
		if !slices.ContainsFunc(items, func(item client.Object) bool { return item.GetUID() == uid }) {
			see(obj, true)
		}
	}
	for _, item := range items {
		see(item, false)
	}
	changes, err := member.api.Watch(ctx, list, ours, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	if err != nil {
		return
	}
	defer changes.Stop()
	for event := range changes.ResultChan() {
		if event.Type == watch.Error {
			return
		}
		see(event.Object.(client.Object), event.Type == watch.Deleted)
	}
}

// rest notes that the members had exactly these copies at a revision, unless the watches have not got that far.
func (c *copyWatch) rest(copies []types.UID, revision int64) (caughtUp bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(copies) != len(c.present) || slices.ContainsFunc(copies, func(uid types.UID) bool { return !c.present[uid] }) {
		return false
	}
	for _, uid := range copies {
		c.settled[uid] = revision
	}
	return true
}

func (c *copyWatch) read() []check.Deletion {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.deletions)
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
