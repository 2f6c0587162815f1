package scheduler

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// hunt looks for victims. All of it happens at the later horizon, where those already evicted have left: that is how
// they come first, and why no need is met twice.
type hunt struct {
	*search
	bill bill
	// scarce are the pools of the slots that the bill is short of.
	scarce []*pool
}

// preempt finds whom the Workload must evict to pay a bill. It leaves the accounts as they were.
func (s *search) preempt(b bill) (outlook, bool) {
	if !b.fits(idle) {
		return outlook{}, false
	}
	h := hunt{search: s, bill: b}
	for _, c := range b {
		if c.amount.exceeds(c.account.free(later)) {
			h.scarce = append(h.scarce, c.account.pool)
		}
	}
	candidates := h.candidates()
	result, found := h.among(candidates)
	if !found && slices.ContainsFunc(candidates, h.forbidsBorrowing) {
		// It cannot end within its nominal quota, but may get by with those whom it may evict while it borrows.
		return h.among(slices.DeleteFunc(candidates, h.forbidsBorrowing))
	}
	return result, found
}

// candidates returns those whom the policies allow, in the order in which they are taken.
func (h *hunt) candidates() []*entry {
	var found []*entry
	collect := func(q *clusterQueue, policy kueue.PreemptionPolicy) {
		for _, e := range q.holders {
			if e.rank.priority > h.rank.priority && policy != kueue.PreemptAny {
				break
			}
			if !e.hold.leaving && h.allows(policy, e) && h.helps(e) {
				found = append(found, e)
			}
		}
	}
	rules := &h.queue.preemption
	if enabled(rules.ReclaimWithinCohort) {
		for _, q := range h.queue.cohort.members {
			if q != h.queue && slices.ContainsFunc(h.bill, func(c charge) bool { return h.overdrawn(q.accounts[c.account.slot]) }) {
				collect(q, rules.ReclaimWithinCohort)
			}
		}
		slices.SortFunc(found, compareVictims)
	}
	if enabled(rules.WithinClusterQueue) {
		collect(h.queue, rules.WithinClusterQueue)
	}
	return found
}

func enabled(policy kueue.PreemptionPolicy) bool { return policy != "" && policy != kueue.PreemptNever }

func (h *hunt) allows(policy kueue.PreemptionPolicy, e *entry) bool {
	victim := &e.rank
	switch policy {
	case kueue.PreemptAny:
		// Every other eviction is for a Workload that is further ahead, so only these can close a circle: one takes back
		// its queue's quota, and the other borrows it again by priority. Those in a circle all become harried.
		if !h.ask.harried || !harried(e.workload) {
			return true
		}
	case kueue.PreemptLowerOrNewerEqualPriority:
		// Of two from the same instant, neither is newer.
		if victim.priority == h.rank.priority {
			return victim.created > h.rank.created
		}
	}
	return victim.priority < h.rank.priority
}

// harried reports whether w has been preempted again and again.
func harried(w *kueue.Workload) bool {
	const often = 3
	return w.Status.SchedulingStats != nil && slices.ContainsFunc(w.Status.SchedulingStats.Evictions, func(c kueue.EvictionCount) bool {
		return c.Reason == kueue.ReasonPreempted && c.Count >= often
	})
}

// helps reports whether e holds something that the preemptor needs, and that it may take from e's queue.
func (h *hunt) helps(e *entry) bool {
	return slices.ContainsFunc(e.hold.bill, func(c charge) bool {
		if e.hold.queue == h.queue {
			return !h.bill.on(c.account).isZero()
		}
		return h.overdrawn(c.account)
	})
}

// overdrawn reports whether another queue's reservations are above its nominal quota of something scarce.
func (h *hunt) overdrawn(a *account) bool {
	return a != nil && a.used[later].minus(a.promised).exceeds(a.nominal) && slices.Contains(h.scarce, a.pool)
}

// forbidsBorrowing reports whether a preemptor that evicts e must end within its nominal quota.
func (h *hunt) forbidsBorrowing(e *entry) bool {
	if e.hold.queue == h.queue {
		return false
	}
	rule := h.queue.preemption.BorrowWithinCohort
	return rule == nil || !enabled(rule.Policy) || e.rank.priority >= h.rank.priority ||
		rule.MaxPriorityThreshold != nil && e.rank.priority > *rule.MaxPriorityThreshold
}

// among takes candidates until the bill fits, and then spares those that it can, last first.
func (h *hunt) among(candidates []*entry) (outlook, bool) {
	var victims []*entry
	var forbidding int
	take := func(e *entry) {
		if e.hold.bill.credit(later); h.forbidsBorrowing(e) {
			forbidding++
		}
	}
	spare := func(e *entry) {
		if e.hold.bill.debit(later); h.forbidsBorrowing(e) {
			forbidding--
		}
	}
	enough := func() bool { return h.bill.fits(later) && (forbidding == 0 || !h.bill.borrows(later)) }
	defer func() {
		for _, e := range victims {
			spare(e)
		}
	}()

	for _, e := range candidates {
		if enough() {
			break
		}
		if h.helps(e) {
			take(e)
			victims = append(victims, e)
		}
	}
	if !enough() {
		return outlook{}, false
	}
	// Sparing another queue's Workload can allow borrowing, and so make one needless that has been looked at.
	for again := true; again; {
		again = false
		for i := len(victims) - 1; i >= 0; i-- {
			if spare(victims[i]); enough() {
				again = again || h.forbidsBorrowing(victims[i])
				victims = slices.Delete(victims, i, i+1)
			} else {
				take(victims[i])
			}
		}
	}
	return outlook{waits: true, borrows: h.bill.borrows(later), victims: victims}, true
}

// compareVictims puts the lowest priority first, then the latest reservation, then the last in the queue's order.
func compareVictims(a, b *entry) int {
	if c := cmp.Or(cmp.Compare(a.rank.priority, b.rank.priority), cmp.Compare(b.hold.since, a.hold.since)); c != 0 {
		return c
	}
	return b.rank.compare(&a.rank)
}

const preemptedFor = "Preempted to make room for Workload "

func preemptionMessage(preemptor *entry, q *clusterQueue, victim *entry) string {
	why := "in the same ClusterQueue"
	if victim.hold.queue != q {
		why = fmt.Sprintf("in ClusterQueue %s, as ClusterQueue %s was borrowing", q.name, victim.hold.queue.name)
	}
	return fmt.Sprintf("%s%s (priority %d) %s", preemptedFor, preemptor.rank.key, preemptor.rank.priority, why)
}

// preemptorOf reads back whom a Workload was evicted for, which is all that is stored of that.
func preemptorOf(w *kueue.Workload) (types.NamespacedName, bool) {
	evicted := meta.FindStatusCondition(w.Status.Conditions, kueue.Evicted)
	if evicted == nil {
		return types.NamespacedName{}, false
	}
	rest, found := strings.CutPrefix(evicted.Message, preemptedFor)
	key, _, _ := strings.Cut(rest, " ")
	namespace, name, _ := strings.Cut(key, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, found
}
