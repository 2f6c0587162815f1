package propagation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
)

// Proposal is a change that has not been made.
type Proposal struct {
	// Objects are as the API server would store them, in the order of their writes.
	Objects []*unstructured.Unstructured
	// Delete is set if they are to be deleted instead, and so are as it has them now.
	Delete bool
	// New are those of them that do not exist, so that their UIDs are not the ones that they will get.
	New sets.Set[object.Key]
	// Restated are those in which only kubectl's last-applied annotation changes. That can still wake a Lazy policy.
	Restated sets.Set[object.Key]
	// Without are clusters that are gone for good.
	Without []string
	// Stepwise has the hub come to rest after each write. Otherwise it sees them all at once.
	Stepwise bool
}

// Foresee returns the outcome for each object that a proposal would bring to a pass. It changes nothing.
func (c *Controller) Foresee(ctx context.Context, proposal Proposal) (map[object.Key]*plan.Outcome, error) {
	s, err := newShadow(ctx, c, proposal)
	if err != nil {
		return nil, err
	}
	for _, name := range proposal.Without {
		s.lose(name)
	}
	write := s.propose
	if proposal.Delete {
		write = s.remove
	}
	for _, obj := range proposal.Objects {
		if err := write(obj); err != nil {
			return nil, err
		}
		if proposal.Stepwise {
			if err := s.settle(ctx); err != nil {
				return nil, err
			}
		}
	}
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	return s.findings(), nil
}

// shadow is a second Controller that starts from the live one's state, and whose writes stay in memory. It runs the
// same passes, one at a time, and plays the members' part itself.
type shadow struct {
	*Controller

	live     *Controller
	proposal Proposal
	agenda   *agenda
	scratch  *scratch
	draft    *templates.Draft
	works    *shadowWorks
	handlers map[schema.GroupVersionKind][]handler

	// unloaded holds the objects of each namespace that the features have not been told of. Since their state is by
	// namespace, a plan pays only for those that it reaches.
	unloaded map[string][]object.Key
	// stored holds the live bindings that the passes began from.
	stored  map[object.Key]*workv1alpha2.ResourceBinding
	written map[object.Key]string
	found   map[object.Key]*plan.Outcome
	ties    map[object.Key]tie
	drawn   map[likeness]tie
	// graceful are the copies that have waited for a replacement.
	graceful sets.Set[placed]
	// deleted holds the templates that the proposal deletes, or that go with one.
	deleted map[object.Key]*unstructured.Unstructured
	gone    sets.Set[types.UID]
	// dependents holds the templates that each object owns, once one has been deleted.
	dependents map[types.UID][]*unstructured.Unstructured
	// problem is that of the latest pass.
	problem error
	// clock is the time at which evictions get their turns.
	clock time.Time
}

// handler is an entry of watches.
type handler struct {
	kind   client.Object
	handle func(obj metav1.Object, deleted bool)
}

func newShadow(ctx context.Context, live *Controller, proposal Proposal) (*shadow, error) {
	s := &shadow{
		live: live, proposal: proposal, scratch: newScratch(live.Client), works: newShadowWorks(live.Works),
		handlers: map[schema.GroupVersionKind][]handler{}, unloaded: map[string][]object.Key{},
		stored: map[object.Key]*workv1alpha2.ResourceBinding{}, written: map[object.Key]string{},
		found: map[object.Key]*plan.Outcome{}, ties: map[object.Key]tie{}, drawn: map[likeness]tie{},
		deleted: map[object.Key]*unstructured.Unstructured{}, gone: sets.New[types.UID](), graceful: sets.New[placed](),
	}
	config := live.Config
	config.Client, config.Dynamic, config.Works = s.scratch, nil, s.works
	config.Recorder = events.NewRecorder(&record.FakeRecorder{}, false)
	config.Capacity, config.Quotas = live.Capacity.Fork(), quota.NewLedger()
	queue := simQueue{queuegate.NewCache()}
	if config.Queue != nil {
		config.Queue = queue
	}
	if s.Controller = assemble(config, true); config.Queue != nil {
		s.features = append(s.features, hooks{watches: queue.watches(s.Controller)})
	}
	s.agenda, s.overrides.memory = s.specQueue.(*agenda), live.overrides.memory.Fork()
	s.features = append(s.features, hooks{published: s.observe})

	// The handlers are quick while there are no templates or bindings for them to look through.
	if err := s.replay(ctx); err != nil {
		return nil, err
	}
	s.fleet.Store(live.fleet.Load())
	s.restored.held.Store(live.restored.scope())
	live.scheduler.mu.Lock()
	s.scheduler.ranked = maps.Clone(live.scheduler.ranked)
	live.scheduler.mu.Unlock()
	s.draft = live.templates.(*templates.Watcher).Draft(ctx, s.scratch.nextVersion)
	s.templates = s.draft
	for key := range sets.New(live.bindings.Keys()...).Insert(live.withdrawals.Keys()...) {
		s.unloaded[key.Namespace] = append(s.unloaded[key.Namespace], key)
		s.refresh(key)
	}
	s.Quotas.MarkSynced(s.quotas.wake)
	s.agenda.open = true
	s.working.Store(true)
	return s, nil
}

// replay tells the shadow's handlers what the informers hold, as at a start.
func (s *shadow) replay(ctx context.Context) error {
	for kind, handle := range s.watched() {
		gvk, err := s.Client.GroupVersionKindFor(kind)
		if err != nil {
			return err
		}
		s.handlers[gvk] = append(s.handlers[gvk], handler{kind, handle})
		switch kind.(type) {
		case *clusterv1alpha1.Cluster, *workv1alpha2.ResourceBinding, *workv1alpha2.ClusterResourceBinding, *flotillav1alpha1.Withdrawal:
			// The live Controller has these ready, with its own writes.
			continue
		}
		informer, err := s.Informers.GetInformer(ctx, kind)
		if err != nil {
			return fmt.Errorf("reading the objects of the kind %s: %w", gvk.Kind, err)
		}
		for _, obj := range informer.(toolscache.SharedIndexInformer).GetStore().List() {
			handle(obj.(metav1.Object), false)
		}
	}
	return nil
}

func (s *shadow) refresh(key object.Key) {
	follow(s.bindings, s.live.bindings, key)
	follow(s.withdrawals, s.live.withdrawals, key)
}

func follow[T interface {
	comparable
	metav1.Object
}](twin, live *assumecache.Cache[T], key object.Key) {
	var none T
	if obj := live.Get(key); obj != none {
		twin.Put(key, obj)
	} else if gone := twin.Get(key); gone != none {
		twin.Delete(key, gone)
	}
}

// load gives the features the bindings of a namespace, and reads those and their Works at one time.
func (s *shadow) load(namespace string) {
	keys := s.unloaded[namespace]
	delete(s.unloaded, namespace)
	s.agenda.silently(func() {
		for _, key := range keys {
			s.refresh(key)
			b := s.bindings.Get(key)
			if last := s.live.outcomeOf(key); last != nil && b != nil && last.binding.UID == b.UID && last.binding.Generation == b.Generation {
				s.outcomes[key] = &outcome{binding: b}
			}
			s.stored[key] = b
			s.works.restate(key, s.withdrawals.Get(key))
			s.bound(key, b)
		}
	})
	if namespace != "" && !s.Quotas.Unlimited(namespace) {
		// The new ledger learns in this way which of them wait for quota.
		s.agenda.AddWithOpts(backlog, keys...)
	}
}

// lose takes a cluster out of the fleet. Only an object that is on it can be moved by that.
func (s *shadow) lose(name string) {
	if cluster := s.fleet.Load().byName[name]; cluster != nil {
		s.agenda.silently(func() { s.clusterChanged(cluster, true) })
		s.agenda.AddWithOpts(backlog, s.Works.Cluster(name).Keys()...)
	}
}

// propose does what the watches would on seeing an object.
func (s *shadow) propose(stored *unstructured.Unstructured) error {
	obj, key := stored.DeepCopy(), object.KeyOf(stored)
	obj.SetResourceVersion(s.scratch.nextVersion())
	s.load(key.Namespace)
	if err := s.tell(obj, false); err != nil {
		return err
	}
	if !object.ReservedKind(key.GroupKind()) {
		if !s.proposal.Restated.Has(key) {
			s.written[key] = obj.GetAPIVersion()
		}
		s.draft.Propose(obj)
		s.TemplateChanged(key, nil, obj)
	}
	return nil
}

// tell calls the handlers of an object's kind.
func (s *shadow) tell(obj *unstructured.Unstructured, deleted bool) error {
	key := object.KeyOf(obj)
	for _, watch := range s.handlers[obj.GroupVersionKind()] {
		typed := reflect.New(reflect.TypeOf(watch.kind).Elem()).Interface().(client.Object)
		if plain, is := typed.(*unstructured.Unstructured); is {
			plain.Object = obj.Object
		} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
			return fmt.Errorf("reading %s: %w", key, err)
		}
		if _, cluster := typed.(*clusterv1alpha1.Cluster); !cluster || !slices.Contains(s.proposal.Without, key.Name) {
			watch.handle(typed, deleted)
		}
	}
	return nil
}

// settle runs passes until none is due.
func (s *shadow) settle(ctx context.Context) error {
	passes := tally{}
	for {
		if err := cmp.Or(ctx.Err(), s.draft.Err()); err != nil {
			return err
		}
		key, due := s.agenda.next()
		if !due {
			if key, due = s.nextEviction(); !due {
				return nil
			}
		}
		if !passes.allow(key) {
			return errors.New("the change does not come to rest")
		}
		s.load(key.Namespace)
		switch err := s.reconcile(ctx, key); {
		case raced(err):
			s.agenda.AddWithOpts(backlog, key)
		case err != nil && !errors.Is(err, errHeld) && !errors.Is(err, s.problem):
			return err
		default:
			s.playMembers(key)
			s.serveKind(key)
			s.endNamespace(key)
			s.finishRollout(key)
		}
	}
}

// nextEviction gives a turn without waiting for it.
func (s *shadow) nextEviction() (object.Key, bool) {
	key, called, again := s.evictions.pacer.gate.GrantNext(s.clock)
	if called {
		s.clock = again
	}
	return key, called
}
