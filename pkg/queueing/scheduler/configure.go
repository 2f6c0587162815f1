package scheduler

import (
	"maps"
	"slices"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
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
			s.dirtyCohorts.Delete(old)
		} else {
			s.rebuildPools(old)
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
	s.rebuildPools(q.cohort)
	s.queueChanged(q)
}

// rebuildPools recomputes a cohort's pools, and which Workloads can never fit.
func (s *State) rebuildPools(c *cohort) {
	c.pools = map[flavorResource]*pool{}
	for _, q := range c.members {
		for _, a := range q.accounts {
			c.join(a)
		}
	}
	for _, q := range c.members {
		for _, cl := range q.classes {
			if neverFit := q.neverFits(&cl.quotaRequest); neverFit != cl.neverFit {
				cl.neverFit = neverFit
				q.unexplained.Insert(cl.members.items...)
			}
		}
	}
	s.dirtyCohorts.Insert(c)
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
	s.refreshRules(func(q *kueue.ClusterQueue) bool {
		return slices.ContainsFunc(q.Spec.ResourceGroups, func(g kueue.ResourceGroup) bool {
			return slices.ContainsFunc(g.Flavors, func(f kueue.FlavorQuotas) bool { return f.Name == name })
		})
	})
}

func (s *State) checkChanged(name string) {
	s.refreshRules(func(q *kueue.ClusterQueue) bool {
		return slices.ContainsFunc(workload.CheckRules(q), func(r kueue.AdmissionCheckRule) bool { return r.Name == name })
	})
}

// refreshRules recomputes the rules of the ClusterQueues that a change affects.
func (s *State) refreshRules(concerns func(*kueue.ClusterQueue) bool) {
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

// changeNamespace applies a change, which reports whether anything changed.
func (s *State) changeNamespace(name string, change func(*namespace) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ns := s.namespace(name); change(ns) {
		s.requeue(slices.Collect(maps.Values(ns.locals))...)
	}
	s.dropNamespace(name)
}

// requeue removes every Workload that waits in some LocalQueues, so that none of their classes is left, and adds them
// again.
func (s *State) requeue(locals ...*localQueue) {
	var waiting []*entry
	// earlierNomination has the class that each nomination was made in.
	type earlierNomination struct {
		nomination *nomination
		class      string
	}
	nominations := map[*entry]earlierNomination{}
	for _, l := range locals {
		s.changedLocals.Insert(l)
		waiting = slices.AppendSeq(waiting, maps.Keys(l.waiting))
	}
	for _, e := range waiting {
		if e.nomination != nil {
			nominations[e] = earlierNomination{e.nomination, e.queue.name + " " + e.class.key}
		}
		s.markDirty(e)
		s.untrack(e)
	}
	for _, e := range waiting {
		s.track(e)
		s.markDirty(e)
	}
	for e, before := range nominations {
		if e.class == nil {
			continue
		}
		if e.nomination = before.nomination; e.queue.name+" "+e.class.key != before.class {
			e.nomination.plan = nil
		}
		e.queue.preemptors.Insert(e)
	}
}

// dropQueue, dropLocal and dropNamespace forget a queue or namespace that does not exist, once nothing refers to it.
func (s *State) dropQueue(q *clusterQueue) {
	if q.object == nil && len(q.locals) == 0 && len(q.holders) == 0 {
		delete(s.queues, q.name)
		s.dirtyCohorts.Delete(q.cohort)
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
