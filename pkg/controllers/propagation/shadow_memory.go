package propagation

import (
	"context"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/plan"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// longestGathering tells a delay that only gathers changes into one write from a timer, which a plan does not run.
const longestGathering = maxParentDelay

// agenda is the queue of a shadow. Passes only add to a queue, so it has none of the workers' methods.
type agenda struct {
	priorityqueue.PriorityQueue[object.Key]

	// open is set while additions count.
	open bool
	// now is served before later, which holds the backlog and what was delayed.
	now, later []object.Key
	due        sets.Set[object.Key]
}

func (a *agenda) Add(key object.Key) { a.AddWithOpts(priorityqueue.AddOpts{}, key) }

func (a *agenda) AddAfter(key object.Key, delay time.Duration) {
	a.AddWithOpts(priorityqueue.AddOpts{After: delay}, key)
}

func (a *agenda) AddWithOpts(opts priorityqueue.AddOpts, keys ...object.Key) {
	if !a.open || opts.After > longestGathering {
		return
	}
	if a.due == nil {
		a.due = sets.New[object.Key]()
	}
	line := &a.now
	if opts.After > 0 || ptr.Deref(opts.Priority, 0) < 0 {
		line = &a.later
	}
	// The order decides who gets scarce room, and one question should have one answer.
	for _, key := range slices.SortedFunc(slices.Values(keys), object.Compare) {
		a.due.Insert(key)
		*line = append(*line, key)
	}
}

// next returns the object whose turn it is.
func (a *agenda) next() (object.Key, bool) {
	for _, line := range []*[]object.Key{&a.now, &a.later} {
		for len(*line) > 0 {
			key := (*line)[0]
			if *line = (*line)[1:]; a.due.Has(key) {
				a.due.Delete(key)
				return key, true
			}
		}
	}
	return object.Key{}, false
}

// silently drops what do adds.
func (a *agenda) silently(do func()) {
	defer func(open bool) { a.open = open }(a.open)
	a.open = false
	do()
}

// maxPasses is far more than one object needs to come to rest, or makes another need.
const maxPasses = 100

// tally counts the passes of each object.
type tally map[object.Key]int

// allow counts a pass, and reports whether the object may yet come to rest. Each of the others can wake it, as
// workloads that are evicted one by one wake a ConfigMap or a quota that they share.
func (t tally) allow(key object.Key) bool {
	t[key]++
	return t[key] <= maxPasses*len(t)
}

// scratch is the client of a shadow. It answers a write as the API server would, and sends it nowhere: a pass keeps
// what it wrote in its own caches. What it does not answer goes to a client that makes only dry runs.
type scratch struct {
	client.Client

	writes uint64
	// created holds what a later pass may read back, as a rollout does its revisions.
	created map[scratchKey]client.Object
}

type scratchKey struct {
	kind reflect.Type
	name client.ObjectKey
}

func newScratch(live client.Client) *scratch {
	return &scratch{Client: client.NewDryRunClient(live), created: map[scratchKey]client.Object{}}
}

func (s *scratch) Get(ctx context.Context, name client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if created := s.created[scratchKey{reflect.TypeOf(obj), name}]; created != nil {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(created.DeepCopyObject()).Elem())
		return nil
	}
	return s.Client.Get(ctx, name, obj, opts...)
}

// nextVersion returns a resource version that is later than any of etcd's.
func (s *scratch) nextVersion() string {
	s.writes++
	return strconv.FormatUint(1<<62+s.writes, 10)
}

func (s *scratch) Create(ctx context.Context, obj client.Object, _ ...client.CreateOption) error {
	obj.SetUID(uuid.NewUUID())
	obj.SetCreationTimestamp(metav1.Now())
	s.created[scratchKey{reflect.TypeOf(obj), client.ObjectKeyFromObject(obj)}] = obj
	return s.Update(ctx, obj)
}

func (s *scratch) Update(_ context.Context, obj client.Object, _ ...client.UpdateOption) error {
	s.advance(obj)
	return nil
}

func (s *scratch) advance(obj metav1.Object) {
	obj.SetResourceVersion(s.nextVersion())
	obj.SetGeneration(obj.GetGeneration() + 1)
}

func (s *scratch) Patch(ctx context.Context, obj client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return s.Update(ctx, obj)
}

func (*scratch) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }

func (s *scratch) Status() client.SubResourceWriter { return scratchStatus{s.Client.Status(), s} }

type scratchStatus struct {
	client.SubResourceWriter

	of *scratch
}

func (s scratchStatus) Update(_ context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
	obj.SetResourceVersion(s.of.nextVersion())
	return nil
}

// shadowWorks are the live Works with a shadow's own laid over them.
type shadowWorks struct {
	// WorkStore is the live one, which is open.
	WorkStore

	// before holds the live Works of each object as they were first read, and after those that replace them.
	before, after map[object.Key][]*workv1alpha1.Work
	// removals holds, by object and cluster, the latest removal that was published.
	removals map[object.Key]map[string]plan.Removal
}

func newShadowWorks(live WorkStore) *shadowWorks {
	return &shadowWorks{
		WorkStore: live, before: map[object.Key][]*workv1alpha1.Work{}, after: map[object.Key][]*workv1alpha1.Work{},
		removals: map[object.Key]map[string]plan.Removal{},
	}
}

func (*shadowWorks) OnReport(func(object.Key, *workv1alpha1.Work, *workv1alpha1.Work)) {}

func (s *shadowWorks) Of(key object.Key) []*workv1alpha1.Work {
	if published, own := s.after[key]; own {
		return published
	}
	if _, read := s.before[key]; !read {
		s.before[key] = s.WorkStore.Of(key)
	}
	return s.before[key]
}

// restate reads an object's Works, and gives them the retentions on record, which a member may not have reported again
// since the hub started. w may be nil.
func (s *shadowWorks) restate(key object.Key, w *flotillav1alpha1.Withdrawal) {
	live := slices.Clone(s.Of(key))
	if w == nil {
		return
	}
	for i, work := range live {
		for _, entry := range w.Spec.Entries {
			token := withdrawal.Token(entry)
			if withdrawal.Retained(entry) && entry.Cluster == workstore.ClusterOf(work) && work.Annotations[flotillav1alpha1.WithdrawalAnnotation] == token {
				restated := *work
				restated.Status, live[i] = workv1alpha1.WorkStatus{Withdrawn: token, Retention: entry.Retention}, &restated
			}
		}
	}
	s.before[key] = live
}

func (s *shadowWorks) Each(key object.Key) iter.Seq2[string, *workv1alpha1.Work] {
	return func(yield func(string, *workv1alpha1.Work) bool) {
		for _, work := range s.Of(key) {
			if !yield(workstore.ClusterOf(work), work) {
				return
			}
		}
	}
}

// Publish keeps the very Work that it has if that is unchanged, so that memory follows what changes.
func (s *shadowWorks) Publish(key object.Key, rendered []*workv1alpha1.Work) {
	stored := map[string]*workv1alpha1.Work{}
	for _, work := range s.Of(key) {
		stored[work.Namespace] = work
	}
	for i, work := range rendered {
		switch was := stored[work.Namespace]; {
		case was == nil || was.UID != work.UID:
			work.Generation = 1
		case sameWork(was, work):
			rendered[i] = was
		default:
			work.Generation, work.Status = was.Generation+1, was.Status
		}
		if work.DeletionTimestamp != nil {
			if s.removals[key] == nil {
				s.removals[key] = map[string]plan.Removal{}
			}
			s.removals[key][workstore.ClusterOf(work)] = plan.RemovalOf(work)
		}
	}
	slices.SortFunc(rendered, func(a, b *workv1alpha1.Work) int { return strings.Compare(a.Namespace, b.Namespace) })
	s.after[key] = rendered
}

func sameWork(stored, rendered *workv1alpha1.Work) bool {
	notes := stored.Annotations
	if _, marked := notes[flotillav1alpha1.RulesAnnotation]; marked {
		notes = maps.Clone(notes)
		delete(notes, flotillav1alpha1.RulesAnnotation)
	}
	return stored.DeletionTimestamp.Equal(rendered.DeletionTimestamp) && maps.Equal(notes, rendered.Annotations) &&
		reflect.DeepEqual(&stored.Spec, &rendered.Spec)
}
