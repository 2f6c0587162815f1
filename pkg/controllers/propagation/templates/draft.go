package templates

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// Draft is a Watcher's objects with proposed ones laid over them. It reads a kind that the Watcher lacks
// from the API server, without starting a watch. It is for one goroutine.
type Draft struct {
	// ctx bounds the reads that Get and Keys may have to make.
	ctx  context.Context
	live *Watcher
	err  error

	// watches have no objects while their kind has only been read by name.
	watches map[schema.GroupKind]map[string]*watch
	// stored holds each object as it was first read, or nil if it was absent.
	stored map[versionedKey]*unstructured.Unstructured
	// proposed holds nil for an object that is to be deleted. assumed holds the later writes to an object, by version.
	proposed map[object.Key]*unstructured.Unstructured
	assumed  map[object.Key]map[string]*unstructured.Unstructured
}

type versionedKey struct {
	object.Key
	version string
}

// Draft returns a Draft that can be used until ctx ends.
func (w *Watcher) Draft(ctx context.Context) *Draft {
	return &Draft{
		ctx: ctx, live: w, watches: map[schema.GroupKind]map[string]*watch{}, stored: map[versionedKey]*unstructured.Unstructured{},
		proposed: map[object.Key]*unstructured.Unstructured{}, assumed: map[object.Key]map[string]*unstructured.Unstructured{},
	}
}

// Propose lays an object over the stored one, in every version. A nil template hides it.
func (d *Draft) Propose(key object.Key, template *unstructured.Unstructured) {
	d.proposed[key] = template
	delete(d.assumed, key)
}

// Assume keeps the result of a write to one version of an object.
func (d *Draft) Assume(template *unstructured.Unstructured) {
	key := object.KeyOf(template)
	if d.assumed[key] == nil {
		d.assumed[key] = map[string]*unstructured.Unstructured{}
	}
	d.assumed[key][template.GroupVersionKind().Version] = template
}

// Reset drops what was proposed and assumed, and keeps what has been read.
func (d *Draft) Reset() {
	clear(d.proposed)
	clear(d.assumed)
}

// Err returns the first read that failed. What the Draft has said since is not to be trusted.
func (d *Draft) Err() error { return d.err }

func (d *Draft) fail(kind schema.GroupKind, err error) {
	d.err = cmp.Or(d.err, fmt.Errorf("reading the objects of the kind %s: %w", kind, err))
}

func (d *Draft) versions(kind schema.GroupKind) map[string]*watch {
	if d.watches[kind] == nil {
		d.watches[kind] = map[string]*watch{}
		d.live.mu.RLock()
		defer d.live.mu.RUnlock()
		for version, live := range d.live.watches[kind] {
			d.watches[kind][version] = &watch{phase: live.phase, resource: live.resource, objects: live.objects}
		}
	}
	return d.watches[kind]
}

// Want implements Reader.
func (d *Draft) Want(kind schema.GroupVersionKind) {
	versions := d.versions(kind.GroupKind())
	if versions[kind.Version] != nil || object.ReservedKind(kind.GroupKind()) {
		return
	}
	resource, served, err := NewResolver(d.live.discovery).Watchable(d.ctx, kind)
	if err != nil {
		d.fail(kind.GroupKind(), err)
	}
	if versions[kind.Version] = (&watch{phase: unserved}); served {
		versions[kind.Version] = &watch{phase: listed, resource: resource}
	}
}

// Get implements Reader.
func (d *Draft) Get(key object.Key) Lookup {
	found, proposed := Lookup{ByAPIVersion: map[string]*unstructured.Unstructured{}}, d.proposed[key]
	for version, watch := range d.versions(key.GroupKind()) {
		switch {
		case watch.phase == listing:
			return Lookup{State: Unknown}
		case watch.phase == unserved && (proposed == nil || proposed.GroupVersionKind().Version != version):
			// A proposed object's kind may come with a proposed CRD.
			continue
		}
		found.State = max(found.State, Absent)
		if template := d.version(key, version, watch); template != nil {
			found.add(template)
		}
	}
	return found
}

func (d *Draft) version(key object.Key, version string, watch *watch) *unstructured.Unstructured {
	if assumed := d.assumed[key][version]; assumed != nil {
		return assumed
	}
	if proposed, laid := d.proposed[key]; laid {
		if proposed == nil {
			return nil
		}
		// The API server converts only what it has stored, so other versions get the same fields.
		renamed := &unstructured.Unstructured{Object: maps.Clone(proposed.Object)}
		renamed.SetGroupVersionKind(key.GroupKind().WithVersion(version))
		return renamed
	}
	template, known := d.stored[versionedKey{key, version}]
	if !known {
		template = d.read(key, watch)
		d.stored[versionedKey{key, version}] = template
	}
	return template
}

func (d *Draft) read(key object.Key, watch *watch) *unstructured.Unstructured {
	if watch.objects != nil {
		return watch.objects.Get(key)
	}
	if len(content.IsPathSegmentName(key.Name))+len(content.IsPathSegmentName(key.Namespace)) > 0 {
		// A selector or a script may name anything.
		return nil
	}
	template, err := d.live.client.Resource(watch.resource).Namespace(key.Namespace).Get(d.ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		if !apierrors.IsNotFound(err) {
			d.fail(key.GroupKind(), err)
		}
		return nil
	}
	return trim(template)
}

// Keys implements Reader.
func (d *Draft) Keys(kind schema.GroupKind) []object.Key {
	var keys []object.Key
	for _, watch := range d.versions(kind) {
		if watch.phase == listed && watch.objects == nil {
			d.list(kind, watch)
		}
		if watch.objects != nil {
			keys = append(keys, watch.objects.Keys()...)
		}
	}
	for key := range d.proposed {
		if key.GroupKind() == kind {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *Draft) list(kind schema.GroupKind, watch *watch) {
	watch.objects = assumecache.New[*unstructured.Unstructured]()
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return d.live.client.Resource(watch.resource).List(ctx, options)
	})
	if err := pages.EachListItemWithAlloc(d.ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		template := trim(item.(*unstructured.Unstructured))
		watch.objects.Put(object.KeyOf(template), template)
		return nil
	}); err != nil {
		d.fail(kind, err)
	}
}
