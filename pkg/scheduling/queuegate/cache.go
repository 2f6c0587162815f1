package queuegate

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// Cache holds the part of the queue's state that placement depends on. Each method that changes it returns the
// templates that must be reconciled again.
type Cache struct {
	routes

	// workloads holds only those that a template owns, or once did.
	workloads *assumecache.Cache[*kueue.Workload]
	flavors   *assumecache.Cache[*kueue.ResourceFlavor]
	// obstacles maps the key of each Workload that has no member to the *placement.Decision of its last search.
	obstacles sync.Map
}

// NewCache returns an empty Cache.
func NewCache() *Cache {
	return &Cache{
		routes:    routes{members: map[types.UID]string{}, controllers: map[object.Key]object.Key{}, dependents: map[object.Key]sets.Set[object.Key]{}},
		workloads: assumecache.New[*kueue.Workload](), flavors: assumecache.New[*kueue.ResourceFlavor](),
	}
}

// WorkloadKey returns the key of a Workload in a Cache.
func WorkloadKey(w *kueue.Workload) object.Key {
	return object.Key{Namespace: w.Namespace, Name: w.Name}
}

// Workload returns a Workload, or nil.
func (c *Cache) Workload(key object.Key) *kueue.Workload { return c.workloads.Get(key) }

// WorkloadKeys returns the key of every Workload.
func (c *Cache) WorkloadKeys() []object.Key { return c.workloads.Keys() }

// WorkloadOf returns the Workload of a queued template, and whether the template, which may be nil, is queued.
func (c *Cache) WorkloadOf(key object.Key, template *unstructured.Unstructured) (w *kueue.Workload, queued bool) {
	if template == nil || !Applies(key.GroupKind()) || !queueing.Queued(template) {
		return nil, false
	}
	return c.Workload(object.Key{Namespace: key.Namespace, Name: WorkloadName(template)}), true
}

// Snapshot returns the state for a template, which may be nil. It changes nothing.
func (c *Cache) Snapshot(key object.Key, template *unstructured.Unstructured, get TemplateGetter) Snapshot {
	if w, _ := c.WorkloadOf(key, template); w != nil {
		return c.WorkloadSnapshot(w)
	}
	return Snapshot{Route: c.route(key, template, get)}
}

// WorkloadSnapshot returns the state for the owners of a Workload.
func (c *Cache) WorkloadSnapshot(w *kueue.Workload) Snapshot {
	s := Snapshot{Workload: w, Flavors: map[string]*kueue.ResourceFlavor{}}
	for i := range w.Spec.PodSets {
		for _, name := range flavorsOf(w, w.Spec.PodSets[i].Name) {
			s.Flavors[name] = c.flavors.Get(object.Key{Name: name})
		}
	}
	if obstacle, searched := c.obstacles.Load(WorkloadKey(w)); searched {
		s.Searched, s.Obstacle = true, obstacle.(*placement.Decision)
	}
	return s
}

// UpdateWorkload takes a Workload from a watch or from a write. dispatch is set if its member must be looked at again.
func (c *Cache) UpdateWorkload(w *kueue.Workload, deleted bool) (owners []object.Key, dispatch bool) {
	key, owners := WorkloadKey(w), Owners(w)
	if len(owners) == 0 && c.workloads.Get(key) == nil {
		return nil, false
	}
	if deleted {
		c.workloads.Delete(key, w)
		return owners, MayNeedMember(w)
	}
	switch before, stored := c.workloads.Put(key, w); {
	case !stored:
		return nil, false
	case before == nil:
		return owners, MayNeedMember(w)
	case Differs(before, w):
		return append(owners, Owners(before)...), MayNeedMember(w) || MayNeedMember(before)
	default:
		return changedOwners(before, w), MayNeedMember(w) || MayNeedMember(before)
	}
}

// changedOwners returns the templates that own only one of two versions of a Workload.
func changedOwners(before, after *kueue.Workload) []object.Key {
	type owner struct {
		key object.Key
		uid types.UID
	}
	of := func(w *kueue.Workload) sets.Set[owner] {
		owners := sets.New[owner]()
		for _, ref := range w.OwnerReferences {
			if key, queueable := OwnerKey(w, ref); queueable {
				owners.Insert(owner{key, ref.UID})
			}
		}
		return owners
	}
	var keys []object.Key
	for changed := range of(before).SymmetricDifference(of(after)) {
		keys = append(keys, changed.key)
	}
	return keys
}

// UpdateFlavor takes a ResourceFlavor from a watch.
func (c *Cache) UpdateFlavor(flavor *kueue.ResourceFlavor, deleted bool) (owners []object.Key) {
	if key := (object.Key{Name: flavor.Name}); deleted {
		c.flavors.Delete(key, flavor)
	} else {
		c.flavors.Put(key, flavor)
	}
	for _, key := range c.workloads.Keys() {
		if w := c.workloads.Get(key); w != nil && workload.Reserved(w) && !workload.Finished(w) {
			owners = append(owners, Owners(w)...)
		}
	}
	return owners
}

// SetObstacle records why no member fits a Workload. The obstacle is nil if the Workload needs none.
func (c *Cache) SetObstacle(w *kueue.Workload, obstacle *placement.Decision) (owners []object.Key) {
	if before, searched := c.obstacles.Swap(WorkloadKey(w), obstacle); searched && reflect.DeepEqual(before, obstacle) {
		return nil
	}
	return Owners(w)
}

// ClearObstacle is for a Workload that no longer looks for a member.
func (c *Cache) ClearObstacle(key object.Key) { c.obstacles.Delete(key) }
