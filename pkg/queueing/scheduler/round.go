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
	for _, c := range slices.SortedFunc(maps.Keys(s.dirtyCohorts), compareCohorts) {
		// The last round decides nothing, so the reasons that it leaves are those of the final state.
		for decided := true; decided; {
			before := len(d.Reservations) + len(d.Preemptions)
			s.round(c, &d)
			decided = len(d.Reservations)+len(d.Preemptions) > before
		}
	}
	clear(s.dirtyCohorts)
	return d
}

// cursor is one round's position in one ClusterQueue.
type cursor struct {
	queue *clusterQueue
	// classes are those that are still to be tried, ordered by their first members.
	classes heap[*class]
	// inadmissible is the count from before the round.
	inadmissible int32
}

// candidate is the Workload at the head of a cursor, with its plan.
type candidate struct {
	cursor *cursor
	entry  *entry
	*plan
}

// goesBefore puts first the Workloads that need not borrow.
func (b *candidate) goesBefore(other *candidate) bool {
	if b.borrows != other.borrows {
		return other.borrows
	}
	return b.entry.rank.compare(&other.entry.rank) < 0
}

// round goes once through the waiting Workloads of a cohort.
func (s *State) round(c *cohort, d *Decision) {
	var cursors []*cursor
	for _, q := range c.members {
		if len(q.classes) > 0 {
			cursors = append(cursors, &cursor{queue: q, inadmissible: q.inadmissible()})
		}
	}
	s.projectEvictions(c)
	s.serveNominees(c, d)
	for _, l := range cursors {
		l.open()
	}
	for {
		var best *candidate
		for _, l := range cursors {
			if b := l.next(); b != nil && (best == nil || b.goesBefore(best)) {
				best = b
			}
		}
		if best == nil {
			break
		}
		cl := best.entry.class
		best.cursor.classes.remove(0)
		if s.grant(best.entry, best.plan, d); cl.members.Len() > 0 {
			best.cursor.classes.add(cl)
		}
	}
	for _, l := range cursors {
		s.close(l)
	}
}

func (l *cursor) open() {
	l.classes.before = headIsFirst
	for _, cl := range l.queue.classes {
		if cl.firstUnfit = nil; cl.wrongNamespace {
			cl.firstUnfit = new(cl.members.first().rank)
		} else if cl.members.Len() > 0 {
			l.classes.add(cl)
		}
	}
}

func headIsFirst(a, b *class) bool {
	return a.members.first().rank.compare(&b.members.first().rank) < 0
}

// next skips the heads that do not fit, and returns the first that does.
func (l *cursor) next() *candidate {
	for q := l.queue; l.classes.Len() > 0; l.classes.remove(0) {
		cl := l.classes.first()
		e := cl.members.first()
		if e.behindBlocker() {
			break
		}
		fitMode := fitNow
		if enabled(q.preemption.WithinClusterQueue) || enabled(q.preemption.ReclaimWithinCohort) {
			fitMode = fitByPreempting
		}
		if p := e.plan(fitMode); p != nil {
			return &candidate{l, e, p}
		}
		if cl.firstUnfit = new(e.rank); q.strict {
			q.blocker = cl.firstUnfit
		}
	}
	return nil
}

func (e *entry) search(r fitMode) search {
	return search{queue: e.queue, quotaRequest: &e.class.quotaRequest, rank: &e.rank, fitMode: r, short: e.class.short}
}

// plan returns a way to fit e, or else records in its class what is short.
func (e *entry) plan(r fitMode) *plan {
	if e.class.rejection != "" {
		return nil
	}
	s := e.search(r)
	p := s.run()
	e.class.short = s.short
	return p
}

// grant reserves a plan's quota, or earmarks it if the plan waits for evictions.
func (s *State) grant(e *entry, p *plan, d *Decision) {
	if p.quotaUsage.addAt(later); p.waits {
		s.awaitVictims(e, p, d)
		return
	}
	reservation := &Reservation{Workload: e.workload, Admission: p.admission(e.queue.name, &e.class.quotaRequest)}
	s.untrack(e)
	e.reservation = reservation
	s.track(e)
	d.Reservations = append(d.Reservations, *reservation)
}

// close records the round's preemptors, and marks the Workloads whose reason for waiting may have changed.
func (s *State) close(l *cursor) {
	q := l.queue
	maps.Copy(q.unexplained, q.preemptors)
	clear(q.preemptors)
	for _, e := range q.earmarked {
		e.class.members.add(e)
		q.classes[e.class.key] = e.class
		q.preemptors.Insert(e)
		q.unexplained.Insert(e)
	}
	q.earmarked = nil
	if q.blocker != nil {
		q.unexplained.Insert(s.entries[q.blocker.key])
	}
	s.unexplained.Insert(drain(&q.unexplained)...)
	if q.inadmissible() != l.inadmissible {
		s.changedQueues.Insert(q)
	}
}
