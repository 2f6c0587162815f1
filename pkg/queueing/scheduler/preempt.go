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

// victimSearch chooses the Workloads to preempt. It counts quota at the later horizon, where those that are already
// evicted have released theirs. So they are used first, and no shortfall is made up for twice.
type victimSearch struct {
	*search
	quotaUsage quotaUsage
	// scarce are the pools that the Workload is short of.
	scarce []*pool
}

// preempt finds the Workloads to evict so that the usage fits. It leaves the accounts as they were.
func (s *search) preempt(b quotaUsage) (fitResult, bool) {
	if !b.fits(idle) {
		return fitResult{}, false
	}
	h := victimSearch{search: s, quotaUsage: b}
	for _, c := range b {
		if c.amount.exceeds(c.account.free(later)) {
			h.scarce = append(h.scarce, c.account.pool)
		}
	}
	candidates := h.candidates()
	result, found := h.selectVictims(candidates)
	if !found && slices.ContainsFunc(candidates, h.forbidsBorrowing) {
		// It cannot stay within its nominal quota, but may fit by evicting only those that it may evict while it
		// borrows.
		return h.selectVictims(slices.DeleteFunc(candidates, h.forbidsBorrowing))
	}
	return result, found
}

// candidates returns the Workloads that the policies allow it to evict, in the order in which they are taken.
func (h *victimSearch) candidates() []*entry {
	var found []*entry
	collect := func(q *clusterQueue, policy kueue.PreemptionPolicy) {
		for _, e := range q.holders {
			if e.rank.priority > h.rank.priority && policy != kueue.PreemptAny {
				break
			}
			if !e.heldQuota.leaving && h.allows(policy, e) && h.helps(e) {
				found = append(found, e)
			}
		}
	}
	rules := &h.queue.preemption
	if enabled(rules.ReclaimWithinCohort) {
		for _, q := range h.queue.cohort.members {
			if q != h.queue && slices.ContainsFunc(h.quotaUsage, func(c usageItem) bool { return h.borrowsScarce(q.accounts[c.account.flavorResource]) }) {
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

func (h *victimSearch) allows(policy kueue.PreemptionPolicy, e *entry) bool {
	victim := &e.rank
	switch policy {
	case kueue.PreemptAny:
		// Every other eviction is for a Workload that is further ahead, so only these can form a cycle: one reclaims
		// its queue's quota, and the other borrows it again by priority. All Workloads in a cycle become
		// oftenPreempted.
		if !h.quotaRequest.oftenPreempted || !oftenPreempted(e.workload) {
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

// oftenPreempted reports whether w has been preempted again and again.
func oftenPreempted(w *kueue.Workload) bool {
	const often = 3
	return w.Status.SchedulingStats != nil && slices.ContainsFunc(w.Status.SchedulingStats.Evictions, func(c kueue.EvictionCount) bool {
		return c.Reason == kueue.ReasonPreempted && c.Count >= often
	})
}

// helps reports whether e holds something that the preemptor needs, and that it may take from e's queue.
func (h *victimSearch) helps(e *entry) bool {
	return slices.ContainsFunc(e.heldQuota.quotaUsage, func(c usageItem) bool {
		if e.heldQuota.queue == h.queue {
			return !h.quotaUsage.on(c.account).isZero()
		}
		return h.borrowsScarce(c.account)
	})
}

// borrowsScarce reports whether another queue's reservations are above its nominal quota of something scarce.
func (h *victimSearch) borrowsScarce(a *account) bool {
	return a != nil && a.used[later].minus(a.earmarked).exceeds(a.nominal) && slices.Contains(h.scarce, a.pool)
}

// forbidsBorrowing reports whether a preemptor that evicts e must end within its nominal quota.
func (h *victimSearch) forbidsBorrowing(e *entry) bool {
	if e.heldQuota.queue == h.queue {
		return false
	}
	rule := h.queue.preemption.BorrowWithinCohort
	return rule == nil || !enabled(rule.Policy) || e.rank.priority >= h.rank.priority ||
		rule.MaxPriorityThreshold != nil && e.rank.priority > *rule.MaxPriorityThreshold
}

// selectVictims takes candidates until the usage fits, and then spares those that it can, last first.
func (h *victimSearch) selectVictims(candidates []*entry) (fitResult, bool) {
	var victims []*entry
	var forbidding int
	take := func(e *entry) {
		if e.heldQuota.quotaUsage.subtractAt(later); h.forbidsBorrowing(e) {
			forbidding++
		}
	}
	spare := func(e *entry) {
		if e.heldQuota.quotaUsage.addAt(later); h.forbidsBorrowing(e) {
			forbidding--
		}
	}
	enough := func() bool { return h.quotaUsage.fits(later) && (forbidding == 0 || !h.quotaUsage.borrows(later)) }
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
		return fitResult{}, false
	}
	// Sparing another queue's Workload can allow borrowing, and so make an earlier victim unnecessary.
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
	return fitResult{waits: true, borrows: h.quotaUsage.borrows(later), victims: victims}, true
}

// compareVictims puts the lowest priority first, then the latest reservation, then the last in the queue's order.
func compareVictims(a, b *entry) int {
	if c := cmp.Or(cmp.Compare(a.rank.priority, b.rank.priority), cmp.Compare(b.heldQuota.since, a.heldQuota.since)); c != 0 {
		return c
	}
	return b.rank.compare(&a.rank)
}

const preemptedFor = "Preempted to make room for Workload "

func preemptionMessage(preemptor *entry, q *clusterQueue, victim *entry) string {
	why := "in the same ClusterQueue"
	if victim.heldQuota.queue != q {
		why = fmt.Sprintf("in ClusterQueue %s, as ClusterQueue %s was borrowing", q.name, victim.heldQuota.queue.name)
	}
	return fmt.Sprintf("%s%s (priority %d) %s", preemptedFor, preemptor.rank.key, preemptor.rank.priority, why)
}

// preemptorOf reads the preemptor from a Workload's Evicted message, which is the only record of it.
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
