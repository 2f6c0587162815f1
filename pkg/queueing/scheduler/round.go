package scheduler

import (
	"maps"
	"slices"
)

// Decide admits and preempts all that it can, in the cohorts that have changed. It is cheap if none has.
func (s *State) Decide() Decision {
	s.mu.Lock()
	defer s.mu.Unlock()
	var d Decision
	for _, c := range slices.SortedFunc(maps.Keys(s.unsettled), compareCohorts) {
		// The last round decides nothing, so the reasons that it leaves are those of the final state.
		for decided := true; decided; {
			before := len(d.Reservations) + len(d.Preemptions)
			s.round(c, &d)
			decided = len(d.Reservations)+len(d.Preemptions) > before
		}
	}
	clear(s.unsettled)
	return d
}

// line is the way of one round through one ClusterQueue.
type line struct {
	queue *clusterQueue
	// shapes are those that have not been set aside, by their first members.
	shapes heap[*shape]
	// inadmissible is the count from before the round.
	inadmissible int32
}

// bid is the plan of the Workload at the head of a line.
type bid struct {
	line  *line
	entry *entry
	*plan
}

// beats puts first those who need not borrow.
func (b *bid) beats(other *bid) bool {
	if b.borrows != other.borrows {
		return other.borrows
	}
	return b.entry.rank.compare(&other.entry.rank) < 0
}

// round goes once through the waiting Workloads of a cohort.
func (s *State) round(c *cohort, d *Decision) {
	var lines []*line
	for _, q := range c.members {
		if len(q.shapes) > 0 {
			lines = append(lines, &line{queue: q, inadmissible: q.inadmissible()})
		}
	}
	s.lookAhead(c)
	s.keepPromises(c, d)
	for _, l := range lines {
		l.open()
	}
	for {
		var best *bid
		for _, l := range lines {
			if b := l.bid(); b != nil && (best == nil || b.beats(best)) {
				best = b
			}
		}
		if best == nil {
			break
		}
		sh := best.entry.shape
		best.line.shapes.remove(0)
		if s.grant(best.entry, best.plan, d); sh.members.Len() > 0 {
			best.line.shapes.add(sh)
		}
	}
	for _, l := range lines {
		s.close(l)
	}
}

func (l *line) open() {
	l.shapes.before = headIsFirst
	for _, sh := range l.queue.shapes {
		if sh.stuck = nil; sh.foreign {
			sh.stuck = new(sh.members.first().rank)
		} else if sh.members.Len() > 0 {
			l.shapes.add(sh)
		}
	}
}

func headIsFirst(a, b *shape) bool {
	return a.members.first().rank.compare(&b.members.first().rank) < 0
}

// bid sets aside the heads that do not fit, and returns the plan of the first that does.
func (l *line) bid() *bid {
	for q := l.queue; l.shapes.Len() > 0; l.shapes.remove(0) {
		sh := l.shapes.first()
		e := sh.members.first()
		if e.behindBlocker() {
			break
		}
		reach := asIs
		if enabled(q.preemption.WithinClusterQueue) || enabled(q.preemption.ReclaimWithinCohort) {
			reach = byPreempting
		}
		if p := e.plan(reach); p != nil {
			return &bid{l, e, p}
		}
		if sh.stuck = new(e.rank); q.strict {
			q.blocker = sh.stuck
		}
	}
	return nil
}

func (e *entry) search(r reach) search {
	return search{queue: e.queue, ask: &e.shape.ask, rank: &e.rank, reach: r, short: e.shape.short}
}

// plan returns a way to fit e, or leaves with its shape what is short.
func (e *entry) plan(r reach) *plan {
	if e.shape.refusal != "" {
		return nil
	}
	s := e.search(r)
	p := s.run()
	e.shape.short = s.short
	return p
}

// grant reserves for a plan, or promises it the room that it waits for.
func (s *State) grant(e *entry, p *plan, d *Decision) {
	if p.bill.debit(later); p.waits {
		s.promise(e, p, d)
		return
	}
	reservation := &Reservation{Workload: e.workload, Admission: p.admission(e.queue.name, &e.shape.ask)}
	s.lift(e)
	e.reservation = reservation
	s.place(e)
	d.Reservations = append(d.Reservations, *reservation)
}

// close remembers who was promised room, and has the reasons looked at that may be of another kind now.
func (s *State) close(l *line) {
	q := l.queue
	for e := range q.preemptors {
		q.unexplained.Insert(e)
	}
	clear(q.preemptors)
	for _, e := range q.promised {
		e.shape.members.add(e)
		q.shapes[e.shape.key] = e.shape
		q.preemptors.Insert(e)
		q.unexplained.Insert(e)
	}
	q.promised = nil
	if q.blocker != nil {
		q.unexplained.Insert(s.entries[q.blocker.key])
	}
	s.unexplained.Insert(drain(&q.unexplained)...)
	if q.inadmissible() != l.inadmissible {
		s.changedQueues.Insert(q)
	}
}
