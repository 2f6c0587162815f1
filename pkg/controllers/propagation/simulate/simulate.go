package simulate

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/reconcile"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/store"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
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

// Hub is the running hub, which is only read.
type Hub struct {
	Store     *store.Store
	Works     *workstore.Store
	Templates *templates.Draft
	Scheme    *runtime.Scheme
	// List returns what the informer of a kind holds.
	List     func(kind client.Object) ([]any, error)
	Revision func(object.Key, revisions.ID) (*rollout.Snapshot, error)
	// Queueing is set if the hub has a job queue.
	Queueing bool
}

// Run returns the outcome for each object that a proposal would have reconciled. It changes nothing.
func Run(ctx context.Context, hub Hub, proposal Proposal) (map[object.Key]*plan.Outcome, error) {
	from := newOrigin(hub)
	s, err := newSimulation(from, proposal)
	if err != nil {
		return nil, err
	}
	if err := s.applyProposal(ctx); err != nil {
		return nil, err
	}
	outcomes := s.finish()

	// The hub may have been about to change an object that the proposal has only enqueued. That is not the proposal's
	// doing, so those objects are reconciled once more without it.
	var bystanders []object.Key
	for key, o := range outcomes {
		if o.Written == "" && !o.Deleted && o.Changes() {
			bystanders = append(bystanders, key)
		}
	}
	if len(bystanders) == 0 {
		return outcomes, nil
	}
	if s, err = newSimulation(from, Proposal{}); err != nil {
		return nil, err
	}
	s.store.Enqueue.Now(bystanders...)
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	baseline := s.finish()
	for _, key := range bystanders {
		outcomes[key].Discount(baseline[key], proposal.Without)
	}
	return outcomes, nil
}

// simulation is one run from an origin. It is the reconcile.Hub of its own Store.
type simulation struct {
	reconcile.DryRun

	from     *origin
	proposal Proposal
	store    *store.Store
	works    *overlay
	queue    worklist
	watches  map[schema.GroupVersionKind]assumecache.Watch
	// unloaded holds the objects of each namespace that the indexes have not been told of. Since those are by
	// namespace, a plan pays only for the ones that it reaches.
	unloaded map[string][]object.Key
	// clock is the time at which evictions get their turns.
	clock time.Time

	// written holds the API version in which the proposal writes each template.
	written map[object.Key]string
	// deleted holds the templates that the proposal deletes, or that go with one.
	deleted map[object.Key]*unstructured.Unstructured
	// dependents holds the templates that each object owns, once one has been deleted, and gone the deleted UIDs.
	dependents map[types.UID][]*unstructured.Unstructured
	gone       sets.Set[types.UID]

	outcomes map[object.Key]*plan.Outcome
	ties     map[object.Key]tie
	drawn    map[likeness]tie
	// graceful holds the clusters on which each object's copy has waited for a replacement.
	graceful map[object.Key][]string
}

func newSimulation(from *origin, proposal Proposal) (*simulation, error) {
	s := &simulation{
		DryRun: reconcile.DryRun{Stored: from.Revision}, from: from, proposal: proposal, works: newOverlay(from),
		queue: worklist{muted: true, due: sets.New[object.Key]()}, watches: map[schema.GroupVersionKind]assumecache.Watch{}, unloaded: map[string][]object.Key{},
		written: map[object.Key]string{}, deleted: map[object.Key]*unstructured.Unstructured{}, gone: sets.New[types.UID](),
		outcomes: map[object.Key]*plan.Outcome{}, ties: map[object.Key]tie{}, drawn: map[likeness]tie{}, graceful: map[object.Key][]string{},
	}
	from.Templates.Reset()
	jobs := queuegate.NewCache()
	s.store = from.Store.Fork(from.Templates, s.works, jobs, s.queue.add)
	watches := s.store.Watches()
	if from.Queueing {
		watches = append(watches, s.queueWatches(jobs)...)
	}
	// The handlers are quick while there are no bindings for them to look through.
	for _, watch := range watches {
		kind, objects, err := from.list(watch.Kind)
		if err != nil {
			return nil, err
		}
		s.watches[kind] = watch
		for _, obj := range objects {
			watch.Handle(obj.(metav1.Object), false)
		}
	}
	for key, stored := range from.objects {
		s.unloaded[key.Namespace] = append(s.unloaded[key.Namespace], key)
		s.store.Assume(key, reconcile.Objects{}, stored.Objects)
	}
	s.store.Start()
	s.queue.muted = false
	return s, nil
}

// queueWatches do what the dispatch controller does with an event, short of choosing a member.
func (s *simulation) queueWatches(jobs *queuegate.Cache) []assumecache.Watch {
	return []assumecache.Watch{
		assumecache.On(func(w *kueue.Workload, deleted bool) {
			owners, _ := jobs.UpdateWorkload(w, deleted)
			requests, _ := jobs.UpdateRoute(w, deleted)
			s.store.EnqueueOwners(true, owners...)
			s.store.Enqueue.Now(requests...)
		}),
		assumecache.On(func(flavor *kueue.ResourceFlavor, deleted bool) {
			s.store.EnqueueOwners(false, jobs.UpdateFlavor(flavor, deleted)...)
		}),
	}
}

// Apply implements reconcile.Hub.
func (s *simulation) Apply(key object.Key, write reconcile.Write, stored *reconcile.Objects) error {
	before := *stored
	err := s.DryRun.Apply(key, write, stored)
	if s.store.Assume(key, before, *stored); stored.Template != before.Template {
		s.from.Templates.Assume(stored.Template)
	}
	return err
}

// load enters the bindings of a namespace in the indexes.
func (s *simulation) load(namespace string) {
	keys := s.unloaded[namespace]
	delete(s.unloaded, namespace)
	s.queue.silently(func() {
		for _, key := range keys {
			s.store.Assume(key, reconcile.Objects{Binding: s.store.Bindings.Get(key), Withdrawal: s.store.Withdrawals.Get(key)}, s.from.read(key).Objects)
			s.store.Load(key, s.from.read(key).rendered)
		}
	})
	if namespace != "" && !s.store.Usage.Unlimited(namespace) {
		// The new ledger learns in this way which of them wait for quota.
		s.store.Enqueue.Backlog(keys...)
	}
}

// settle reconciles until no object is due.
func (s *simulation) settle(ctx context.Context) error {
	reconciles := tally{}
	for {
		if err := cmp.Or(ctx.Err(), s.from.Templates.Err()); err != nil {
			return err
		}
		key, due := s.queue.next()
		if !due {
			// An eviction gets its turn without waiting for it.
			var next time.Time
			if key, due, next = s.store.Evictions.GrantNext(s.clock); !due {
				return nil
			}
			s.clock = next
		}
		if !reconciles.allow(key) {
			return errors.New("the change does not come to rest")
		}
		s.load(key.Namespace)
		result := s.store.Reconcile(key, s)
		if err := result.Err; err != nil && !errors.Is(err, reconcile.ErrHeld) && !errors.Is(err, result.Problem) {
			return err
		}
		s.observe(result)
		s.playMembers(result)
		s.serveKind(result)
		s.endNamespace(result)
		if err := s.finishRollout(result); err != nil {
			return err
		}
	}
}
