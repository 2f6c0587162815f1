package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// The order is kept among Works that come or go together, and only for a while, so that one copy which is stuck
// does not hold up the rest for good.
const (
	// The hub renders each object apart. A copy waits this long for the Works of an earlier stage to follow it.
	gatherMove     = time.Second
	gatherDeletion = 200 * time.Millisecond
	// orderWindow is how much earlier another Work can have begun to come or go, and still be waited for.
	orderWindow = 30 * time.Second

	deleteOrderTimeout = 5 * time.Minute
	createOrderTimeout = 5 * time.Second
	// podSlack allows for the member's clock, and for a kubelet that is a little late.
	podSlack = time.Minute
)

// phase is how far a Work has come, as the order sees it.
type phase int

const (
	// arriving is a new Work that has not been tried yet.
	arriving phase = iota + 1
	present
	// leaving is a terminating Work that has not been confirmed.
	leaving
	retained
)

// peerGroup identifies the Works of one stage and phase in one namespace, or anywhere.
type peerGroup struct {
	phase     phase
	stage     deletion.Stage
	namespace string
}

const anywhere = "*"

type position struct {
	phase phase
	since time.Time
}

// order makes copies come and go in the order of their stages.
type order struct {
	mu        sync.Mutex
	positions map[object.Key]position
	// peers holds when each entered its phase. Of those that are present, which are nearly all, only the number is kept.
	peers   map[peerGroup]map[object.Key]time.Time
	present map[peerGroup]int
	// departures holds when a copy that may have pods last went, by namespace.
	departures map[string]time.Time
	started    time.Time
	// released holds the workloads that an unjoin leaves running, by namespace. Their Works go at once.
	released map[string][]object.Key
}

func newOrder(now time.Time) *order {
	return &order{
		positions: map[object.Key]position{}, peers: map[peerGroup]map[object.Key]time.Time{}, present: map[peerGroup]int{},
		departures: map[string]time.Time{}, started: now, released: map[string][]object.Key{},
	}
}

// changed records a Work, or nil, that has not been looked at yet. fresh is the phase of one that is new.
func (o *order) changed(key object.Key, work *workv1alpha1.Work, fresh phase, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch was := o.positions[key].phase; {
	case work == nil:
		o.put(key, 0, now)
	case work.DeletionTimestamp != nil && !deletion.Confirmed(work):
		o.put(key, leaving, now)
	case work.DeletionTimestamp != nil && work.Status.Retained != "":
		o.put(key, retained, now)
	case work.DeletionTimestamp == nil && was != present:
		o.put(key, fresh, now)
	}
}

// synced records the outcome of a sync, and reports whether the copy has just gone or been retained.
func (o *order) synced(key object.Key, work *workv1alpha1.Work, result outcome, now time.Time) (settled bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	was := o.positions[key].phase
	switch {
	case work.DeletionTimestamp == nil:
		if was != arriving || !result.unobserved && result.needs.namespace == "" {
			o.put(key, present, now)
		}
		return false
	case result.err != nil:
		return false
	case result.retention.Retained != "":
		if terms := work.Spec.Withdrawal; was != retained && terms != nil && terms.Cause == workv1alpha1.CauseUnjoin && deletion.StageOf(key.GroupKind()).MayRunPods() {
			o.released[key.Namespace] = append(o.released[key.Namespace], key)
		}
		o.put(key, retained, now)
	default:
		o.put(key, 0, now)
	}
	if was == leaving && deletion.StageOf(key.GroupKind()).MayRunPods() && key.Namespace != "" {
		o.departures[key.Namespace] = now
	}
	return was != o.positions[key].phase
}

func (o *order) put(key object.Key, to phase, now time.Time) {
	was, stage := o.positions[key].phase, deletion.StageOf(key.GroupKind())
	if was == to {
		return
	}
	if delete(o.positions, key); to != 0 {
		o.positions[key] = position{to, now}
	}
	for _, namespace := range []string{key.Namespace, anywhere} {
		old, next := peerGroup{was, stage, namespace}, peerGroup{to, stage, namespace}
		if delete(o.peers[old], key); len(o.peers[old]) == 0 {
			delete(o.peers, old)
		}
		if o.present[old]--; o.present[old] <= 0 {
			delete(o.present, old)
		}
		switch {
		case to == present:
			o.present[next]++
		case to != 0 && o.peers[next] == nil:
			o.peers[next] = map[object.Key]time.Time{key: now}
		case to != 0:
			o.peers[next][key] = now
		}
	}
}

// among reports whether any Work of the group entered its phase within the orderWindow of a Work that entered its own at since.
func (o *order) among(group peerGroup, since time.Time) bool {
	for _, theirs := range o.peers[group] {
		if theirs.After(since.Add(-orderWindow)) && theirs.Before(since.Add(gatherMove)) {
			return true
		}
	}
	return false
}

// retainedIn returns the retained copies of a stage in a namespace, or anywhere.
func (o *order) retainedIn(stage deletion.Stage, namespace string) (keys []object.Key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key := range o.peers[peerGroup{retained, stage, namespace}] {
		keys = append(keys, key)
	}
	return keys
}

// workloadsIn returns a namespace's workloads and custom objects that are no longer wanted: those that stay on the
// member, and those that have yet to be decided on.
func (o *order) workloadsIn(namespace string) (staying, undecided []object.Key) {
	o.mu.Lock()
	defer o.mu.Unlock()
	staying = slices.Clone(o.released[namespace])
	for _, stage := range []deletion.Stage{deletion.CustomObjects, deletion.Workloads} {
		staying = slices.AppendSeq(staying, maps.Keys(o.peers[peerGroup{retained, stage, namespace}]))
		undecided = slices.AppendSeq(undecided, maps.Keys(o.peers[peerGroup{leaving, stage, namespace}]))
	}
	slices.SortFunc(staying, object.Compare)
	return staying, undecided
}

// beforeCreating returns the wait of a copy that is not to be made yet, or the zero outcome.
func (o *order) beforeCreating(key object.Key, now time.Time) outcome {
	o.mu.Lock()
	defer o.mu.Unlock()
	own, stage := o.positions[key], deletion.StageOf(key.GroupKind())
	namespace := o.positions[object.Key{Kind: "Namespace", Name: key.Namespace}]
	if namespace.phase == leaving {
		return waitFor("the member's earlier namespace of this name to be withdrawn", now.Sub(own.since))
	}
	waited := now.Sub(own.since)
	if own.phase != arriving || waited >= createOrderTimeout {
		return outcome{}
	}
	if namespace.phase == arriving {
		return waitFor("its namespace", waited)
	}
	scope := key.Namespace
	if stage == deletion.Webhooks {
		if scope = anywhere; waited < gatherMove {
			return waitFor("what serves it", waited)
		}
	}
	for later := stage + 1; later < deletion.Containers; later++ {
		if o.among(peerGroup{arriving, later, scope}, own.since) {
			return waitFor(later.String()+" to be made first", waited)
		}
	}
	return outcome{}
}

// beforeDeleting returns the wait of a copy that is not to go yet. Otherwise it returns the namespaces whose leaving
// pods it has to wait for, and since when it has been leaving.
func (o *order) beforeDeleting(key object.Key, terms workv1alpha1.WithdrawalTerms, now time.Time) (wait outcome, namespaces []string, since time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	own, stage := o.positions[key], deletion.StageOf(key.GroupKind())
	waited, gather := now.Sub(own.since), gatherMove
	if deletion.MayLoseData(terms) {
		gather = gatherDeletion
	}
	// Another copy waits for these, or they serve no webhook and finalize nothing.
	urgent := stage.MayRunPods() && (terms.Exclusive || terms.Cause == workv1alpha1.CauseQueue) || key.Group == "batch" || key.GroupKind() == podKind
	if own.phase != leaving || urgent || waited >= deleteOrderTimeout {
		return outcome{}, nil, own.since
	}
	scope := key.Namespace
	if key.IsNamespace() {
		scope = key.Name
	} else if scope == "" {
		scope = anywhere
	}
	for earlier := range stage {
		where := scope
		if earlier == deletion.Webhooks || earlier == deletion.CustomObjects && o.operatorMayLeave(own.since, waited < gather) {
			where = anywhere
		}
		if o.among(peerGroup{leaving, earlier, where}, own.since) || waited < gather && o.present[peerGroup{present, earlier, where}] > 0 {
			return waitFor(earlier.String()+" to go first", waited), nil, own.since
		}
	}
	if stage < deletion.Support {
		return outcome{}, nil, own.since
	}
	for namespace, when := range o.departures {
		if now.Sub(when) >= deleteOrderTimeout {
			delete(o.departures, namespace)
		} else if namespace == scope || scope == anywhere && when.After(own.since.Add(-orderWindow)) {
			namespaces = append(namespaces, namespace)
		}
	}
	// What went before the agent started is not known.
	if scope != anywhere && len(namespaces) == 0 && now.Sub(o.started) < deleteOrderTimeout {
		namespaces = []string{scope}
	}
	return outcome{}, namespaces, own.since
}

// operatorMayLeave reports whether a CRD or cluster-wide RBAC is leaving or, while gathering, may be about to. The
// workloads that leave with those may include an operator, which has to finalize objects in every namespace. A tenant
// cannot cause this, so its stuck objects delay no other namespace by themselves.
func (o *order) operatorMayLeave(since time.Time, gathering bool) bool {
	if gathering && o.present[peerGroup{present, deletion.Support, ""}] > 0 {
		return true
	}
	for _, stage := range []deletion.Stage{deletion.Support, deletion.Containers} {
		for key, theirs := range o.peers[peerGroup{leaving, stage, ""}] {
			if (key.GroupKind() == crdKind || key.Group == rbacv1.GroupName) && theirs.After(since.Add(-orderWindow)) {
				return true
			}
		}
	}
	return false
}

// waitFor requeues after a delay that grows with the wait. A short wait is not reported.
func waitFor(what string, waited time.Duration) outcome {
	return outcome{
		err: fmt.Errorf("%w for %s", errWaiting, what), unobserved: waited < createOrderTimeout,
		again: min(max(waited/4, 10*time.Millisecond), 2*time.Second),
	}
}

var podKind = schema.GroupKind{Kind: "Pod"}

// awaitEarlierStages returns the wait of a terminating Work for the earlier stages and their pods, or the zero outcome.
func (a *agent) awaitEarlierStages(ctx context.Context, key object.Key, terms workv1alpha1.WithdrawalTerms) outcome {
	wait, namespaces, since := a.order.beforeDeleting(key, terms, time.Now())
	for _, namespace := range namespaces {
		created, err := a.leavingPods.get(ctx, namespace)
		if err != nil {
			return outcome{err: err}
		}
		if slices.ContainsFunc(created, since.Add(podSlack).After) {
			return waitFor("the pods that are leaving to go first", time.Since(since))
		}
	}
	return wait
}

// listLeavingPods returns when those pods of a namespace were made whose workload has been deleted.
func (a *agent) listLeavingPods(ctx context.Context, namespace string) (created []time.Time, err error) {
	_, pods, err := a.client.ListKind(ctx, podKind, namespace)
	if err != nil {
		return nil, err
	}
	owners, overdue := a.client.Owners(namespace), metav1.NewTime(time.Now().Add(-podSlack))
	for i := range pods {
		abandoned, err := owners.Abandoned(ctx, &pods[i])
		if err != nil {
			return nil, err
		}
		if abandoned && !pods[i].DeletionTimestamp.Before(&overdue) {
			created = append(created, pods[i].CreationTimestamp.Time)
		}
	}
	return created, nil
}
