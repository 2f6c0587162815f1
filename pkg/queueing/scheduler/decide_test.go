package scheduler

import (
	"math"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

type objects = []metav1.Object

// cases are decisions on one snapshot each. why, if set, is the reason of the Workload w.
type cases map[string]struct {
	given     objects
	want, why string
}

func (cs cases) run(t *testing.T) {
	for name, c := range cs {
		t.Run(name, func(t *testing.T) {
			w := newWorld(c.given...)
			expect(t, w.step(), c.want)
			if c.why != "" {
				expect(t, w.why("w"), c.why)
			}
			expect(t, w.step(), "")
		})
	}
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("\n got: %v\nwant: %v", got, want)
	}
}

func TestOrder(t *testing.T) {
	selects := func(q *kueue.ClusterQueue) { q.Spec.NamespaceSelector.MatchLabels = map[string]string{"team": "a"} }
	teamA := func(name string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": "a"}}}
	}
	const wrongNamespace = "namespace ns does not match the namespaceSelector of ClusterQueue q"
	cases{
		"priority, then age, then name": {given: objects{
			cq("q", "f cpu=9"), wl("d", "q", "cpu=1", createdAt(5)), wl("c", "q", "cpu=2", createdAt(5)),
			wl("z", "q", "cpu=1", createdAt(4)), wl("y", "q", "cpu=1", createdAt(9), priority(1)),
		}, want: "y:f z:f c:f d:f"},
		"BestEffortFIFO skips": {
			given: objects{cq("q", "f gpu=8"), wl("r", "q", "gpu=2", holds("f", 1)), wl("w", "q", "gpu=8"), wl("b", "q", "gpu=1")},
			want:  "b:f", why: `pod set "main" needs 8 gpu in flavor f, 3 more than is free`,
		},
		"StrictFIFO blocks": {
			given: objects{cq("q", "f cpu=4", strict), wl("a", "q", "cpu=1"), wl("b", "q", "cpu=4"), wl("w", "q", "cpu=1")},
			want:  "a:f", why: "waits for its turn in the StrictFIFO ClusterQueue q, where Workload ns/b is first and does not fit yet",
		},
		"a blocked queue does not block its cohort": {
			given: objects{cq("q", "f cpu=4", strict, shared), cq("p", "f cpu=0", shared), wl("a", "q", "cpu=5"), wl("b", "p", "cpu=1")}, want: "b:f",
		},
		"those who need not borrow go first": {
			given: objects{cq("q", "f cpu=2", shared), cq("p", "f cpu=2", shared), wl("a", "q", "cpu=3", priority(9)), wl("b", "p", "cpu=2")}, want: "b:f",
		},
		"borrowers go by priority": {given: objects{
			cq("q", "f cpu=1", shared), cq("p", "f cpu=2", shared), wl("a", "p", "cpu=3"), wl("b", "q", "cpu=3", priority(1)),
		}, want: "b:f"},
		"no namespaceSelector admits nobody": {
			given: objects{cq("q", "f cpu=1", func(q *kueue.ClusterQueue) { q.Spec.NamespaceSelector = nil }), wl("w", "q", "cpu=1")}, why: wrongNamespace,
		},
		"a selected namespace": {given: objects{cq("q", "f cpu=1", selects), wl("w", "q", "cpu=1"), teamA(testNamespace)}, want: "w:f"},
		"another namespace does not block StrictFIFO": {given: objects{
			cq("q", "f cpu=1", selects, strict), teamA("other"), with(localTo("q"), func(l *kueue.LocalQueue) { l.Namespace = "other" }),
			wl("w", "q", "cpu=1"), wl("x", "q", "cpu=1", func(w *kueue.Workload) { w.Namespace = "other" }),
		}, want: "x:f", why: wrongNamespace},
		"not in the queue": {given: objects{
			cq("q", "f cpu=9"),
			wl("inactive", "q", "cpu=1", func(w *kueue.Workload) { w.Spec.Active = new(false) }),
			wl("deleted", "q", "cpu=1", func(w *kueue.Workload) { w.DeletionTimestamp = &metav1.Time{} }),
			wl("delayed", "q", "cpu=1", func(w *kueue.Workload) { w.Status.RequeueState = &kueue.RequeueState{RequeueAt: &metav1.Time{}} }),
			wl("retry", "q", "cpu=1", func(w *kueue.Workload) {
				w.Status.AdmissionChecks = []kueue.AdmissionCheckState{{State: kueue.CheckRetry}}
			}),
			wl("rejected", "q", "cpu=1", func(w *kueue.Workload) {
				w.Status.AdmissionChecks = []kueue.AdmissionCheckState{{State: kueue.CheckRejected}}
			}),
		}},
	}.run(t)
}

func TestQuota(t *testing.T) {
	cases{
		"more than it can ever give": {
			given: objects{cq("q", "f memory=4Gi"), wl("w", "q", "memory=3Gi", count(2))},
			why:   `pod set "main" needs 6Gi memory in flavor f, 2Gi more than ClusterQueue q can ever give`,
		},
		"all pod sets or none": {
			given: objects{cq("q", "f cpu=4"), wl("r", "q", "cpu=500m", holds("f", 1)), wl("w", "q", "cpu=2", podSet("more", "cpu=2"))},
			why:   `pod set "more" needs 2 cpu in flavor f on top of 2 for the pod sets before it, 500m more than is free`,
		},
		"an uncovered resource": {
			given: objects{cq("q", "f cpu=4"), wl("w", "q", "cpu=1 gpu=1", count(2))}, why: `pod set "main" needs 2 gpu, for which ClusterQueue q has no quota`,
		},
		"none of an uncovered resource": {given: objects{cq("q", "f cpu=4"), wl("w", "q", "cpu=1 gpu=0")}, want: "w:f"},
		"no requests":                   {given: objects{cq("q", "f cpu=0"), wl("w", "q", "")}, want: "w:"},
		"pods": {
			given: objects{cq("q", "f pods=3"), wl("a", "q", "", count(2)), wl("w", "q", "", count(2))},
			want:  "a:f", why: `pod set "main" needs 2 pods in flavor f, 1 more than is free`,
		},
		"reclaimable pods need nothing": {given: objects{cq("q", "f cpu=2"), wl("w", "q", "cpu=1", count(5), reclaimable(3))}, want: "w:f*2"},
		"the largest count that fits":   {given: objects{cq("q", "f cpu=15"), wl("w", "q", "cpu=2", count(1000), atLeast(2))}, want: "w:f*7"},
		"not even the minCount": {
			given: objects{cq("q", "f cpu=8"), wl("r", "q", "cpu=5", holds("f", 1)), wl("w", "q", "cpu=2", count(9), atLeast(2))},
			why:   `pod set "main" needs 4 cpu in flavor f for its minCount of 2, 1 more than is free`,
		},
		"no cohort, no borrowing": {given: objects{cq("q", "f cpu=1"), cq("p", "f cpu=9"), wl("w", "q", "cpu=2")}},
		"borrowing up to the limit": {given: objects{
			cq("q", "f cpu=1/2", shared), cq("p", "f cpu=9", shared), wl("a", "q", "cpu=3"), wl("w", "q", "cpu=1"),
		}, want: "a:f", why: `pod set "main" needs 1 cpu in flavor f, 1 more than is free`},
		"what is not lent is kept": {given: objects{
			cq("q", "f cpu=1", shared), cq("p", "f cpu=9//2", shared), wl("r", "q", "cpu=3", holds("f", 1)),
			wl("a", "q", "cpu=1"), wl("w", "p", "cpu=8"), wl("b", "p", "cpu=7"),
		}, want: "b:f", why: `pod set "main" needs 8 cpu in flavor f, 8 more than is free`},
		"a lender that comes later": {
			given: objects{cq("q", "f cpu=1", shared), wl("w", "q", "cpu=9"), cq("p", "f cpu=4", shared)},
			why:   `pod set "main" needs 9 cpu in flavor f, 4 more than ClusterQueue q can ever give`,
		},
		"evicted Workloads still hold": {given: objects{cq("q", "f cpu=1"), wl("r", "q", "cpu=1", holds("f", 1), evicted), wl("w", "q", "cpu=1")}},
		"a product beyond 64 bits": {
			given: objects{cq("q", "f cpu=1"), wl("w", "q", "cpu=10G", count(math.MaxInt32))},
			why:   `pod set "main" needs 21474836470e9 cpu in flavor f, 21474836469999999999 more than ClusterQueue q can ever give`,
		},
		"an absurd request": {
			given: objects{cq("q", "f cpu=1e999999999"), wl("w", "q", "cpu=1e999999999", count(math.MaxInt32))},
			why:   `pod set "main" needs more cpu than any quota can hold`,
		},
		"absurd quotas": {
			given: objects{cq("q", "f cpu=9E/9E", shared), cq("p", "f cpu=1e999999999", shared), wl("a", "q", "cpu=9E", count(2)), wl("w", "q", "cpu=1m")},
			want:  "a:f", why: `pod set "main" needs 1m cpu in flavor f, 1m more than is free`,
		},
	}.run(t)
}

func TestFlavors(t *testing.T) {
	const stop, next = kueue.MayStopSearch, kueue.TryNextFlavor
	two := func() *kueue.ClusterQueue { return cq("q", "f cpu=2, g cpu=2") }
	tainted := func(effect corev1.TaintEffect) func(*kueue.ResourceFlavorSpec) {
		return func(f *kueue.ResourceFlavorSpec) { f.NodeTaints = []corev1.Taint{{Key: "spot", Effect: effect}} }
	}
	tolerations := []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
	zoned := func(name string) *kueue.ResourceFlavor {
		return flavor(name, func(f *kueue.ResourceFlavorSpec) { f.NodeLabels = map[string]string{"zone": name} })
	}
	selects := func(key, value string) workloadChange {
		return pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{key: value} })
	}
	requiresG := func(keys ...string) workloadChange {
		var required corev1.NodeSelector
		for _, key := range keys {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
				{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{"g"}}, {Key: "disk", Operator: corev1.NodeSelectorOpExists},
			}})
		}
		return pod(func(p *corev1.PodSpec) {
			p.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &required}}
		})
	}
	// The queue can borrow in f and must preempt in g.
	either := func(rules queueChange) objects {
		return objects{
			cq("q", "f cpu=0, g cpu=1", shared, preempts(lower, neverFit), rules), cq("p", "f cpu=1", shared),
			wl("r", "q", "cpu=1", holds("g", 1)), wl("w", "q", "cpu=1", priority(1)),
		}
	}
	firstIsFull := func(rules ...queueChange) objects {
		return objects{with(with(two(), preempts(lower, neverFit)), rules...), wl("r", "q", "cpu=2", holds("f", 1)), wl("w", "q", "cpu=1", priority(1))}
	}
	cases{
		"in listed order": {
			given: objects{two(), wl("a", "q", "cpu=2"), wl("b", "q", "cpu=1"), wl("w", "q", "cpu=2")}, want: "a:f b:g",
			why: `pod set "main" needs 2 cpu in flavor f, 2 more than is free; pod set "main" needs 2 cpu in flavor g, 1 more than is free`,
		},
		"one for each pod set":         {given: objects{two(), wl("w", "q", "cpu=2", podSet("more", "cpu=1"))}, want: "w:f,g"},
		"one for each group":           {given: objects{cq("q", "f cpu=1; g gpu=1"), wl("w", "q", "cpu=1 gpu=1")}, want: "w:f+g"},
		"one for all of a group":       {given: objects{cq("q", "f cpu=1 gpu=0, g cpu=1 gpu=1"), wl("w", "q", "cpu=1 gpu=1")}, want: "w:g"},
		"a taint":                      {given: objects{two(), flavor("f", tainted(corev1.TaintEffectNoExecute)), wl("w", "q", "cpu=1")}, want: "w:g"},
		"a taint that only prefers":    {given: objects{two(), flavor("f", tainted(corev1.TaintEffectPreferNoSchedule)), wl("w", "q", "cpu=1")}, want: "w:f"},
		"a nodeSelector":               {given: objects{two(), zoned("f"), zoned("g"), wl("w", "q", "cpu=1", selects("zone", "g"))}, want: "w:g"},
		"a key that no flavor has":     {given: objects{two(), zoned("f"), wl("w", "q", "cpu=1", selects("disk", "ssd"))}, want: "w:f"},
		"a key that another one has":   {given: objects{two(), zoned("g"), wl("w", "q", "cpu=1", selects("zone", "g"))}, want: "w:g"},
		"an affinity":                  {given: objects{two(), zoned("f"), zoned("g"), wl("w", "q", "cpu=1", requiresG("zone"))}, want: "w:g"},
		"a term with other keys alone": {given: objects{two(), zoned("f"), zoned("g"), wl("w", "q", "cpu=1", requiresG("zone", "rack"))}, want: "w:f"},
		"the pod's toleration": {given: objects{
			two(), flavor("f", tainted(corev1.TaintEffectNoSchedule)), wl("w", "q", "cpu=1", pod(func(p *corev1.PodSpec) { p.Tolerations = tolerations })),
		}, want: "w:f"},
		"the flavor's toleration": {given: objects{
			two(), flavor("f", tainted(corev1.TaintEffectNoSchedule), func(f *kueue.ResourceFlavorSpec) { f.Tolerations = tolerations }), wl("w", "q", "cpu=1"),
		}, want: "w:f"},
		"none matches": {
			given: objects{two(), flavor("f", tainted(corev1.TaintEffectNoSchedule)), zoned("g"), wl("w", "q", "cpu=1", selects("zone", "h"))},
			why:   `pod set "main" does not tolerate the taint spot:NoSchedule of flavor f; selects nodes with zone=h, which flavor g does not have`,
		},
		"stops where it can borrow": {given: objects{cq("q", "f cpu=0, g cpu=1", shared), cq("p", "f cpu=1", shared), wl("w", "q", "cpu=1")}, want: "w:f"},
		"looks past borrowing": {
			given: objects{cq("q", "f cpu=0, g cpu=1", shared, fungible(next, next, "")), cq("p", "f cpu=1", shared), wl("a", "q", "cpu=1"), wl("b", "q", "cpu=1")},
			want:  "a:g b:f",
		},
		"looks past preemption":             {given: firstIsFull(), want: "w:g"},
		"stops where it can preempt":        {given: firstIsFull(fungible(stop, stop, "")), want: "-r"},
		"borrows rather than preempts":      {given: either(fungible(next, next, "")), want: "w:f"},
		"prefers borrowing":                 {given: either(fungible(next, next, kueue.BorrowingOverPreemption)), want: "w:f"},
		"prefers preemption":                {given: either(fungible(next, next, kueue.PreemptionOverBorrowing)), want: "-r"},
		"goes past borrowing to preemption": {given: either(fungible(next, stop, "")), want: "-r"},
	}.run(t)
}
