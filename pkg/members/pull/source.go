package pull

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

// subscription has at most one subscriber.
type subscription[T any] struct {
	changed atomic.Pointer[func(T)]
}

// Subscribe implements agent.Source and agent.Kinds.
func (s *subscription[T]) Subscribe(changed func(T)) (cancel func()) {
	s.changed.Store(&changed)
	return func() { s.changed.Store(nil) }
}

func (s *subscription[T]) notify(what T) {
	if changed := s.changed.Load(); changed != nil {
		(*changed)(what)
	}
}

// source is an agent.Source that a reflector fills. It stores each list in one step, which an informer's queue would
// not: an agent that saw a terminating Namespace before the Works in it might delete what is to be preserved.
type source struct {
	subscription[object.Key]
	hub    *protocol.Client
	kinds  *kinds
	echoes echoFilter
	held   *holdings

	mu      sync.RWMutex
	entries map[object.Key]*entry
	// changes and repeats queue the entries whose report has not been sent, and due is notified when there are any.
	changes, repeats []object.Key
	due              chan struct{}
	// urgent holds a value if a change has been queued since the last batch was begun.
	urgent chan struct{}
}

type entry struct {
	work *workv1alpha1.Work
	// reported is the last status that the agent gave for this manifest, whether or not it arrived.
	reported *workv1alpha1.WorkStatus
	// unsent is set while that status waits for a batch.
	unsent bool
	// repeated is set until a Work that was unchanged in a new list has been reported again.
	repeated bool
}

func newSource(hub *protocol.Client) *source {
	s := &source{hub: hub, kinds: newKinds(hub), entries: map[object.Key]*entry{}, due: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	s.held = &holdings{source: s}
	return s
}

// run lists and watches the Works until ctx ends, and calls listed after each complete list. While the hub is
// unavailable it keeps its cache, and retries at least once in two periods.
func (s *source) run(ctx context.Context, period time.Duration, listed func()) {
	options := cache.ReflectorOptions{Name: "Works", Backoff: backoff(firstRetry, period)}
	cache.NewReflectorWithOptions(s.echoes.listWatch(s.hub, s.held), &workv1alpha1.Work{}, reflectorStore{s, ctx, listed}, options).RunWithContext(ctx)
}

// Get implements agent.Source.
func (s *source) Get(key object.Key) *workv1alpha1.Work {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if e := s.entries[key]; e != nil {
		return e.work
	}
	return nil
}

// Keys implements agent.Source.
func (s *source) Keys() []object.Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Keys(s.entries))
}

func (s *source) defaulted(ctx context.Context, manifest *unstructured.Unstructured, path []string) (bool, error) {
	work := s.Get(object.KeyOf(manifest))
	if work == nil {
		return false, errors.New("the Work is gone")
	}
	return s.hub.GetDefaulted(ctx, work.Name, path)
}

// stillDue fails unless the hub has this terminating Work now, however far the watch is behind.
func (s *source) stillDue(ctx context.Context, work *workv1alpha1.Work) error {
	now, err := s.hub.GetWork(ctx, work.Name)
	if err != nil {
		return err
	}
	const token = flotillav1alpha1.WithdrawalAnnotation
	if now.UID != work.UID || now.DeletionTimestamp == nil || now.Annotations[token] != work.Annotations[token] ||
		ptr.Deref(now.Spec.PreserveResourcesOnDeletion, false) != ptr.Deref(work.Spec.PreserveResourcesOnDeletion, false) {
		return errors.New("the Work has changed")
	}
	return nil
}

// set stores a Work from the watch, and reports whether it is more than the echo of the agent's last report.
func (s *source) set(key object.Key, work *workv1alpha1.Work) (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil || e.work.UID != work.UID || e.work.Generation != work.Generation {
		s.entries[key] = &entry{work: work}
		return true
	}
	// The agent compares manifests by pointer, so an unchanged one keeps its address.
	work.Spec, e.work = e.work.Spec, work
	return e.reported == nil || !equality.Semantic.DeepEqual(e.reported, &work.Status)
}

// reflectorStore adapts a source to the reflector, whose calls have no context of their own.
type reflectorStore struct {
	*source
	ctx    context.Context
	listed func()
}

func (s reflectorStore) Add(obj any) error { return s.Update(obj) }
func (reflectorStore) Resync() error       { return nil }

func (s reflectorStore) Update(obj any) error {
	key, work, err := decodeWork(obj)
	if err == nil && s.kinds.load(s.ctx, work) && s.set(key, work) {
		s.notify(key)
	}
	return err
}

func (s reflectorStore) Delete(obj any) error {
	key, _, err := decodeWork(obj)
	if err != nil {
		return err
	}
	s.mu.Lock()
	delete(s.entries, key)
	s.mu.Unlock()
	s.notify(key)
	return nil
}

// Replace has the agent sync every Work, since a hub that has restarted has lost the reports.
func (s reflectorStore) Replace(list []any, version string) error {
	if len(list) == 0 {
		list = s.held.confirmedAt(version)
	}
	s.kinds.invalidate()
	entries := make(map[object.Key]*entry, len(list))
	for _, obj := range list {
		key, work, err := decodeWork(obj)
		if err != nil {
			return err
		}
		if s.kinds.load(s.ctx, work) {
			entries[key] = &entry{work: work}
		}
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	before := s.entries
	// What has changed goes first. The rest only has to be reported again.
	var changed []object.Key
	unchanged := sets.New[schema.GroupKind]()
	for key, e := range entries {
		if e.repeated = before[key] != nil && e.work.DeletionTimestamp == nil && reflect.DeepEqual(before[key].work.Spec, e.work.Spec); e.repeated {
			unchanged.Insert(key.GroupKind())
		} else {
			changed = append(changed, key)
		}
	}
	s.entries = entries
	s.mu.Unlock()
	s.echoes.listed()
	for key := range before {
		if entries[key] == nil {
			s.notify(key)
		}
	}
	for _, key := range changed {
		s.notify(key)
	}
	for kind := range unchanged {
		s.kinds.notify(kind)
	}
	s.listed()
	return nil
}

// decodeWork gives a Work the form that it has in the hub's own store.
func decodeWork(obj any) (object.Key, *workv1alpha1.Work, error) {
	work := *obj.(*workv1alpha1.Work)
	if n := len(work.Spec.Workload.Manifests); n != 1 {
		return object.Key{}, nil, fmt.Errorf("the Work %s has %d manifests instead of one", work.Name, n)
	}
	manifest := &unstructured.Unstructured{}
	if held, ok := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured); ok {
		// The manifest gets a new address, so that a report on the old one is dropped.
		manifest.Object = held.Object
	} else if utiljson.Unmarshal(work.Spec.Workload.Manifests[0].Raw, &manifest.Object) != nil || manifest.GetKind() == "" {
		// The decoder's error quotes the manifest, which may be a Secret.
		return object.Key{}, nil, fmt.Errorf("the manifest of the Work %s is not a Kubernetes object", work.Name)
	}
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: manifest}}}
	return object.KeyOf(manifest), &work, nil
}
