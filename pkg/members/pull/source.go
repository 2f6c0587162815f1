package pull

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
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
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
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

func (s *subscription[T]) tell(what T) {
	if changed := s.changed.Load(); changed != nil {
		(*changed)(what)
	}
}

// source is an agent.Source that a stock reflector keeps. It takes each list in one step, as an informer's queue would
// not: an agent that saw a terminating Namespace before the Works in it might delete what is to be preserved.
type source struct {
	subscription[object.Key]
	hub     *hubClient
	kinds   *kinds
	watches quietWatches
	held    *holdings

	mu      sync.RWMutex
	entries map[object.Key]*entry
	// news and repeats hold the entries whose report has yet to go, and due is nudged when there are any.
	news, repeats []object.Key
	due           chan struct{}
	// urgent holds a value if news have been enlisted since the last batch was begun.
	urgent chan struct{}
}

type entry struct {
	work *workv1alpha1.Work
	// reported is the last status that the agent gave for this manifest, whether or not it arrived.
	reported *workv1alpha1.WorkStatus
	// unsent is set while that waits for a batch.
	unsent bool
	// repeated is set until a Work that a new list has brought unchanged has been reported again.
	repeated bool
}

func newSource(hub *hubClient) *source {
	s := &source{hub: hub, kinds: newKinds(hub), entries: map[object.Key]*entry{}, due: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	s.held = &holdings{source: s}
	return s
}

// run follows the Works until ctx ends, and calls listed after each complete list. While it cannot, it keeps what it
// has, and tries again at least once in two periods.
func (s *source) run(ctx context.Context, period time.Duration, listed func()) {
	quiet := s.watches.of(s.hub.works, s.hub.namespace, s.held)
	backoff := wait.Backoff{Duration: min(period, firstRetry), Factor: 2, Jitter: 1, Steps: math.MaxInt32, Cap: period}
	cache.NewReflectorWithOptions(quiet, &workv1alpha1.Work{}, intake{s, ctx, listed}, cache.ReflectorOptions{Name: "Works", Backoff: &backoff}).RunWithContext(ctx)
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
	return s.hub.defaulted(ctx, work.Name, path)
}

// set stores a Work from the watch, and reports whether it is more than the echo of the agent's last report.
func (s *source) set(key object.Key, work *workv1alpha1.Work) (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil || e.work.UID != work.UID || e.work.Generation != work.Generation {
		s.entries[key] = &entry{work: work}
		return true
	}
	// The agent knows a manifest by its address.
	work.Spec, e.work = e.work.Spec, work
	return e.reported == nil || !equality.Semantic.DeepEqual(e.reported, &work.Status)
}

// intake is the reflector's store. The reflector's calls have no context of their own.
type intake struct {
	*source
	ctx    context.Context
	listed func()
}

func (in intake) Add(obj any) error { return in.Update(obj) }
func (intake) Resync() error        { return nil }

func (in intake) Update(obj any) error {
	key, work, err := decoded(obj)
	if err == nil && in.kinds.learn(in.ctx, work) && in.set(key, work) {
		in.tell(key)
	}
	return err
}

func (in intake) Delete(obj any) error {
	key, _, err := decoded(obj)
	if err != nil {
		return err
	}
	in.mu.Lock()
	delete(in.entries, key)
	in.mu.Unlock()
	in.tell(key)
	return nil
}

// Replace has the agent look at every Work, since a hub that has restarted has lost the reports.
func (in intake) Replace(list []any, version string) error {
	if len(list) == 0 {
		list = in.held.confirmedAt(version)
	}
	in.kinds.doubt()
	entries := make(map[object.Key]*entry, len(list))
	for _, obj := range list {
		key, work, err := decoded(obj)
		if err != nil {
			return err
		}
		if in.kinds.learn(in.ctx, work) {
			entries[key] = &entry{work: work}
		}
	}
	if err := in.ctx.Err(); err != nil {
		return err
	}
	in.mu.Lock()
	before := in.entries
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
	in.entries = entries
	in.mu.Unlock()
	in.watches.listed()
	for key := range before {
		if entries[key] == nil {
			in.tell(key)
		}
	}
	for _, key := range changed {
		in.tell(key)
	}
	for kind := range unchanged {
		in.kinds.tell(kind)
	}
	in.listed()
	return nil
}

// decoded gives a Work the form that it has in the hub's own store.
func decoded(obj any) (object.Key, *workv1alpha1.Work, error) {
	work := *obj.(*workv1alpha1.Work)
	if n := len(work.Spec.Workload.Manifests); n != 1 {
		return object.Key{}, nil, fmt.Errorf("the Work %s has %d manifests instead of one", work.Name, n)
	}
	manifest := &unstructured.Unstructured{}
	if held, ok := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured); ok {
		// It is at a new address all the same, so that no report on the old one passes.
		manifest.Object = held.Object
	} else if utiljson.Unmarshal(work.Spec.Workload.Manifests[0].Raw, &manifest.Object) != nil || manifest.GetKind() == "" {
		// The decoder's error quotes the manifest, which may be a Secret.
		return object.Key{}, nil, fmt.Errorf("the manifest of the Work %s is not a Kubernetes object", work.Name)
	}
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: manifest}}}
	return object.KeyOf(manifest), &work, nil
}
