package workstore

import (
	"context"
	"maps"
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// View is what the agent of one cluster sees of a Store.
type View struct {
	store     *Store
	namespace string
}

type subscriber struct {
	changed func(object.Key)
}

// Cluster returns the view of one cluster, which need not have any Works yet.
func (s *Store) Cluster(name string) *View {
	return &View{store: s, namespace: clusterv1alpha1.ExecutionNamespacePrefix + name}
}

// Get returns the cluster's Work for an object, or nil.
func (v *View) Get(key object.Key) *workv1alpha1.Work {
	v.store.mu.RLock()
	defer v.store.mu.RUnlock()
	return v.store.find(v.namespace, key)
}

// Keys returns the objects that the cluster has a Work for, in no order.
func (v *View) Keys() []object.Key {
	v.store.mu.RLock()
	defer v.store.mu.RUnlock()
	cluster := v.store.namespaces[v.namespace]
	if cluster == nil {
		return nil
	}
	return slices.Collect(maps.Keys(cluster.works))
}

// Subscribe has changed called whenever Publish adds, changes or removes one of the cluster's Works, but not for a
// change of status. It runs in the publisher's goroutine, outside the store's locks, and should not block. A call
// that is already on its way can still arrive after cancel.
func (v *View) Subscribe(changed func(object.Key)) (cancel func()) {
	listener := &subscriber{changed: changed}
	v.store.mu.Lock()
	defer v.store.mu.Unlock()
	v.store.subscribers.add(v.namespace, listener)
	return func() {
		v.store.mu.Lock()
		defer v.store.mu.Unlock()
		v.store.subscribers.remove(v.namespace, listener)
	}
}

// Report sets the status of a Work. It does nothing if the Work is gone, has another UID or has that status already.
func (v *View) Report(ctx context.Context, key object.Key, about *workv1alpha1.Work, status workv1alpha1.WorkStatus) error {
	for ctx.Err() == nil {
		work := v.Get(key)
		if work == nil || work.UID != about.UID {
			return nil
		}
		if _, err := v.store.UpdateStatus(key, work, status, Anyone); err == nil {
			return nil
		}
	}
	return ctx.Err()
}
