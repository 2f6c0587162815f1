package scheduler

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

func TestActive(t *testing.T) {
	checked := func(q *kueue.ClusterQueue) {
		q.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{AdmissionChecks: []kueue.AdmissionCheckRule{{Name: "c"}}}
	}
	check := func(status metav1.ConditionStatus) *kueue.AdmissionCheck {
		return &kueue.AdmissionCheck{ObjectMeta: metav1.ObjectMeta{Name: "c"}, Status: kueue.AdmissionCheckStatus{Conditions: []metav1.Condition{{Type: kueue.Active, Status: status}}}}
	}
	held := func(q *kueue.ClusterQueue) { q.Spec.StopPolicy = new(kueue.Hold) }
	deleted := func(q *kueue.ClusterQueue) { q.DeletionTimestamp = &metav1.Time{} }
	const down, because = "ClusterQueueIsInactive", "ClusterQueue q is inactive: "
	for _, c := range []struct {
		given               objects
		cluster, local, why string
	}{
		{objects{cq("q", "f cpu=1", checked), check(metav1.ConditionTrue)}, "Ready", "Ready", ""},
		{objects{cq("q", "h cpu=1", checked, held, deleted)}, "Terminating", down, because + "it is being deleted"},
		{objects{cq("q", "h cpu=1", checked, held)}, "Stopped", down, because + "its stopPolicy is Hold"},
		{objects{cq("q", "h cpu=1", checked)}, "FlavorNotFound", down, because + "ResourceFlavor h does not exist"},
		{objects{cq("q", "f cpu=1", checked)}, "CheckNotFoundOrInactive", down, because + "AdmissionCheck c does not exist"},
		{objects{cq("q", "f cpu=1", checked), check(metav1.ConditionFalse)}, "CheckNotFoundOrInactive", down, because + "AdmissionCheck c is not active"},
		{objects{localTo("q")}, "", "ClusterQueueDoesNotExist", "ClusterQueue q does not exist"},
		{objects{}, "", "", "LocalQueue q does not exist"},
		{
			objects{cq("q", "f cpu=1"), with(localTo("q"), func(l *kueue.LocalQueue) { l.Generation, l.Spec.StopPolicy = 1, new(kueue.HoldAndDrain) })},
			"Ready", "Stopped", "LocalQueue q has the stopPolicy HoldAndDrain",
		},
	} {
		t.Run(c.cluster+" "+c.local, func(t *testing.T) {
			w := newWorld(append(objects{wl("w", "q", "cpu=1")}, c.given...)...)
			cluster, _ := w.ClusterQueue("q")
			local, _ := w.LocalQueue(keyOf("q"))
			expect(t, cluster.Active.Reason, c.cluster)
			expect(t, local.Active.Reason, c.local)
			expect(t, w.step() != "", c.why == "")
			if why, waits := w.Explain(keyOf("w")); waits || c.why != "" {
				expect(t, why, Explanation{Reason: kueue.ReasonInadmissible, Message: c.why, Unwritten: true})
			}
		})
	}
}

func TestCountsAndUsage(t *testing.T) {
	w := newWorld(cq("q", "f cpu=2", shared), cq("p", "f cpu=3", shared), wl("r", "q", "cpu=1", count(4)))
	reports := func(want string) {
		t.Helper()
		q, _ := w.ClusterQueue("q")
		l, _ := w.LocalQueue(keyOf("q"))
		reserved, admitted := q.Status.FlavorsReservation[0].Resources[0], q.Status.FlavorsUsage[0].Resources[0]
		expect(t, fmt.Sprintf("%d wait, %d aside; %d hold %s, borrow %s; %d use %s", q.Status.PendingWorkloads, q.Inadmissible,
			q.Status.ReservingWorkloads, &reserved.Total, &reserved.Borrowed, q.Status.AdmittedWorkloads, &admitted.Total), want)
		expect(t,
			fmt.Sprint(l.Status.PendingWorkloads, l.Status.ReservingWorkloads, l.Status.AdmittedWorkloads, &l.Status.FlavorsReservation[0].Resources[0].Total, &l.Status.FlavorsUsage[0].Resources[0].Total),
			fmt.Sprint(q.Status.PendingWorkloads, q.Status.ReservingWorkloads, q.Status.AdmittedWorkloads, &reserved.Total, &admitted.Total))
	}
	w.put(wl("w", "q", "cpu=3"))
	reports("2 wait, 0 aside; 0 hold 0, borrow 0; 0 use 0")
	d := w.Decide()
	reports("1 wait, 1 aside; 1 hold 4, borrow 2; 0 use 0")
	w.write(d)
	reports("1 wait, 1 aside; 1 hold 4, borrow 2; 1 use 4")
	w.status("r", reclaimable(2))
	expect(t, w.step(), "w:f")
	reports("0 wait, 0 aside; 2 hold 5, borrow 3; 2 use 5")
	w.TakeChanges()
	w.finish("r")
	reports("0 wait, 0 aside; 1 hold 3, borrow 1; 1 use 3")
	expect(t, fmt.Sprint(w.TakeChanges()), "{[q] [ns/q] []}")
}

func TestAssumptions(t *testing.T) {
	w := newWorld(cq("q", "f cpu=1"), wl("a", "q", "cpu=1"), wl("b", "q", "cpu=1"))
	assumed := func(want bool) {
		t.Helper()
		r, _ := w.Assumed(keyOf("a"))
		expect(t, r != nil, want)
	}
	first := w.workload("a")
	expect(t, summary(w.Decide()), "a:f")
	w.SetWorkload(first)
	expect(t, summary(w.Decide()), "")
	assumed(true)

	// Another version means that the write cannot succeed.
	w.status("a", func(*kueue.Workload) {})
	assumed(false)
	expect(t, summary(w.Decide()), "a:f")
	assumed(true)
}

func TestOnlyNewKindsOfReasonAreReported(t *testing.T) {
	w := newWorld(cq("q", "f cpu=4", strict), wl("r", "q", "cpu=2", holds("f", 1)), wl("s", "q", "cpu=2", holds("f", 1)))
	w.put(wl("a", "q", "cpu=4"), wl("b", "q", "cpu=4"), wl("c", "q", "cpu=4"))
	reported := func(want string) {
		t.Helper()
		w.step()
		keys := w.TakeChanges().Unexplained
		expect(t, fmt.Sprint(keys), want)
		expect(t, len(w.TakeChanges().Unexplained), 0)
		for _, key := range keys {
			why, _ := w.Explain(key)
			w.status(key.Name, func(next *kueue.Workload) {
				workload.Set(next, kueue.QuotaReserved, false, why.Reason, why.Message, w.now())
			})
		}
	}
	expect(t, len(w.TakeChanges().Unexplained), 0)
	reported("[ns/a ns/b ns/c]")
	w.finish("r")
	reported("[]")
	expect(t, w.why("a"), `pod set "main" needs 4 cpu in flavor f, 2 more than is free`)
	w.restart()
	reported("[]")
	w.finish("s")
	reported("[ns/b]")
	w.remove(flavor("f"))
	reported("[ns/b ns/c]")
}
