package scheduler

import (
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// claim is the right of a Workload to the room that others were evicted for. Were that room to go to anybody else, it
// would evict again, and perhaps for ever.
type claim struct {
	// plan is what they were evicted for. It is not stored, so after a restart it is nil.
	plan *plan
}

// lookAhead sets the later horizon to when the evicted have left, and takes back the promises of the round before.
func (s *State) lookAhead(c *cohort) {
	for _, q := range c.members {
		for _, a := range q.accounts {
			a.promised = amount{}
			a.setUsed(later, a.used[now])
		}
		for _, e := range q.doomed {
			e.hold.leaving = e.hold.evicted
		}
		q.doomed, q.blocker = nil, nil
		for e := range q.evicted {
			e.hold.bill.credit(later)
			if key, found := preemptorOf(e.workload); found && !e.hold.traced {
				if p := s.entries[key]; p != nil && p.shape != nil && p.queue.cohort == c && p.claim == nil {
					p.claim = &claim{}
					p.queue.preemptors.Insert(p)
				}
			}
			e.hold.traced = true
		}
	}
}

// keepPromises serves those who have a claim, before anybody else. A claim that cannot be met lapses.
func (s *State) keepPromises(c *cohort, d *Decision) {
	var claimants []*entry
	for _, q := range c.members {
		for e := range q.preemptors {
			if e.claim != nil {
				claimants = append(claimants, e)
			}
		}
	}
	slices.SortFunc(claimants, func(a, b *entry) int { return a.rank.compare(&b.rank) })
	for _, e := range claimants {
		s.giveWay(e, d)
		if p := e.redeem(); p != nil {
			e.claim.plan = p
			s.grant(e, p, d)
		} else {
			e.claim = nil
		}
	}
}

// giveWay lets Workloads of a higher priority in a claimant's own queue go first. One that has been evicted before
// may not, or two could take turns at evicting a third.
func (s *State) giveWay(claimant *entry, d *Decision) {
	q, promised := claimant.queue, claimant.claim.plan
	ahead := heap[*shape]{before: headIsFirst}
	lineUp := func(sh *shape) {
		if sh.members.Len() > 0 && !sh.foreign && sh.members.first().rank.priority > claimant.rank.priority {
			ahead.add(sh)
		}
	}
	for _, sh := range q.shapes {
		lineUp(sh)
	}
	for ahead.Len() > 0 {
		sh := ahead.first()
		ahead.remove(0)
		e := sh.members.first()
		p := e.plan(byWaiting)
		if p == nil || p.fewer > 0 || workload.Evicted(e.workload) || e.behindBlocker() || p.borrows && (promised == nil || !promised.borrows) {
			if q.strict {
				return
			}
			continue
		}
		e.claim = &claim{p}
		s.grant(e, p, d)
		lineUp(sh)
	}
}

// redeem returns the plan that a claim comes to now, with no more victims, or nil.
func (e *entry) redeem() *plan {
	if e.claim.plan == nil {
		return e.plan(byWaiting)
	}
	s, p := e.search(byWaiting), *e.claim.plan
	var possible bool
	if p.outlook, possible = s.afford(p.bill); !possible {
		return e.plan(byWaiting)
	}
	// Room that has come free elsewhere is better than waiting, unless the queue would rather preempt.
	if p.waits && e.queue.fungibility.WhenCanPreempt != kueue.MayStopSearch && !s.prefersPreemption() {
		if sooner := e.plan(asIs); sooner != nil && sooner.fewer <= p.fewer {
			return sooner
		}
	}
	return &p
}

// promise evicts the victims of a plan, whose bill is on the later horizon already.
func (s *State) promise(e *entry, p *plan, d *Decision) {
	q := e.queue
	// A reservation cannot be evicted before it is written. Its arrival brings another round.
	ripe := !slices.ContainsFunc(p.victims, func(v *entry) bool { return v.reservation != nil })
	for _, v := range p.victims {
		v.hold.bill.credit(later)
		v.hold.leaving = true
		if !ripe {
			v.hold.queue.doomed = append(v.hold.queue.doomed, v)
			continue
		}
		v.preemption = &Preemption{Victim: v.workload, Preemptor: e.rank.key, Message: preemptionMessage(e, q, v)}
		v.hold.evicted, v.hold.traced, e.claim = true, true, &claim{p}
		v.hold.queue.evicted.Insert(v)
		d.Preemptions = append(d.Preemptions, *v.preemption)
	}
	e.awaits = e.awaits[:0]
	for _, c := range p.bill {
		c.account.promised = c.account.promised.plus(c.amount)
		e.awaits = append(e.awaits, shortfall{slot: c.account.slot, lack: c.amount.above(c.account.free(now))})
	}
	// It steps out of its shape until the round closes, so that the next of its kind is tried.
	e.shape.members.remove(e.index)
	if q.promised = append(q.promised, e); q.strict && !e.behindBlocker() {
		q.blocker = new(e.rank)
	}
}
