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
	local     *localQueue
	heldQuota *heldQuota

	// queue is set while it waits in a ClusterQueue. class and index are set if that queue is active.
	queue *clusterQueue
	class *class
	index int
	// awaits is the quota that is earmarked for it, while it is one of its queue's preemptors.
	awaits     []shortfall
	nomination *nomination
	// wasReported is set once this version has been reported as unexplained.
	wasReported bool
}

// rank is a place in the queue.
type rank struct {
	priority int32
	created  int64
	key      types.NamespacedName
}

// compare puts the higher priority first, then the older. Names break ties.
func (r *rank) compare(other *rank) int {
	if c := cmp.Or(cmp.Compare(other.priority, r.priority), cmp.Compare(r.created, other.created)); c != 0 {
		return c
	}
	return cmp.Or(cmp.Compare(r.key.Name, other.key.Name), cmp.Compare(r.key.Namespace, other.key.Namespace))
}

// heldQuota is the quota that a Workload has.
type heldQuota struct {
	queue             *clusterQueue
	quotaUsage        quotaUsage
	since             int64
	admitted, evicted bool
	// leaving is set if it does not count at the later horizon.
	leaving bool
	// preemptorChecked is set once the preemptor that it was evicted for has been looked up.
	preemptorChecked bool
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
	case e.local != nil && e.heldQuota == nil && waits(w) && sameSpec(w, e.workload) && oftenPreempted(w) == oftenPreempted(e.workload) &&
		slices.Equal(w.Status.ReclaimablePods, e.workload.Status.ReclaimablePods):
		e.workload, e.wasReported = w, false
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
		s.markDirty(e)
		s.untrack(e)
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

// update stores a version of the Workload with nothing assumed, and marks its cohort dirty if that can matter.
func (s *State) update(e *entry, w *kueue.Workload) {
	held, was := e.heldQuota, e.rank
	if held == nil {
		s.markDirty(e)
	}
	s.untrack(e)
	e.workload, e.reservation, e.preemption, e.wasReported = w, nil, nil, false
	e.rank.priority, e.rank.created = ptr.Deref(w.Spec.Priority, 0), workload.Arrival(w).UnixMicro()
	s.track(e)

	if held != nil {
		if e.heldQuota != nil && e.heldQuota.evicted && held.evicted {
			e.heldQuota.preemptorChecked = held.preemptorChecked
		}
		if is := e.heldQuota; is != nil && is.queue == held.queue && is.evicted == held.evicted && e.rank == was &&
			slices.Equal(is.quotaUsage, held.quotaUsage) && !held.queue.cohort.preempting() {
			return
		}
		s.dirtyCohorts.Insert(held.queue.cohort)
	}
	if e.class == nil || !e.behindBlocker() && (e.queue.strict || !e.didNotFit()) {
		s.markDirty(e)
	}
}

func (s *State) markDirty(e *entry) {
	if e.heldQuota != nil {
		s.dirtyCohorts.Insert(e.heldQuota.queue.cohort)
	} else if e.class != nil {
		s.dirtyCohorts.Insert(e.queue.cohort)
	}
}

func (e *entry) didNotFit() bool {
	return e.class.firstUnfit != nil && e.rank.compare(e.class.firstUnfit) >= 0
}

func (e *entry) behindBlocker() bool {
	return e.queue.blocker != nil && e.rank.compare(e.queue.blocker) > 0 && !e.class.wrongNamespace
}

func waits(w *kueue.Workload) bool {
	return !workload.Reserved(w) && !workload.Finished(w) && workload.Active(w) && w.DeletionTimestamp == nil &&
		workload.CheckInState(w, kueue.CheckRetry) == nil && workload.CheckInState(w, kueue.CheckRejected) == nil &&
		(w.Status.RequeueState == nil || w.Status.RequeueState.RequeueAt == nil)
}

// track adds a Workload to its queues and their usage, and untrack undoes that. Neither touches the later horizon.
func (s *State) track(e *entry) {
	w := e.workload
	switch {
	case e.reservation != nil:
		e.heldQuota = s.heldQuotaOf(w, e.reservation.Admission)
		e.heldQuota.since = math.MaxInt64
	case workload.HoldsQuota(w):
		e.heldQuota = s.heldQuotaOf(w, w.Status.Admission)
		e.heldQuota.since = meta.FindStatusCondition(w.Status.Conditions, kueue.QuotaReserved).LastTransitionTime.Unix()
		// One that is being deleted or has been deactivated is as sure to leave as one that is evicted.
		e.heldQuota.admitted, e.heldQuota.evicted = workload.Admitted(w), workload.Evicted(w) || w.DeletionTimestamp != nil || !workload.Active(w)
		e.heldQuota.leaving = e.heldQuota.evicted
	case !waits(w):
		return
	}
	e.local = s.local(types.NamespacedName{Namespace: w.Namespace, Name: w.Spec.QueueName})
	s.changedLocals.Insert(e.local)
	if h := e.heldQuota; h != nil {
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
			e.class = q.classOf(s.requestOf(w, q))
			e.class.members.add(e)
		}
	}
}

func (s *State) untrack(e *entry) {
	if e.local == nil {
		return
	}
	s.changedLocals.Insert(e.local)
	if h := e.heldQuota; h != nil {
		i, _ := slices.BinarySearchFunc(h.queue.holders, e, compareVictims)
		h.queue.holders = slices.Delete(h.queue.holders, i, i+1)
		h.queue.evicted.Delete(e)
		h.queue.deferredVictims = slices.DeleteFunc(h.queue.deferredVictims, func(other *entry) bool { return other == e })
		s.count(e, -1, amount.minus)
	}
	e.local.waiting.Delete(e)
	s.unexplained.Delete(e)
	if q := e.queue; q != nil {
		q.pending--
		q.preemptors.Delete(e)
		q.unexplained.Delete(e)
		s.changedQueues.Insert(q)
		if e.class != nil {
			if e.class.members.remove(e.index); e.class.members.Len() == 0 {
				delete(q.classes, e.class.key)
			}
		}
		if q.pending == 0 {
			q.blocker = nil
		}
	}
	e.local, e.heldQuota, e.queue, e.class, e.awaits, e.nomination = nil, nil, nil, nil, nil, nil
}

// count adds a Workload's held quota to the totals of its queues, or subtracts it.
func (s *State) count(e *entry, sign int32, apply func(total, n amount) amount) {
	h, local := e.heldQuota, e.local
	s.changedQueues.Insert(h.queue)
	if local.reserving += sign; h.admitted {
		local.admitted += sign
		h.queue.admitted += sign
	}
	for _, c := range h.quotaUsage {
		a, use := c.account, local.use[c.account.flavorResource]
		a.setUsed(now, apply(a.used[now], c.amount))
		if use.reserved = apply(use.reserved, c.amount); h.admitted {
			a.admitted, use.admitted = apply(a.admitted, c.amount), apply(use.admitted, c.amount)
		}
		local.use[a.flavorResource] = use
	}
}

// heldQuotaOf returns the usage of an admission, less the share of the pods that have become reclaimable since.
func (s *State) heldQuotaOf(w *kueue.Workload, admission *kueue.Admission) *heldQuota {
	h := &heldQuota{queue: s.queue(admission.ClusterQueue)}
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
			h.quotaUsage = h.quotaUsage.with(h.queue.account(flavorResource{assignment.Flavors[name], name}), n)
		}
	}
	return h
}
