package templates

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
)

// Draft is a Watcher's objects with proposed ones laid over them. Its writes stay in memory, and it reads a kind that
// the Watcher lacks from the API server, without starting a watch. It is for one goroutine.
type Draft struct {
	// ctx bounds the reads that Get and Keys may have to make.
	ctx  context.Context
	live *Watcher
	// nextVersion returns a resource version that is later than any other.
	nextVersion func() string
	err         error

	// watches have no objects while their kind has only been read by name.
	watches  map[schema.GroupKind]map[string]*watch
	proposed map[object.Key]*unstructured.Unstructured
	// seen holds each object, by version, as it was first read or last written. It is nil there if it is absent.
	seen map[object.Key]map[string]*unstructured.Unstructured
}

// Draft returns a Draft that can be used until ctx ends.
func (w *Watcher) Draft(ctx context.Context, nextVersion func() string) *Draft {
	return &Draft{
		ctx: ctx, live: w, nextVersion: nextVersion, watches: map[schema.GroupKind]map[string]*watch{},
		proposed: map[object.Key]*unstructured.Unstructured{}, seen: map[object.Key]map[string]*unstructured.Unstructured{},
	}
}

// Propose lays an object over the stored one, if there is any.
func (d *Draft) Propose(template *unstructured.Unstructured) {
	key := object.KeyOf(template)
	d.proposed[key] = template
	delete(d.seen, key)
}

// Remove hides the stored object, if there is any.
func (d *Draft) Remove(key object.Key) {
	d.proposed[key] = nil
	delete(d.seen, key)
}

// Err returns the first read that failed. What the Draft has said since is not to be trusted.
func (d *Draft) Err() error { return d.err }

func (d *Draft) fail(kind schema.GroupKind, err error) {
	d.err = cmp.Or(d.err, fmt.Errorf("reading the objects of the kind %s: %w", kind, err))
}

// Run implements Source. A Draft has nothing to do in the background.
func (*Draft) Run(context.Context) {}

// Settled implements Source. A Draft never waits for a list.
func (*Draft) Settled() bool { return true }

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

// Want implements Source.
func (d *Draft) Want(kind schema.GroupVersionKind) {
	versions := d.versions(kind.GroupKind())
	if versions[kind.Version] != nil || object.ReservedKind(kind.GroupKind()) {
		return
	}
	resource, served, err := Resolve(d.ctx, d.live.discovery, kind)
	if err != nil {
		d.fail(kind.GroupKind(), err)
	}
	if versions[kind.Version] = (&watch{phase: unserved}); served {
		versions[kind.Version] = &watch{phase: listed, resource: resource}
	}
}

// Get implements Source.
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
		template, seen := d.seen[key][version]
		if !seen {
			template = d.read(key, version, watch)
			d.keep(key, version, template)
		}
		if template != nil {
			found.State, found.ByAPIVersion[template.GetAPIVersion()] = Present, template
			if found.Newest == nil || !assumecache.NotNewer(template, found.Newest) {
				found.Newest = template
			}
		}
	}
	return found
}

func (d *Draft) keep(key object.Key, version string, template *unstructured.Unstructured) {
	if d.seen[key] == nil {
		d.seen[key] = map[string]*unstructured.Unstructured{}
	}
	d.seen[key][version] = template
}

func (d *Draft) read(key object.Key, version string, watch *watch) *unstructured.Unstructured {
	if proposed, laid := d.proposed[key]; laid {
		if proposed == nil {
			return nil
		}
		// The API server converts only what it has stored, so other versions get the same fields.
		renamed := &unstructured.Unstructured{Object: maps.Clone(proposed.Object)}
		renamed.SetGroupVersionKind(key.GroupKind().WithVersion(version))
		return renamed
	}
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

// Keys implements Source.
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

// Exists implements Source.
func (d *Draft) Exists(_ context.Context, key object.Key, uid types.UID) (bool, error) {
	template := d.Get(key).Newest
	return template != nil && template.GetUID() == uid, nil
}

// PatchMetadata implements Source.
func (d *Draft) PatchMetadata(_ context.Context, template *unstructured.Unstructured, patch MetadataPatch) (*unstructured.Unstructured, error) {
	next := d.next(template)
	next.SetLabels(patched(next.GetLabels(), patch.Labels))
	next.SetAnnotations(patched(next.GetAnnotations(), patch.Annotations))
	if patch.Finalizers != nil {
		next.SetFinalizers(slices.Clone(patch.Finalizers))
	}
	return next, nil
}

// SetReplicas implements Source.
func (d *Draft) SetReplicas(_ context.Context, template *unstructured.Unstructured, replicas int32) (*unstructured.Unstructured, error) {
	next := d.next(template)
	return next, unstructured.SetNestedField(next.Object, int64(replicas), "spec", "replicas")
}

// UpdateStatus implements Source.
func (d *Draft) UpdateStatus(_ context.Context, template *unstructured.Unstructured, status map[string]any) error {
	d.next(template).Object["status"] = status
	return nil
}

// DryRun implements Source.
func (d *Draft) DryRun(ctx context.Context, edited *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return d.live.DryRun(ctx, edited)
}

// next returns the template's next version, for the caller to change.
func (d *Draft) next(template *unstructured.Unstructured) *unstructured.Unstructured {
	next := template.DeepCopy()
	next.SetResourceVersion(d.nextVersion())
	d.keep(object.KeyOf(next), next.GroupVersionKind().Version, next)
	return next
}

func patched(values map[string]string, patch map[string]*string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	for key, value := range patch {
		if delete(values, key); value != nil {
			values[key] = *value
		}
	}
	if len(values) == 0 {
		return nil
	}
	return values
}
