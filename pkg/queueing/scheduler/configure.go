package scheduler

import (
	"maps"
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// configure gives a ClusterQueue its object, or none.
func (s *State) configure(q *clusterQueue, object *kueue.ClusterQueue) {
	q.object, q.rules = object, s.rulesOf(object)
	q.setQuotas()
	var name string
	if object != nil {
		name = object.Spec.CohortName
	}
	if old := q.cohort; old.name != name {
		if old.members = slices.DeleteFunc(old.members, func(m *clusterQueue) bool { return m == q }); len(old.members) == 0 {
			delete(s.cohorts, old.name)
			s.unsettled.Delete(old)
		} else {
			s.repool(old)
		}
		if q.cohort = s.cohorts[name]; q.cohort == nil {
			q.cohort = &cohort{name: name}
		}
		if name != "" {
			s.cohorts[name] = q.cohort
		}
		q.cohort.members = append(q.cohort.members, q)
		slices.SortFunc(q.cohort.members, compareQueues)
	}
	s.repool(q.cohort)
	s.queueChanged(q)
}

// repool makes a cohort's pools anew. What can never fit depends on them.
func (s *State) repool(c *cohort) {
	c.pools = map[slot]*pool{}
	for _, q := range c.members {
		for _, a := range q.accounts {
			c.join(a)
		}
	}
	for _, q := range c.members {
		for _, sh := range q.shapes {
			if never := q.neverFits(&sh.ask); never != sh.never {
				sh.never = never
				q.unexplained.Insert(sh.members.items...)
			}
		}
	}
	s.unsettled.Insert(c)
}

// connect gives a LocalQueue its object, or none.
func (s *State) connect(l *localQueue, object *kueue.LocalQueue) {
	if l.queue != nil {
		l.queue.locals.Delete(l)
		s.changedQueues.Insert(l.queue)
	}
	if l.object, l.queue = object, nil; object != nil {
		l.queue = s.queue(object.Spec.ClusterQueue)
		l.queue.locals.Insert(l)
	}
	s.requeue(l)
}

func (s *State) flavorChanged(name string) {
	s.review(func(q *kueue.ClusterQueue) bool {
		return slices.ContainsFunc(q.Spec.ResourceGroups, func(g kueue.ResourceGroup) bool {
			return slices.ContainsFunc(g.Flavors, func(f kueue.FlavorQuotas) bool { return f.Name == name })
		})
	})
}

func (s *State) checkChanged(name string) {
	s.review(func(q *kueue.ClusterQueue) bool {
		return slices.ContainsFunc(checksOf(q), func(r kueue.AdmissionCheckRule) bool { return r.Name == name })
	})
}

// review works out anew the rules of the ClusterQueues that a change concerns.
func (s *State) review(concerns func(*kueue.ClusterQueue) bool) {
	for _, q := range s.queues {
		if q.object != nil && concerns(q.object) {
			q.rules = s.rulesOf(q.object)
			s.queueChanged(q)
		}
	}
}

func (s *State) queueChanged(q *clusterQueue) {
	s.changedQueues.Insert(q)
	s.requeue(q.locals.UnsortedList()...)
}

// changeNamespace applies a change, which reports whether it was one.
func (s *State) changeNamespace(name string, change func(*namespace) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ns := s.namespace(name); change(ns) {
		s.requeue(slices.Collect(maps.Values(ns.locals))...)
	}
	s.dropNamespace(name)
}

// requeue takes out all that wait in some LocalQueues, so that no shape of theirs is left, and puts them back.
func (s *State) requeue(locals ...*localQueue) {
	var waiting []*entry
	// claimed has the shape that each claim was made in.
	type claimed struct {
		claim *claim
		shape string
	}
	claims := map[*entry]claimed{}
	for _, l := range locals {
		s.changedLocals.Insert(l)
		waiting = slices.AppendSeq(waiting, maps.Keys(l.waiting))
	}
	for _, e := range waiting {
		if e.claim != nil {
			claims[e] = claimed{e.claim, e.queue.name + " " + e.shape.key}
		}
		s.unsettle(e)
		s.lift(e)
	}
	for _, e := range waiting {
		s.place(e)
		s.unsettle(e)
	}
	for e, before := range claims {
		if e.shape == nil {
			continue
		}
		if e.claim = before.claim; e.queue.name+" "+e.shape.key != before.shape {
			e.claim.plan = nil
		}
		e.queue.preemptors.Insert(e)
	}
}

// dropQueue, dropLocal and dropNamespace forget what has no object, once nothing names it.
func (s *State) dropQueue(q *clusterQueue) {
	if q.object == nil && len(q.locals) == 0 && len(q.holders) == 0 {
		delete(s.queues, q.name)
		s.unsettled.Delete(q.cohort)
	}
}

func (s *State) dropLocal(l *localQueue) {
	if l.object == nil && len(l.waiting) == 0 && l.reserving == 0 {
		delete(s.namespaces[l.key.Namespace].locals, l.key.Name)
		s.dropNamespace(l.key.Namespace)
	}
}

func (s *State) dropNamespace(name string) {
	if ns := s.namespaces[name]; !ns.exists && len(ns.ranges) == 0 && len(ns.locals) == 0 {
		delete(s.namespaces, name)
	}
}
