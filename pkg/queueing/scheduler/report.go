package scheduler

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// TakeChanges returns what has changed since it was last called. Call it after Decide, or in its place.
func (s *State) TakeChanges() Changes {
	s.mu.Lock()
	defer s.mu.Unlock()
	var changes Changes
	var unexplained []*entry
	for _, e := range drain(&s.unexplained) {
		switch why, known := e.explain(); {
		case !known:
			e.queue.unexplained.Insert(e)
		case why.Unwritten && !e.wasReported:
			e.wasReported = true
			unexplained = append(unexplained, e)
		}
	}
	slices.SortFunc(unexplained, func(a, b *entry) int { return a.rank.compare(&b.rank) })
	for _, e := range unexplained {
		changes.Unexplained = append(changes.Unexplained, e.rank.key)
	}
	for _, l := range drain(&s.changedLocals) {
		changes.LocalQueues = append(changes.LocalQueues, l.key)
		s.dropLocal(l)
	}
	for _, q := range drain(&s.changedQueues) {
		changes.ClusterQueues = append(changes.ClusterQueues, q.name)
		s.dropQueue(q)
	}
	slices.Sort(changes.ClusterQueues)
	slices.SortFunc(changes.LocalQueues, func(a, b types.NamespacedName) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return changes
}

// drain empties a set by replacing it: a map that was once large stays slow to range over.
func drain[T comparable](set *sets.Set[T]) []T {
	items := set.UnsortedList()
	if len(items) > 0 {
		*set = sets.New[T]()
	}
	return items
}

// ClusterQueue reports on a ClusterQueue, if it exists.
func (s *State) ClusterQueue(name string) (ClusterQueueReport, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.queues[name]
	if q == nil || q.object == nil {
		return ClusterQueueReport{}, false
	}
	status := kueue.ClusterQueueStatus{PendingWorkloads: q.pending, ReservingWorkloads: int32(len(q.holders)), AdmittedWorkloads: q.admitted}
	for _, flavor := range q.quotas() {
		reserved, admitted := kueue.FlavorUsage{Name: flavor.Name}, kueue.FlavorUsage{Name: flavor.Name}
		for _, quota := range flavor.Resources {
			a := q.accounts[flavorResource{flavor.Name, quota.Name}]
			usage := func(total amount) kueue.ResourceUsage {
				var borrowed amount
				if q.cohort.name != "" {
					borrowed = total.above(a.nominal)
				}
				return kueue.ResourceUsage{Name: quota.Name, Total: total.quantity(quota.Name), Borrowed: borrowed.quantity(quota.Name)}
			}
			reserved.Resources, admitted.Resources = append(reserved.Resources, usage(a.used[now])), append(admitted.Resources, usage(a.admitted))
		}
		status.FlavorsReservation, status.FlavorsUsage = append(status.FlavorsReservation, reserved), append(status.FlavorsUsage, admitted)
	}
	return ClusterQueueReport{Active: q.active, Status: status, Inadmissible: q.inadmissible()}, true
}

// LocalQueue reports on a LocalQueue, if it exists.
func (s *State) LocalQueue(key types.NamespacedName) (LocalQueueReport, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var l *localQueue
	if ns := s.namespaces[key.Namespace]; ns != nil {
		l = ns.locals[key.Name]
	}
	if l == nil || l.object == nil {
		return LocalQueueReport{}, false
	}
	status := kueue.LocalQueueStatus{PendingWorkloads: int32(len(l.waiting)), ReservingWorkloads: l.reserving, AdmittedWorkloads: l.admitted}
	for _, flavor := range l.queue.quotas() {
		reserved, admitted := kueue.LocalFlavorUsage{Name: flavor.Name}, kueue.LocalFlavorUsage{Name: flavor.Name}
		for _, quota := range flavor.Resources {
			use := l.use[flavorResource{flavor.Name, quota.Name}]
			reserved.Resources = append(reserved.Resources, kueue.LocalResourceUsage{Name: quota.Name, Total: use.reserved.quantity(quota.Name)})
			admitted.Resources = append(admitted.Resources, kueue.LocalResourceUsage{Name: quota.Name, Total: use.admitted.quantity(quota.Name)})
		}
		status.FlavorsReservation, status.FlavorsUsage = append(status.FlavorsReservation, reserved), append(status.FlavorsUsage, admitted)
	}
	return LocalQueueReport{Active: l.active(), Status: status}, true
}

func (q *clusterQueue) quotas() (flavors []kueue.FlavorQuotas) {
	if q.object != nil {
		for _, g := range q.object.Spec.ResourceGroups {
			flavors = append(flavors, g.Flavors...)
		}
	}
	return flavors
}

// inadmissible counts the Workloads that did not fit, except for preemptors and the head of a StrictFIFO queue.
func (q *clusterQueue) inadmissible() (n int32) {
	if !q.isActive() {
		return q.pending
	}
	counts := func(cl *class) bool { return cl.firstUnfit != nil && (cl.wrongNamespace || !q.strict) }
	for _, cl := range q.classes {
		if counts(cl) {
			n += int32(cl.members.Len())
		}
	}
	for e := range q.preemptors {
		if counts(e.class) {
			n--
		}
	}
	return n
}

// Requests returns the total that each pod set of a Workload requests, or nil if its namespace would reject the pods.
func (s *State) Requests(w *kueue.Workload) []kueue.PodSetRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []kueue.PodSetRequest
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		perPod, err := podDemand(&set.Template.Spec, s.namespace(w.Namespace).ranges)
		if err != nil {
			return nil
		}
		total := corev1.ResourceList{}
		for name, each := range perPod {
			total[name] = amountOf(each).times(podsLeft(w, set)).quantity(name)
		}
		requests = append(requests, kueue.PodSetRequest{Name: set.Name, Resources: total})
	}
	return requests
}
