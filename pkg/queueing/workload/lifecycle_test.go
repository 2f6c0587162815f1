package workload

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// world is one Workload, with the moves of those who act on it.
type world struct {
	Surroundings
	w    *kueue.Workload
	now  time.Time
	wake time.Time
}

type move func(*world)

func newWorld() *world {
	return &world{w: &kueue.Workload{}, now: start, Surroundings: Surroundings{LocalQueue: &kueue.LocalQueue{}, ClusterQueue: &kueue.ClusterQueue{}}}
}

// settle plays the controller.
func (s *world) settle(t *testing.T) {
	t.Helper()
	if Advance(s.w, s.Surroundings, s.now).Deactivate {
		s.w.Spec.Active = new(false)
		Advance(s.w, s.Surroundings, s.now)
	}
	settled := s.w.DeepCopy()
	next := Advance(s.w, s.Surroundings, s.now)
	if diff := cmp.Diff(settled, s.w); diff != "" || next.Deactivate {
		t.Fatalf("a second call had more to do (%+v):\n%s", next, diff)
	}
	s.wake = next.Wake
}

func (s *world) String() string {
	var parts []string
	for _, c := range s.w.Status.Conditions {
		parts = append(parts, fmt.Sprintf("%s=%.1s/%s", c.Type, c.Status, c.Reason))
	}
	for _, c := range s.w.Status.AdmissionChecks {
		parts = append(parts, c.Name+":"+string(c.State))
	}
	if !Reserved(s.w) && HeldBack(s.w, s.now) != "" {
		parts = append(parts, "held")
	}
	if !s.wake.IsZero() {
		parts = append(parts, "wake+"+s.wake.Sub(s.now).String())
	}
	return strings.NewReplacer("=T/QuotaReserved", "", "=T/Admitted", "").Replace(strings.Join(parts, " "))
}

func admission() *kueue.Admission {
	return &kueue.Admission{ClusterQueue: "q", PodSetAssignments: []kueue.PodSetAssignment{
		{Name: "main", Flavors: map[corev1.ResourceName]string{corev1.ResourceCPU: "spot"}},
	}}
}

func reserve(s *world) { Reserve(s.w, admission(), s.ClusterQueue, s.now) }
func reserveByClient(s *world) {
	s.w.Status.Admission = admission()
	Set(s.w, kueue.QuotaReserved, true, kueue.QuotaReserved, "", s.now)
}
func clearByClient(s *world) { s.w.Status.Admission = nil }
func preempt(s *world)       { Evict(s.w, kueue.ReasonPreempted, "", s.now) }
func release(s *world)       { Release(s.w, s.now) }
func finish(s *world)        { Finish(s.w, kueue.ReasonSucceeded, "", s.now) }
func owned(s *world)         { s.Owned = true }
func noQueues(s *world)      { s.LocalQueue, s.ClusterQueue = nil, nil }

func active(isTrue bool) move { return func(s *world) { s.w.Spec.Active = &isTrue } }
func limit(n int32) move      { return func(s *world) { s.w.Spec.MaximumExecutionTimeSeconds = &n } }
func pass(n int32) move       { return func(s *world) { s.now = s.now.Add(seconds(&n)) } }

func stopCluster(p kueue.StopPolicy) move {
	return func(s *world) { s.ClusterQueue.Spec.StopPolicy = &p }
}
func stopLocal(p kueue.StopPolicy) move { return func(s *world) { s.LocalQueue.Spec.StopPolicy = &p } }

// checks takes names, each followed by any flavors that it is for.
func checks(rules ...string) move {
	return func(s *world) {
		strategy := &kueue.AdmissionChecksStrategy{}
		for _, rule := range rules {
			words := strings.Fields(rule)
			strategy.AdmissionChecks = append(strategy.AdmissionChecks, kueue.AdmissionCheckRule{Name: words[0], OnFlavors: words[1:]})
		}
		s.ClusterQueue.Spec.AdmissionChecksStrategy = strategy
	}
}

// text is that of the first check.
func text(state kueue.CheckState, after ...int32) move {
	return func(s *world) {
		if len(s.w.Status.AdmissionChecks) == 0 {
			s.w.Status.AdmissionChecks = []kueue.AdmissionCheckState{{Name: "a"}}
		}
		check := &s.w.Status.AdmissionChecks[0]
		check.State, check.LastTransitionTime = state, metav1.NewTime(s.now)
		for _, n := range after {
			check.RequeueAfterSeconds = &n
		}
	}
}

func TestAdvance(t *testing.T) {
	const (
		admitted = "QuotaReserved Admitted"
		released = "QuotaReserved=F/Pending Admitted=F/NoReservation "
		recheck  = "QuotaReserved=F/Pending Admitted=F/NoReservationNoChecks "
		inactive = "Evicted=T/Deactivated Requeued=F/Deactivated "
		revived  = "Evicted=T/Deactivated Requeued=T/Reactivated"
	)
	ready, rejected := text(kueue.CheckReady), text(kueue.CheckRejected)
	for name, test := range map[string]struct {
		moves []move
		want  string
	}{
		"a new one gets no condition":          {nil, ""},
		"a client's reservation with no queue": {[]move{noQueues, reserveByClient}, admitted},
		"a client clears the reservation":      {[]move{reserve, clearByClient}, strings.TrimSpace(released)},
		"a client's reservation ends the eviction": {
			[]move{owned, reserve, preempt, release, reserveByClient}, admitted + " Evicted=F/QuotaReserved"},
		"a new reservation ends the eviction": {[]move{reserve, preempt, reserve}, admitted + " Evicted=F/QuotaReserved"},
		"a bare one is released at once":      {[]move{reserve, preempt}, released + "Evicted=T/Preempted"},
		"a job keeps quota until it stops":    {[]move{owned, reserve, preempt}, admitted + " Evicted=T/Preempted"},
		"a finished one is left alone":        {[]move{reserve, finish, active(false)}, admitted + " Finished=T/Succeeded"},

		"checks start Pending":                   {[]move{checks("a", "b spot")}, "a:Pending"},
		"checks for a flavor come with it":       {[]move{checks("a", "b spot", "c other"), reserve}, "QuotaReserved a:Pending b:Pending"},
		"a check may be Ready beforehand":        {[]move{checks("a"), ready, reserveByClient}, admitted + " a:Ready"},
		"dropping the last check admits":         {[]move{checks("a"), reserve, checks()}, admitted},
		"a new check does not stop a job":        {[]move{reserve, checks("a")}, admitted},
		"checks of an unknown queue are kept":    {[]move{noQueues, text(kueue.CheckPending), reserveByClient}, "QuotaReserved a:Pending"},
		"a check that is no longer Ready":        {[]move{checks("a"), reserve, ready, text(kueue.CheckPending)}, "QuotaReserved Admitted=F/NoChecks a:Pending"},
		"an evicted one is not admitted":         {[]move{owned, checks("a"), reserve, preempt, ready}, "QuotaReserved Evicted=T/Preempted a:Ready"},
		"an eviction resets the checks":          {[]move{checks("a"), reserve, ready, preempt}, recheck + "Evicted=T/Preempted a:Pending"},
		"Retry evicts":                           {[]move{checks("a"), reserve, text(kueue.CheckRetry)}, "QuotaReserved=F/Pending Evicted=T/AdmissionCheck a:Pending"},
		"Retry waits as long as it says":         {[]move{checks("a"), reserve, text(kueue.CheckRetry, 9), pass(4)}, "QuotaReserved=F/Pending Evicted=T/AdmissionCheck a:Pending held wake+5s"},
		"Retry ends":                             {[]move{checks("a"), reserve, text(kueue.CheckRetry, 9), pass(9)}, "QuotaReserved=F/Pending Evicted=T/AdmissionCheck a:Pending"},
		"Retry blocks one that waits":            {[]move{checks("a"), text(kueue.CheckRetry), pass(99)}, "a:Retry held"},
		"Retry blocks one that waits for a time": {[]move{checks("a"), text(kueue.CheckRetry, 9), pass(9)}, "a:Pending"},
		"Rejected deactivates, and stays":        {[]move{checks("a"), reserve, rejected}, "QuotaReserved=F/Pending " + inactive + "a:Rejected held"},
		"reactivation asks the check again":      {[]move{checks("a"), rejected, active(true)}, revived + " a:Pending"},
		"a second rejection deactivates again":   {[]move{checks("a"), rejected, active(true), rejected}, inactive + "a:Rejected held"},

		"deactivation evicts":            {[]move{reserve, active(false)}, released + inactive + "held"},
		"reactivation requeues":          {[]move{reserve, active(false), active(true)}, released + revived},
		"reactivation awaits the stop":   {[]move{owned, reserve, active(false), active(true)}, admitted + " " + strings.TrimSpace(inactive)},
		"time is counted from admission": {[]move{limit(10), pass(60), reserve, pass(3)}, admitted + " wake+7s"},
		"time adds up":                   {[]move{limit(10), reserve, pass(3), preempt, pass(60), reserve}, admitted + " Evicted=F/QuotaReserved wake+7s"},
		"time runs out":                  {[]move{limit(10), reserve, pass(10)}, released + inactive + "held"},
		"reactivation gives time anew": {
			[]move{limit(10), reserve, pass(10), active(true), reserve}, admitted + " Evicted=F/QuotaReserved Requeued=T/Reactivated wake+10s"},

		"Hold spares the admitted":   {[]move{reserve, stopCluster(kueue.Hold), stopLocal(kueue.Hold)}, admitted},
		"Hold cancels a reservation": {[]move{owned, checks("a"), reserve, stopCluster(kueue.Hold)}, "QuotaReserved=F/Inadmissible a:Pending"},
		"Hold awaits a job that had started": {
			[]move{owned, checks("a"), reserve, ready, text(kueue.CheckPending), stopLocal(kueue.Hold)},
			"QuotaReserved Admitted=F/NoChecks Evicted=T/LocalQueueStopped a:Pending"},
		"a ClusterQueue drains": {[]move{reserve, stopLocal(kueue.Hold), stopCluster(kueue.HoldAndDrain)}, released + "Evicted=T/ClusterQueueStopped"},
		"a LocalQueue drains":   {[]move{reserve, stopLocal(kueue.HoldAndDrain)}, released + "Evicted=T/LocalQueueStopped"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newWorld()
			s.settle(t)
			for _, move := range test.moves {
				move(s)
				s.settle(t)
			}
			if got := s.String(); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestAnyOrderOfMovesSettles(t *testing.T) {
	when := func(allowed func(*world) bool, do move) move {
		return func(s *world) {
			if allowed(s) {
				do(s)
			}
		}
	}
	moves := []move{
		when(func(s *world) bool { return !Reserved(s.w) && HeldBack(s.w, s.now) == "" }, reserve),
		when(func(s *world) bool { return !Reserved(s.w) }, reserveByClient),
		when(func(s *world) bool { return Reserved(s.w) && !Evicted(s.w) }, preempt),
		when(func(s *world) bool { return Reserved(s.w) && Evicted(s.w) }, release),
		active(true), active(true), active(false), limit(20), pass(1), pass(7), checks(), checks("a"), checks("a spot", "b other"),
		text(kueue.CheckReady), text(kueue.CheckPending), text(kueue.CheckRetry, 3), text(kueue.CheckRejected),
		stopCluster(kueue.StopNone), stopCluster(kueue.Hold), stopLocal(kueue.StopNone), stopLocal(kueue.HoldAndDrain),
	}
	for seed := range uint64(200) {
		random, s := rand.New(rand.NewPCG(seed, 0)), newWorld()
		s.Owned = seed%2 == 0
		for range 60 {
			moves[random.IntN(len(moves))](s)
			wasRunning := Admitted(s.w)
			s.settle(t)
			switch drained := s.LocalQueue.Spec.StopPolicy; {
			case MayRun(s.w) && (!Active(s.w) || !ChecksReady(s.w) || pastMaxExecutionTime(s.w, s.now) || Stopped(drained)):
				t.Fatalf("seed %d: it may run: %s", seed, s)
			case s.Owned && wasRunning && !Reserved(s.w):
				t.Fatalf("seed %d: a job lost its quota before it had stopped: %s", seed, s)
			case !Reserved(s.w) && meta.IsStatusConditionTrue(s.w.Status.Conditions, kueue.Admitted):
				t.Fatalf("seed %d: admitted with no quota: %s", seed, s)
			}
		}
	}
}

func TestAbandoned(t *testing.T) {
	ofJob, ofGroup := map[string]string{kueue.JobUIDLabel: "1"}, map[string]string{kueue.GroupWorkloadAnnotation: "true"}
	deleted := &metav1.Time{Time: start}
	for name, test := range map[string]struct {
		meta  metav1.ObjectMeta
		moves []move
		want  bool
	}{
		"not deleted":            {metav1.ObjectMeta{}, nil, false},
		"owned":                  {metav1.ObjectMeta{DeletionTimestamp: deleted, OwnerReferences: []metav1.OwnerReference{{}}}, nil, false},
		"bare, with quota":       {metav1.ObjectMeta{DeletionTimestamp: deleted}, []move{reserve}, true},
		"of a job, waiting":      {metav1.ObjectMeta{DeletionTimestamp: deleted, Labels: ofJob}, nil, true},
		"of a job, with quota":   {metav1.ObjectMeta{DeletionTimestamp: deleted, Labels: ofJob}, []move{reserve}, false},
		"of a job, finished":     {metav1.ObjectMeta{DeletionTimestamp: deleted, Labels: ofJob}, []move{reserve, finish}, true},
		"of a group, with quota": {metav1.ObjectMeta{DeletionTimestamp: deleted, Annotations: ofGroup}, []move{reserve}, false},
	} {
		s := newWorld()
		s.w.ObjectMeta = test.meta
		for _, move := range test.moves {
			move(s)
		}
		if got := Abandoned(s.w); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
