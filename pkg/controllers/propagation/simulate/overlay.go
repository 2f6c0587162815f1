package simulate

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// origin is the hub as it was when each part of it was first read, so that two simulations start from the same state.
type origin struct {
	Hub

	lists   map[schema.GroupVersionKind][]any
	objects map[object.Key]storedObject
}

// storedObject is an object's binding and Withdrawal. The rest is set once it has been read in full.
type storedObject struct {
	reconcile.Objects

	complete bool
	works    []*workv1alpha1.Work
	// rendered is set if the Works are of that binding.
	rendered bool
}

func newOrigin(hub Hub) *origin {
	o := &origin{Hub: hub, lists: map[schema.GroupVersionKind][]any{}, objects: map[object.Key]storedObject{}}
	for _, key := range append(hub.Store.Bindings.Keys(), hub.Store.Withdrawals.Keys()...) {
		o.objects[key] = storedObject{Objects: o.current(key)}
	}
	return o
}

func (o *origin) current(key object.Key) reconcile.Objects {
	return reconcile.Objects{Binding: o.Store.Bindings.Get(key), Withdrawal: o.Store.Withdrawals.Get(key)}
}

// list returns the objects of a kind that a Store's handler is to be given.
func (o *origin) list(empty client.Object) (kind schema.GroupVersionKind, objects []any, err error) {
	if kind, err = apiutil.GVKForObject(empty, o.Scheme); err != nil {
		return kind, nil, err
	}
	switch empty.(type) {
	case *clusterv1alpha1.Cluster, *workv1alpha2.ResourceBinding, *workv1alpha2.ClusterResourceBinding, *flotillav1alpha1.Withdrawal:
		// The live Store has these ready, with its own writes.
		return kind, nil, nil
	}
	if _, listed := o.lists[kind]; !listed {
		if o.lists[kind], err = o.List(empty); err != nil {
			return kind, nil, fmt.Errorf("reading the objects of the kind %s: %w", kind.Kind, err)
		}
	}
	return kind, o.lists[kind], nil
}

// read returns an object's binding, Withdrawal and Works, which it reads at one time.
func (o *origin) read(key object.Key) storedObject {
	stored, known := o.objects[key]
	if stored.complete {
		return stored
	}
	if known {
		stored.Objects = o.current(key)
	}
	stored.complete, stored.works, stored.rendered = true, o.Works.Of(key), reconcile.SameSpec(o.Store.Memory(key).Binding, stored.Binding)
	// A member may not have reported again, since the hub started, the retentions that are on record.
	for i, work := range stored.works {
		for _, entry := range stored.Entries() {
			token := withdrawal.Token(entry)
			if withdrawal.Retained(entry) && entry.Cluster == workstore.ClusterOf(work) && work.Annotations[flotillav1alpha1.WithdrawalAnnotation] == token {
				stored.works[i] = withStatus(work, workv1alpha1.WorkStatus{Withdrawn: token, Retention: entry.Retention})
			}
		}
	}
	o.objects[key] = stored
	return stored
}

func withStatus(work *workv1alpha1.Work, status workv1alpha1.WorkStatus) *workv1alpha1.Work {
	reported := *work
	reported.Status = status
	return &reported
}

// overlay is the origin's Works with those of a simulation laid over them.
type overlay struct {
	from      *origin
	published map[object.Key][]*workv1alpha1.Work
	// removals holds, by object and cluster, the latest removal that was published.
	removals map[object.Key]map[string]plan.Removal
}

func newOverlay(from *origin) *overlay {
	return &overlay{from: from, published: map[object.Key][]*workv1alpha1.Work{}, removals: map[object.Key]map[string]plan.Removal{}}
}

func (*overlay) IsOpen() bool                          { return true }
func (o *overlay) Cluster(name string) *workstore.View { return o.from.Works.Cluster(name) }

func (o *overlay) Of(key object.Key) []*workv1alpha1.Work {
	if published, own := o.published[key]; own {
		return published
	}
	return o.from.read(key).works
}

// Publish keeps the very Work that it has if that is unchanged, so that memory follows what changes.
func (o *overlay) Publish(key object.Key, rendered []*workv1alpha1.Work) {
	stored := map[string]*workv1alpha1.Work{}
	for _, work := range o.Of(key) {
		stored[work.Namespace] = work
	}
	for i, work := range rendered {
		switch was := stored[work.Namespace]; {
		case was == nil || was.UID != work.UID:
			work.Generation = 1
		case workstore.Unchanged(was, work):
			rendered[i] = was
		default:
			work.Generation, work.Status = was.Generation+1, was.Status
		}
		if work.DeletionTimestamp != nil {
			if o.removals[key] == nil {
				o.removals[key] = map[string]plan.Removal{}
			}
			o.removals[key][workstore.ClusterOf(work)] = plan.RemovalOf(work)
		}
	}
	slices.SortFunc(rendered, func(a, b *workv1alpha1.Work) int { return strings.Compare(a.Namespace, b.Namespace) })
	o.published[key] = rendered
}
