package scheduler

import (
	"testing"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

const (
	neverFit, anybody = kueue.PreemptNever, kueue.PreemptAny
	lower, newer      = kueue.PreemptLowerPriority, kueue.PreemptLowerOrNewerEqualPriority
)

func TestPreemption(t *testing.T) {
	own := func(policy kueue.PreemptionPolicy, rest ...*kueue.Workload) objects {
		given := objects{cq("q", "f cpu=4 gpu=4", preempts(policy, neverFit))}
		for _, w := range rest {
			given = append(given, w)
		}
		return given
	}
	// p has 2 CPU of its own, and holds all 4 of the cohort in Workloads of priority 5.
	lent := func(w *kueue.Workload, rules ...queueChange) objects {
		given := objects{with(cq("q", "f cpu=2", shared), rules...), cq("p", "f cpu=2", shared), w}
		return append(given, wl("a", "p", "cpu=1", priority(5), holds("f", 1)), wl("b", "p", "cpu=3", priority(5), holds("f", 2)))
	}
	cases{
		"never by default": {given: own("", wl("r", "q", "cpu=4", holds("f", 1)), wl("w", "q", "cpu=1", priority(1)))},
		"lower priority": {
			given: own(lower, wl("r", "q", "cpu=3", holds("f", 1)), wl("w", "q", "cpu=3", priority(1))),
			want:  "-r", why: "waits for evicted Workloads to release their quota: it needs 2 more cpu in flavor f",
		},
		"not equal priority":  {given: own(lower, wl("w", "q", "cpu=1"), wl("r", "q", "cpu=4", holds("f", 1)))},
		"equal and newer":     {given: own(newer, wl("w", "q", "cpu=1"), wl("r", "q", "cpu=4", holds("f", 1))), want: "-r"},
		"not equal and older": {given: own(newer, wl("r", "q", "cpu=4", holds("f", 1)), wl("w", "q", "cpu=1"))},
		"not the same second": {given: own(newer, wl("z", "q", "cpu=4", createdAt(7), holds("f", 1)), wl("w", "q", "cpu=1", createdAt(7)))},
		"lowest priority, then latest reserved": {given: own(lower,
			wl("a", "q", "cpu=1", holds("f", 2), priority(1)), wl("b", "q", "cpu=1", holds("f", 3), priority(1)),
			wl("c", "q", "cpu=1", holds("f", 1)), wl("d", "q", "cpu=1", holds("f", 1), priority(1)), wl("w", "q", "cpu=2", priority(2)),
		), want: "-c -b"},
		"the evicted come first": {given: own(lower,
			wl("a", "q", "cpu=2", holds("f", 1)), wl("b", "q", "cpu=2", holds("f", 1), priority(1), evicted), wl("w", "q", "cpu=2", priority(2)),
		)},
		"the needless are spared": {given: own(lower,
			wl("a", "q", "cpu=1", holds("f", 2)), wl("b", "q", "cpu=3", holds("f", 1)), wl("c", "q", "gpu=1", holds("f", 3)), wl("w", "q", "cpu=3 gpu=1", priority(1)),
		), want: "-b"},
		"nobody if it cannot fit": {
			given: own(lower, wl("a", "q", "cpu=2", holds("f", 1)), wl("b", "q", "cpu=2", holds("f", 1), priority(1)), wl("w", "q", "cpu=3", priority(1))),
			why:   `pod set "main" needs 3 cpu in flavor f, 3 more than is free`,
		},
		"each preemptor has its own victims": {given: own(lower,
			wl("a", "q", "cpu=2", holds("f", 1)), wl("b", "q", "cpu=2", holds("f", 2)), wl("w", "q", "cpu=2", priority(1)), wl("x", "q", "cpu=2", priority(1)),
		), want: "-b -a"},
		"one victim can do for two": {given: own(lower,
			wl("a", "q", "cpu=1", holds("f", 1)), wl("b", "q", "cpu=3", holds("f", 2)), wl("w", "q", "cpu=2", priority(1)), wl("x", "q", "cpu=1", priority(1)),
		), want: "-b"},
		"for as many pods as it can get": {given: own(lower,
			wl("a", "q", "cpu=1", holds("f", 1), priority(1)), wl("b", "q", "cpu=2", holds("f", 1)), wl("w", "q", "cpu=1", priority(1), count(9), atLeast(1)),
		), want: "-b"},

		"no reclaiming by default":     {given: lent(wl("w", "q", "cpu=1", priority(9)), preempts(lower, neverFit))},
		"reclaims from any":            {given: lent(wl("w", "q", "cpu=2"), preempts(neverFit, anybody)), want: "-b"},
		"reclaims from lower":          {given: lent(wl("w", "q", "cpu=2", priority(6)), preempts(neverFit, lower)), want: "-b"},
		"does not reclaim from equal":  {given: lent(wl("w", "q", "cpu=2", priority(5)), preempts(neverFit, lower))},
		"does not reclaim to borrow":   {given: lent(wl("w", "q", "cpu=3", priority(9)), preempts(neverFit, anybody))},
		"borrowWithinCohort":           {given: lent(wl("w", "q", "cpu=3", priority(9)), preempts(neverFit, anybody), borrowsUpTo(nil)), want: "-b"},
		"up to the threshold":          {given: lent(wl("w", "q", "cpu=3", priority(9)), preempts(neverFit, anybody), borrowsUpTo(new(int32(5)))), want: "-b"},
		"not above the threshold":      {given: lent(wl("w", "q", "cpu=3", priority(9)), preempts(neverFit, anybody), borrowsUpTo(new(int32(4))))},
		"borrows only from lower":      {given: lent(wl("w", "q", "cpu=3", priority(5)), preempts(neverFit, anybody), borrowsUpTo(nil))},
		"only while they are borrowed": {given: lent(wl("w", "q", "cpu=4", priority(9)), preempts(neverFit, anybody), borrowsUpTo(nil))},
		"other queues before its own": {given: objects{
			cq("q", "f cpu=2", shared, preempts(lower, anybody)), cq("p", "f cpu=0", shared),
			wl("a", "q", "cpu=1", holds("f", 2)), wl("b", "p", "cpu=1", holds("f", 1), priority(9)), wl("w", "q", "cpu=1", priority(1)),
		}, want: "-b"},
		"its own, if it goes on borrowing": {given: objects{
			cq("q", "f cpu=1", shared, preempts(lower, anybody)), cq("p", "f cpu=0", shared), cq("lender", "f cpu=3", shared),
			wl("a", "q", "cpu=2", holds("f", 2)), wl("b", "p", "cpu=2", holds("f", 1)), wl("w", "q", "cpu=2", priority(1)),
		}, want: "-a"},
	}.run(t)
}

func TestRoomIsKeptForThePreemptor(t *testing.T) {
	for name, restarts := range map[string]bool{"in one run": false, "across restarts": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(
				cq("q", "f cpu=4", shared, preempts(lower, neverFit)), cq("p", "f cpu=1", shared),
				wl("a", "q", "cpu=2", holds("f", 2)), wl("b", "q", "cpu=2", holds("f", 1)), wl("w", "q", "cpu=5", priority(2)),
			)
			step := func(want string) {
				t.Helper()
				if restarts {
					w.restart()
				}
				expect(t, w.step(), want)
			}
			step("-a -b")
			w.put(wl("small", "q", "cpu=1", priority(1)), wl("owner", "p", "cpu=1"), wl("borrower", "p", "cpu=2", priority(9)))
			step("")
			expect(t, w.why("small"), `pod set "main" needs 1 cpu in flavor f, 1 more than is free and not held for a preempting Workload`)
			w.release("a")
			step("")
			w.release("b")
			expect(t, w.step(), "w:f")
		})
	}
}

func TestAHigherPriorityTakesThePreemptorsRoom(t *testing.T) {
	w := newWorld(cq("q", "f cpu=2", preempts(lower, neverFit)), wl("r", "q", "cpu=2", holds("f", 1)), wl("w", "q", "cpu=2", priority(1)))
	expect(t, w.step(), "-r")
	w.put(wl("urgent", "q", "cpu=2", priority(2)))
	expect(t, w.step(), "")
	w.release("r")
	expect(t, w.step(), "urgent:f")
}

func TestAPreemptorKeepsToItsFlavor(t *testing.T) {
	w := newWorld(
		cq("q", "f cpu=1, g cpu=1", preempts(lower, neverFit)),
		wl("a", "q", "cpu=1", holds("f", 1), priority(5)), wl("b", "q", "cpu=1", holds("g", 1)), wl("w", "q", "cpu=1", priority(1)),
	)
	expect(t, w.step(), "-b")
	w.put(with(w.workload("a").DeepCopy(), priority(0)))
	expect(t, w.step(), "")
}

func TestAReservationIsEvictedOnlyOnceItIsWritten(t *testing.T) {
	w := newWorld(cq("q", "f cpu=1", preempts(lower, neverFit)), wl("r", "q", "cpu=1"))
	first := w.Decide()
	w.put(wl("w", "q", "cpu=1", priority(1)))
	expect(t, w.step(), "")
	w.write(first)
	d := w.Decide()
	expect(t, summary(d), "-r")
	expect(t, d.Preemptions[0], Preemption{
		Victim: w.workload("r"), Preemptor: keyOf("w"), Message: "Preempted to make room for Workload ns/w (priority 1) in the same ClusterQueue",
	})
}

func TestAPreemptorTakesRoomThatComesFreeSooner(t *testing.T) {
	w := newWorld(
		cq("q", "f cpu=1, g cpu=1", preempts(lower, neverFit)),
		wl("a", "q", "cpu=1", holds("f", 1)), wl("b", "q", "cpu=1", holds("g", 1), priority(5)), wl("w", "q", "cpu=1", priority(1)),
	)
	expect(t, w.step(), "-a")
	w.finish("b")
	expect(t, w.step(), "w:g")
}

// By the policies alone, small takes its queue's quota back from big, filler borrows the rest, and big evicts both.
func TestACircleOfPreemptionsEnds(t *testing.T) {
	w := newWorld(
		cq("q", "f cpu=2", shared, preempts(neverFit, anybody)), cq("p", "f cpu=2", shared, preempts(neverFit, lower), borrowsUpTo(nil)),
		wl("big", "p", "cpu=4", priority(2), holds("f", 1)), wl("small", "q", "cpu=1"), wl("filler", "q", "cpu=3", priority(1)),
	)
	var rounds int
	for d := w.Decide(); summary(d) != ""; d = w.Decide() {
		if rounds++; rounds > 30 {
			t.Fatal("it goes on")
		}
		w.write(d)
		for _, p := range d.Preemptions {
			w.release(p.Victim.Name)
		}
	}
	expect(t, holding(w.workload("big")) && oftenPreempted(w.workload("big")), true)
}
