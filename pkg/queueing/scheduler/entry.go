package scheduler

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// entry is a Workload. It holds quota, or waits, or does neither.
type entry struct {
	workload *kueue.Workload
	rank     rank
	// reservation and preemption are assumed.
	reservation *Reservation
	preemption  *Preemption
	// local is set while it holds or waits.
	local *localQueue
	hold  *hold

	// queue is set while it waits in a ClusterQueue, and shape and index if that is active.
	queue *clusterQueue
	shape *shape
	index int
	// awaits is what it has been promised, while it is one of its queue's preemptors.
	awaits []shortfall
	claim  *claim
	// named is set once this version has been reported as unexplained.
	named bool
}

// rank is a place in the queue.
type rank struct {
	priority int32
	created  int64
	key      types.NamespacedName
}

// compare puts the higher priority first, then the older. Names settle the rest.
func (r *rank) compare(other *rank) int {
	if c := cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.created, other.created)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(r.key.Name, other.key.Name), cmp.Compare(r.key.Namespace, other.key.Namespace))
}

// hold is the quota that a Workload has.
type hold struct {
	queue             *clusterQueue
	bill              bill
	since             int64
	admitted, evicted bool
	// leaving is set if it does not count at the later horizon.
	leaving bool
	// traced is set once the preemptor that it was evicted for has been looked up.
	traced bool
}

// SetWorkload adds or updates a Workload, in whatever state it is.
//
// It holds quota while it is reserved and not Finished, even if it is evicted or being deleted. Without a reservation
// it is in the queue, unless it is Finished, inactive or being deleted, a check says Retry or Rejected, or it has a
// status.requeueState.requeueAt: the controller, which has the clock, clears that when it is due.
func (s *State) SetWorkload(w *kueue.Workload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := types.NamespacedName{Namespace: w.Namespace, Name: w.Name}
	e := s.entries[key]
	switch {
	case e == nil:
		e = &entry{rank: rank{key: key}}
		s.entries[key] = e
	case w.ResourceVersion != "" && w.ResourceVersion == e.workload.ResourceVersion:
		return
	case e.local != nil && e.hold == nil && waits(w) && sameSpec(w, e.workload) && harried(w) == harried(e.workload) &&
		slices.Equal(w.Status.ReclaimablePods, e.workload.Status.ReclaimablePods):
		e.workload, e.named = w, false
		s.unexplained.Insert(e)
		return
	}
	s.update(e, w)
}

// RemoveWorkload removes a Workload, and frees its quota.
func (s *State) RemoveWorkload(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil {
		s.unsettle(e)
		s.lift(e)
		delete(s.entries, key)
	}
}

// Assumed returns what Decide has decided for a Workload, as long as that is assumed. At most one is not nil.
func (s *State) Assumed(key types.NamespacedName) (*Reservation, *Preemption) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil {
		return e.reservation, e.preemption
	}
	return nil, nil
}

// update gives an entry a version of its Workload with nothing assumed, and calls for a round if that can matter.
func (s *State) update(e *entry, w *kueue.Workload) {
	held, was := e.hold, e.rank
	if held == nil {
		s.unsettle(e)
	}
	s.lift(e)
	e.workload, e.reservation, e.preemption, e.named = w, nil, nil, false
	e.rank.priority, e.rank.created = ptr.Deref(w.Spec.Priority, 0), workload.Arrival(w).UnixMicro()
	s.place(e)

	if held != nil {
		if e.hold != nil && e.hold.evicted && held.evicted {
			e.hold.traced = held.traced
		}
		if is := e.hold; is != nil && is.queue == held.queue && is.evicted == held.evicted && e.rank == was &&
			slices.Equal(is.bill, held.bill) && !held.queue.cohort.preempting() {
			return
		}
		s.unsettled.Insert(held.queue.cohort)
	}
	if e.shape == nil || !e.behindBlocker() && (e.queue.strict || !e.setAside()) {
		s.unsettle(e)
	}
}

func (s *State) unsettle(e *entry) {
	if e.hold != nil {
		s.unsettled.Insert(e.hold.queue.cohort)
	} else if e.shape != nil {
		s.unsettled.Insert(e.queue.cohort)
	}
}

func (e *entry) setAside() bool { return e.shape.stuck != nil && e.rank.compare(e.shape.stuck) >= 0 }

func (e *entry) behindBlocker() bool {
	return e.queue.blocker != nil && e.rank.compare(e.queue.blocker) > 0 && !e.shape.foreign
}

func waits(w *kueue.Workload) bool {
	refused := func(c kueue.AdmissionCheckState) bool {
		return c.State == kueue.CheckRetry || c.State == kueue.CheckRejected
	}
	return !workload.Reserved(w) && !workload.Finished(w) && workload.Active(w) && w.DeletionTimestamp == nil &&
		!slices.ContainsFunc(w.Status.AdmissionChecks, refused) &&
		(w.Status.RequeueState == nil || w.Status.RequeueState.RequeueAt == nil)
}

// place enters a Workload in the books, and lift undoes that. Neither touches the later horizon.
func (s *State) place(e *entry) {
	w := e.workload
	switch {
	case e.reservation != nil:
		e.hold = s.holdOf(w, e.reservation.Admission)
		e.hold.since = math.MaxInt64
	case workload.Reserved(w) && !workload.Finished(w):
		e.hold = s.holdOf(w, w.Status.Admission)
		e.hold.since = meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved).LastTransitionTime.Unix()
		// One that is being deleted or has been deactivated is as sure to leave as one that is evicted.
		e.hold.admitted, e.hold.evicted = workload.Admitted(w), workload.Evicted(w) || w.DeletionTimestamp != nil || !workload.Active(w)
		e.hold.leaving = e.hold.evicted
	case !waits(w):
		return
	}
	e.local = s.local(types.NamespacedName{Namespace: w.Namespace, Name: w.Spec.QueueName})
	s.changedLocals.Insert(e.local)
	if h := e.hold; h != nil {
		i, _ := slices.BinarySearchFunc(h.queue.holders, e, compareVictims)
		h.queue.holders = slices.Insert(h.queue.holders, i, e)
		if h.evicted {
			h.queue.evicted.Insert(e)
		}
		s.count(e, 1, amount.plus)
		return
	}
	e.local.waiting.Insert(e)
	s.unexplained.Insert(e)
	if q := e.local.queue; q != nil && !e.local.stopped() {
		e.queue = q
		q.pending++
		s.changedQueues.Insert(q)
		if q.isActive() {
			e.shape = q.shapeOf(s.askOf(w, q))
			e.shape.members.add(e)
		}
	}
}

func (s *State) lift(e *entry) {
	if e.local == nil {
		return
	}
	s.changedLocals.Insert(e.local)
	if h := e.hold; h != nil {
		i, _ := slices.BinarySearchFunc(h.queue.holders, e, compareVictims)
		h.queue.holders = slices.Delete(h.queue.holders, i, i+1)
		h.queue.evicted.Delete(e)
		h.queue.doomed = slices.DeleteFunc(h.queue.doomed, func(other *entry) bool { return other == e })
		s.count(e, -1, amount.minus)
	}
	e.local.waiting.Delete(e)
	s.unexplained.Delete(e)
	if q := e.queue; q != nil {
		q.pending--
		q.preemptors.Delete(e)
		q.unexplained.Delete(e)
		s.changedQueues.Insert(q)
		if e.shape != nil {
			if e.shape.members.remove(e.index); e.shape.members.Len() == 0 {
				delete(q.shapes, e.shape.key)
			}
		}
		if q.pending == 0 {
			q.blocker = nil
		}
	}
	e.local, e.hold, e.queue, e.shape, e.awaits, e.claim = nil, nil, nil, nil, nil, nil
}

// count adds a hold to the totals of its queues, or takes it off them.
func (s *State) count(e *entry, sign int32, apply func(total, n amount) amount) {
	h, local := e.hold, e.local
	s.changedQueues.Insert(h.queue)
	if local.reserving += sign; h.admitted {
		local.admitted += sign
		h.queue.admitted += sign
	}
	for _, c := range h.bill {
		a, use := c.account, local.use[c.account.slot]
		a.setUsed(now, apply(a.used[now], c.amount))
		if use.reserved = apply(use.reserved, c.amount); h.admitted {
			a.admitted, use.admitted = apply(a.admitted, c.amount), apply(use.admitted, c.amount)
		}
		local.use[a.slot] = use
	}
}

// holdOf returns what an admission costs, less the share of the pods that have become reclaimable since.
func (s *State) holdOf(w *kueue.Workload, admission *kueue.Admission) *hold {
	h := &hold{queue: s.queue(admission.ClusterQueue)}
	for _, assignment := range admission.PodSetAssignments {
		var assigned, left int32
		if i := slices.IndexFunc(w.Spec.PodSets, func(set kueue.PodSet) bool { return set.Name == assignment.Name }); i >= 0 {
			set := &w.Spec.PodSets[i]
			assigned, left = ptr.Deref(assignment.Count, set.Count), podsLeft(w, set)
		}
		for _, name := range slices.Sorted(maps.Keys(assignment.Flavors)) {
			n := amountOf(assignment.ResourceUsage[name])
			if left < assigned {
				n = n.times(left).over(assigned)
			}
			h.bill = h.bill.with(h.queue.account(slot{assignment.Flavors[name], name}), n)
		}
	}
	return h
}
