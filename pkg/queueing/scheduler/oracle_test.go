package scheduler

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// The checks of this file work from the stored objects, in plain integers, and share no arithmetic with the State.

func requestsOf(set *kueue.PodSet) corev1.ResourceList {
	return set.Template.Spec.Containers[0].Resources.Requests
}

func needing(w *kueue.Workload, set int) int32 {
	if set == 0 && len(w.Status.ReclaimablePods) > 0 {
		return w.Spec.PodSets[0].Count - w.Status.ReclaimablePods[0].Count
	}
	return w.Spec.PodSets[set].Count
}

func checkWhole(t *testing.T, d Decision) {
	for _, r := range d.Reservations {
		sets := r.Workload.Spec.PodSets
		expect(t, len(r.Admission.PodSetAssignments), len(sets))
		for i, a := range r.Admission.PodSetAssignments {
			if most := needing(r.Workload, i); a.Name != sets[i].Name || *a.Count > most || *a.Count < min(ptr.Deref(sets[i].MinCount, most), most) {
				t.Fatalf("%s got %d pods of %s", r.Workload.Name, *a.Count, a.Name)
			}
			for name, request := range requestsOf(&sets[i]) {
				usage := a.ResourceUsage[name]
				expect(t, usage.Value(), request.Value()*int64(*a.Count))
				expect(t, a.Flavors[name] != "", true)
			}
		}
	}
}

// usage is by ClusterQueue.
type usage map[string]map[flavorResource]int64

func usageOf(w *world, counts func(*kueue.Workload) bool) usage {
	used := usage{}
	for _, name := range queueNames {
		used[name] = map[flavorResource]int64{}
	}
	for _, o := range all[*kueue.Workload](w) {
		if holding(o) && counts(o) {
			used.add(o, 1)
		}
	}
	return used
}

func (u usage) add(w *kueue.Workload, sign int64) {
	for i, a := range w.Status.Admission.PodSetAssignments {
		for name, request := range requestsOf(&w.Spec.PodSets[i]) {
			u[w.Spec.QueueName][flavorResource{a.Flavors[name], name}] += sign * request.Value() * int64(min(*a.Count, needing(w, i)))
		}
	}
}

func eachQuota(q *kueue.ClusterQueue, visit func(flavorResource, *kueue.ResourceQuota)) {
	for _, f := range q.Spec.ResourceGroups[0].Flavors {
		for _, quota := range f.Resources {
			visit(flavorResource{f.Name, quota.Name}, &quota)
		}
	}
}

func (u usage) withinQuota(w *world) bool {
	within := true
	type pooled struct {
		cohort string
		flavorResource
	}
	left := map[pooled]int64{}
	for _, q := range all[*kueue.ClusterQueue](w) {
		eachQuota(q, func(in flavorResource, quota *kueue.ResourceQuota) {
			used, nominal := u[q.Name][in], quota.NominalQuota.Value()
			if q.Spec.CohortName == "" {
				within = within && used <= nominal
				return
			}
			within = within && (quota.BorrowingLimit == nil || used <= nominal+quota.BorrowingLimit.Value())
			lent := new(ptr.Deref(quota.LendingLimit, quota.NominalQuota)).Value()
			left[pooled{q.Spec.CohortName, in}] += lent - max(used-(nominal-lent), 0)
		})
	}
	for _, n := range left {
		within = within && n >= 0
	}
	return within
}

func (u usage) borrows(q *kueue.ClusterQueue, of func(flavorResource) bool) (borrows bool) {
	eachQuota(q, func(in flavorResource, quota *kueue.ResourceQuota) {
		borrows = borrows || of(in) && u[q.Name][in] > quota.NominalQuota.Value()
	})
	return borrows
}

func checkQuota(t *testing.T, w *world) {
	if used := usageOf(w, func(*kueue.Workload) bool { return true }); !used.withinQuota(w) {
		t.Fatalf("quota is exceeded: %v", used)
	}
}

func queueOf(w *world, o *kueue.Workload) *kueue.ClusterQueue {
	return w.stored["*v1beta2.ClusterQueue "+o.Spec.QueueName].(*kueue.ClusterQueue)
}

// checkVictims takes a decision that has been written.
func checkVictims(t *testing.T, w *world, d Decision) {
	for _, p := range d.Preemptions {
		victim, preemptor := p.Victim, w.workload(p.Preemptor.Name)
		from, to := queueOf(w, victim), queueOf(w, preemptor)
		policy := to.Spec.Preemption.WithinClusterQueue
		if from != to {
			policy = to.Spec.Preemption.ReclaimWithinCohort
			used := usageOf(w, func(*kueue.Workload) bool { return true })
			if from.Spec.CohortName == "" || from.Spec.CohortName != to.Spec.CohortName || !used.borrows(from, func(flavorResource) bool { return true }) {
				t.Fatalf("%s of %s is evicted, which borrows nothing from %s", victim.Name, from.Name, to.Name)
			}
		}
		gap := *preemptor.Spec.Priority - *victim.Spec.Priority
		allowed := policy == anybody || policy != neverFit && gap > 0 || policy == newer && gap == 0 && preemptor.CreationTimestamp.Before(&victim.CreationTimestamp)
		if !allowed || !holding(victim) || workload.Evicted(victim) {
			t.Fatalf("%s may not evict %s by the policy %s", preemptor.Name, victim.Name, policy)
		}
	}
}

func TestVictimsAreEnoughAndNoneIsNeedless(t *testing.T) {
	var checked int
	play(t, func(t *testing.T, g game) {
		for range 40 {
			// One Workload at a time waits, so the reservation that it gets is what its victims were chosen for.
			w := g.randomWorkload()
			w.Spec.PodSets, w.Spec.PodSets[0].MinCount = w.Spec.PodSets[:1], nil
			g.put(w)
			d := g.Decide()
			g.write(d)
			var victims []*kueue.Workload
			for _, p := range d.Preemptions {
				victims = append(victims, p.Victim)
				g.remove(p.Victim)
			}
			g.step()
			if w = g.workload(w.Name); !holding(w) {
				expect(t, len(victims), 0)
				g.remove(w)
				continue
			}
			q, used := queueOf(g.world, w), usageOf(g.world, func(*kueue.Workload) bool { return true })
			needs := usageOf(g.world, func(o *kueue.Workload) bool { return o == w })[q.Name]
			lawful := func(victims []*kueue.Workload) bool {
				rule := q.Spec.Preemption.BorrowWithinCohort
				return used.withinQuota(g.world) && (!used.borrows(q, func(in flavorResource) bool { return needs[in] > 0 }) || !slices.ContainsFunc(victims, func(v *kueue.Workload) bool {
					return v.Spec.QueueName != q.Name && (rule == nil || *v.Spec.Priority >= *w.Spec.Priority || *v.Spec.Priority > ptr.Deref(rule.MaxPriorityThreshold, 99))
				}))
			}
			expect(t, lawful(victims), true)
			for i, v := range victims {
				if used.add(v, 1); lawful(slices.Delete(slices.Clone(victims), i, i+1)) {
					t.Fatalf("%s had no need to evict %s", w.Name, v.Name)
				}
				used.add(v, -1)
				checked++
			}
		}
	})
	if checked < seeds {
		t.Errorf("%d victims are too few to tell", checked)
	}
}
