package scheduler

import (
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// nomination is a Workload's right to the quota that others were evicted for. If that quota went to another Workload,
// it would evict again, perhaps without end.
type nomination struct {
	// plan is what they were evicted for. It is not stored, so after a restart it is nil.
	plan *plan
}

// projectEvictions resets the later horizon to when the evicted have left, and drops what the last round earmarked.
func (s *State) projectEvictions(c *cohort) {
	for _, q := range c.members {
		for _, a := range q.accounts {
			a.earmarked = amount{}
			a.setUsed(later, a.used[now])
		}
		for _, e := range q.deferredVictims {
			e.heldQuota.leaving = e.heldQuota.evicted
		}
		q.deferredVictims, q.blocker = nil, nil
		for e := range q.evicted {
			e.heldQuota.quotaUsage.subtractAt(later)
			if key, found := preemptorOf(e.workload); found && !e.heldQuota.preemptorChecked {
				if p := s.entries[key]; p != nil && p.class != nil && p.queue.cohort == c && p.nomination == nil {
					p.nomination = &nomination{}
					p.queue.preemptors.Insert(p)
				}
			}
			e.heldQuota.preemptorChecked = true
		}
	}
}

// serveNominees handles the nominated Workloads before any others. A nomination that cannot be met is dropped.
func (s *State) serveNominees(c *cohort, d *Decision) {
	var nominees []*entry
	for _, q := range c.members {
		for e := range q.preemptors {
			if e.nomination != nil {
				nominees = append(nominees, e)
			}
		}
	}
	slices.SortFunc(nominees, func(a, b *entry) int { return a.rank.compare(&b.rank) })
	for _, e := range nominees {
		s.yieldToHigherPriority(e, d)
		if p := e.replan(); p != nil {
			e.nomination.plan = p
			s.grant(e, p, d)
		} else {
			e.nomination = nil
		}
	}
}

// yieldToHigherPriority lets Workloads of a higher priority in a nominee's own queue go first. One that has been
// evicted before may not, or two could take turns at evicting a third.
func (s *State) yieldToHigherPriority(nominee *entry, d *Decision) {
	q, earmarked := nominee.queue, nominee.nomination.plan
	ahead := heap[*class]{before: headIsFirst}
	enqueue := func(cl *class) {
		if cl.members.Len() > 0 && !cl.wrongNamespace && cl.members.first().rank.priority > nominee.rank.priority {
			ahead.add(cl)
		}
	}
	for _, cl := range q.classes {
		enqueue(cl)
	}
	for ahead.Len() > 0 {
		cl := ahead.first()
		ahead.remove(0)
		e := cl.members.first()
		p := e.plan(fitAfterEvictions)
		if p == nil || p.fewer > 0 || workload.Evicted(e.workload) || e.behindBlocker() || p.borrows && (earmarked == nil || !earmarked.borrows) {
			if q.strict {
				return
			}
			continue
		}
		e.nomination = &nomination{p}
		s.grant(e, p, d)
		enqueue(cl)
	}
}

// replan returns the plan by which a nominee fits now with no further victims, or nil.
func (e *entry) replan() *plan {
	if e.nomination.plan == nil {
		return e.plan(fitAfterEvictions)
	}
	s, p := e.search(fitAfterEvictions), *e.nomination.plan
	var possible bool
	if p.fitResult, possible = s.tryFit(p.quotaUsage); !possible {
		return e.plan(fitAfterEvictions)
	}
	// Quota that has become free elsewhere is better than waiting, unless the queue prefers preemption.
	if p.waits && e.queue.fungibility.WhenCanPreempt != kueue.MayStopSearch && !s.prefersPreemption() {
		if sooner := e.plan(fitNow); sooner != nil && sooner.fewer <= p.fewer {
			return sooner
		}
	}
	return &p
}

// awaitVictims evicts a plan's victims and earmarks their quota. The plan's usage is already on the later horizon.
func (s *State) awaitVictims(e *entry, p *plan, d *Decision) {
	q := e.queue
	// A reservation cannot be evicted before it is written. Its arrival brings another round.
	evictable := !slices.ContainsFunc(p.victims, func(v *entry) bool { return v.reservation != nil })
	for _, v := range p.victims {
		v.heldQuota.quotaUsage.subtractAt(later)
		v.heldQuota.leaving = true
		if !evictable {
			v.heldQuota.queue.deferredVictims = append(v.heldQuota.queue.deferredVictims, v)
			continue
		}
		v.preemption = &Preemption{Victim: v.workload, Preemptor: e.rank.key, Message: preemptionMessage(e, q, v)}
		v.heldQuota.evicted, v.heldQuota.preemptorChecked, e.nomination = true, true, &nomination{p}
		v.heldQuota.queue.evicted.Insert(v)
		d.Preemptions = append(d.Preemptions, *v.preemption)
	}
	e.awaits = e.awaits[:0]
	for _, c := range p.quotaUsage {
		c.account.earmarked = c.account.earmarked.plus(c.amount)
		e.awaits = append(e.awaits, shortfall{flavorResource: c.account.flavorResource, lack: c.amount.above(c.account.free(now))})
	}
	// It leaves its class until the round ends, so that the next Workload of the class is tried.
	e.class.members.remove(e.index)
	if q.earmarked = append(q.earmarked, e); q.strict && !e.behindBlocker() {
		q.blocker = new(e.rank)
	}
}
