package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

const seeds, stepsPerSeed = 40, 60

var queueNames = []string{"a", "b", "c", "d"}

// game plays random events on a world.
type game struct {
	*world
	*rand.Rand
}

func play(t *testing.T, run func(t *testing.T, g game)) {
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := game{newWorld(), rand.New(rand.NewPCG(seed, 1))}
			for _, name := range queueNames {
				g.put(g.randomQueue(name))
			}
			run(t, g)
		})
	}
}

func pick[T any](g game, from ...T) T { return from[g.IntN(len(from))] }

func (g game) randomQueue(name string) *kueue.ClusterQueue {
	cohort := pick(g, "x", "x", "x", "x", "y", "")
	quota := func() string {
		nominal := g.IntN(7)
		if cohort == "" {
			return fmt.Sprint(nominal)
		}
		return fmt.Sprintf("%d/%s/%s", nominal, pick(g, "", "", fmt.Sprint(g.IntN(5))), pick(g, "", "", fmt.Sprint(g.IntN(nominal+1))))
	}
	q := cq(name, fmt.Sprintf("f cpu=%s gpu=%s, g cpu=%s gpu=%s", quota(), quota(), quota(), quota()),
		preempts(pick(g, neverFit, lower, newer), pick(g, neverFit, lower, anybody)),
		fungible(pick(g, kueue.MayStopSearch, kueue.TryNextFlavor), pick(g, kueue.MayStopSearch, kueue.TryNextFlavor), pick(g, "", kueue.PreemptionOverBorrowing)))
	q.Generation, q.Spec.CohortName = g.version*1000, cohort
	if g.IntN(4) == 0 {
		strict(q)
	}
	if q.Spec.Preemption.ReclaimWithinCohort != neverFit && g.IntN(2) == 0 {
		borrowsUpTo(pick(g, nil, new(int32(1))))(q)
	}
	return q
}

func (g game) randomWorkload() *kueue.Workload {
	requests := func() string { return pick(g, "cpu=1", "cpu=1", "cpu=2", "gpu=1", "cpu=1 gpu=1", "cpu=1 gpu=2") }
	w := wl(fmt.Sprint("w", g.version), pick(g, queueNames...), requests(), priority(g.Int32N(4)), count(1+g.Int32N(3)), createdAt(1+g.version/8))
	if g.IntN(4) == 0 {
		podSet("more", requests())(w)
	}
	if g.IntN(5) == 0 {
		atLeast(1)(w)
	}
	return w
}

// event changes a Workload, or adds one.
func (g game) event() {
	workloads := all[*kueue.Workload](g.world)
	if len(workloads) == 0 || g.IntN(2) == 0 {
		g.put(g.randomWorkload())
		return
	}
	if i := slices.IndexFunc(workloads, func(w *kueue.Workload) bool { return holding(w) && workload.Evicted(w) }); i >= 0 && g.IntN(2) == 0 {
		g.release(workloads[i].Name)
		return
	}
	switch w := pick(g, workloads...); g.IntN(6) {
	case 0:
		g.remove(w)
	case 1:
		g.finish(w.Name)
	case 2:
		g.put(with(w.DeepCopy(), priority(g.Int32N(4))))
	case 3:
		g.status(w.Name, reclaimable(1))
	default:
		g.status(w.Name, func(*kueue.Workload) {})
	}
}

// reconfigure changes anything but a Workload.
func (g game) reconfigure() {
	toggle := func(o metav1.Object) {
		if g.stored[storedAs(o)] != nil && g.IntN(2) == 0 {
			g.remove(o)
		} else {
			g.put(o)
		}
	}
	name := pick(g, queueNames...)
	toggle(pick[metav1.Object](g, g.randomQueue(name), g.randomQueue(name), localTo(name), flavor("g"), limitRange(corev1.LimitRangeItem{Max: list("cpu=1")})))
}

func holding(w *kueue.Workload) bool { return workload.Reserved(w) && !workload.Finished(w) }

func TestDecisionsKeepTheRules(t *testing.T) {
	var reservations, preemptions int
	play(t, func(t *testing.T, g game) {
		for range stepsPerSeed {
			g.event()
			d := g.Decide()
			g.write(d)
			checkWhole(t, d)
			checkQuota(t, g.world)
			checkVictims(t, g.world, d)
			reservations, preemptions = reservations+len(d.Reservations), preemptions+len(d.Preemptions)
		}
	})
	if reservations < seeds || preemptions < seeds {
		t.Errorf("%d reservations and %d preemptions are too few to tell", reservations, preemptions)
	}
}

func TestPreemptionComesToRest(t *testing.T) {
	play(t, func(t *testing.T, g game) {
		for range 30 {
			g.put(g.randomWorkload())
			var history []string
			for busy := true; busy; {
				if history = append(history, g.step()); len(history) > 100 {
					t.Fatalf("it goes on: %q", history)
				}
				busy = history[len(history)-1] != ""
				evicted := slices.DeleteFunc(all[*kueue.Workload](g.world), func(w *kueue.Workload) bool { return !holding(w) || !workload.Evicted(w) })
				if len(evicted) > 0 {
					g.release(pick(g, evicted...).Name)
					busy = true
				}
			}
		}
	})
}

// view is all that a State tells, after a decision.
func view(w *world, s *State) map[string]any {
	seen := map[string]any{}
	for _, name := range queueNames {
		seen["ClusterQueue "+name], _ = s.ClusterQueue(name)
		seen["LocalQueue "+name], _ = s.LocalQueue(keyOf(name))
	}
	for _, o := range all[*kueue.Workload](w) {
		seen[o.Name], _ = s.Explain(keyOf(o.Name))
	}
	return seen
}

func (g game) fromScratch() *State {
	s, stored := New(), all[metav1.Object](g.world)
	for _, i := range g.Perm(len(stored)) {
		feed(s, stored[i])
	}
	return s
}

func same(t *testing.T, what string, a, b any) {
	t.Helper()
	if !equality.Semantic.DeepEqual(a, b) {
		t.Fatalf("%s differ:\n%s", what, cmp.Diff(a, b))
	}
}

func TestTheSameSnapshotGivesTheSameDecision(t *testing.T) {
	play(t, func(t *testing.T, g game) {
		for range 6 {
			for range 12 {
				g.event()
			}
			a, b := g.fromScratch(), g.fromScratch()
			d := a.Decide()
			same(t, "decisions", d, b.Decide())
			same(t, "reports", view(g.world, a), view(g.world, b))
			g.write(d)
		}
	})
}

// A nomination outlasts the victims' record of it, so this leaves out the times when a Workload is nominated.
func TestTheIncrementalStateEqualsOneFromScratch(t *testing.T) {
	play(t, func(t *testing.T, g game) {
		for range stepsPerSeed {
			if g.event(); g.IntN(6) == 0 {
				g.reconfigure()
			}
			owed := slices.ContainsFunc(all[*kueue.Workload](g.world), func(w *kueue.Workload) bool { return holding(w) && workload.Evicted(w) })
			for _, q := range g.queues {
				owed = owed || len(q.preemptors) > 0
			}
			d := g.Decide()
			if g.TakeChanges(); !owed {
				fresh := g.fromScratch()
				same(t, "decisions", d, fresh.Decide())
				same(t, "reports", view(g.world, g.State), view(g.world, fresh))
			}
			g.write(d)
		}
		for _, o := range all[metav1.Object](g.world) {
			g.remove(o)
		}
		g.Decide()
		g.TakeChanges()
		expect(t, len(g.entries)+len(g.queues)+len(g.cohorts)+len(g.namespaces)+len(g.flavors), 0)
	})
}

func TestEveryChangeIsReported(t *testing.T) {
	play(t, func(t *testing.T, g game) {
		before := view(g.world, g.State)
		for range stepsPerSeed {
			if g.event(); g.IntN(6) == 0 {
				g.reconfigure()
			}
			for g.step() != "" {
				continue
			}
			changes, after := g.TakeChanges(), view(g.world, g.State)
			for _, name := range queueNames {
				if key := "ClusterQueue " + name; !slices.Contains(changes.ClusterQueues, name) {
					same(t, "unreported states of "+key, before[key], after[key])
				}
				if key := "LocalQueue " + name; !slices.Contains(changes.LocalQueues, keyOf(name)) {
					same(t, "unreported states of "+key, before[key], after[key])
				}
			}
			for _, w := range all[*kueue.Workload](g.world) {
				why, known := g.Explain(keyOf(w.Name))
				if known != waits(w) || known && why.Message == "" || why.Unwritten != slices.Contains(changes.Unexplained, keyOf(w.Name)) {
					t.Fatalf("%s has the reason %+v, and the unexplained are %v", w.Name, why, changes.Unexplained)
				}
				if why.Unwritten {
					g.status(w.Name, func(next *kueue.Workload) {
						workload.Set(next, kueue.QuotaReserved, false, why.Reason, why.Message, g.now())
					})
				}
			}
			before = after
		}
	})
}
