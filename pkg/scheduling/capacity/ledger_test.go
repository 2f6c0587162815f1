package capacity

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// resources reads "cpu=1 memory=1Gi".
func resources(text string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for word := range strings.FieldsSeq(text) {
		name, quantity, _ := strings.Cut(word, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(quantity)
	}
	return list
}

func deployment(name, requests string) Workload {
	return Workload{
		Key:          object.Key{Group: "apps", Kind: "Deployment", Namespace: "ns", Name: name},
		Requirements: &workv1alpha2.ReplicaRequirements{PodRequirements: workv1alpha2.PodRequirements{ResourceRequest: resources(requests)}},
	}
}

func on(replicas int32) []workv1alpha2.TargetCluster {
	return []workv1alpha2.TargetCluster{{Name: "m", Replicas: replicas}}
}

// bench is a Ledger with one cluster of two nodes, which have 4 CPUs each.
type bench struct {
	*Ledger
	t     *testing.T
	m     *Cluster
	clock time.Time
}

func newBench(t *testing.T) *bench {
	b := &bench{Ledger: NewLedger(), t: t, clock: time.Unix(1, 0)}
	b.now = func() time.Time { return b.clock }
	b.m = b.Cluster("m")
	b.list()
	return b
}

func (b *bench) list() {
	b.m.SetNode(Node{Name: "a", Labels: map[string]string{"disk": "ssd"}, Allocatable: resources("cpu=4 pods=10")})
	b.m.SetNode(Node{Name: "b", Allocatable: resources("cpu=4 pods=10")})
	b.m.MarkSynced()
}

func (b *bench) run(node string, of object.Key, requests string) *Pod {
	pod := &Pod{Node: node, Workload: of, Requests: resources(requests + " pods=1")}
	b.m.ReplacePod(nil, pod)
	return pod
}

func (b *bench) expect(when string, w Workload, want int64) {
	b.t.Helper()
	if got, known := b.m.AvailableReplicas(w); got != want || !known {
		b.t.Errorf("%s: capacity for %d (known: %v), want %d", when, got, known, want)
	}
}

func TestCapacityIsCountedByNode(t *testing.T) {
	b := newBench(t)
	b.m.SetNode(Node{Name: "gpu", Allocatable: resources("cpu=4 pods=10 example.com/gpu=2"), Taints: []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}})
	b.run("b", object.Key{}, "cpu=1500m")
	b.run("gone", object.Key{}, "cpu=4")
	tolerant := []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
	requiring := func(operator corev1.NodeSelectorOperator) *corev1.NodeSelector {
		return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: operator}}}}}
	}
	for name, test := range map[string]struct {
		requests string
		claim    workv1alpha2.NodeClaim
		want     int64
	}{
		"pod slots":                 {want: 19},
		"a request of zero":         {requests: "cpu=0 memory=0", want: 19},
		"fragments are no capacity": {requests: "cpu=3", want: 1},
		"an absurd request":         {requests: "cpu=1e30"},
		"node selector":             {requests: "cpu=1", claim: workv1alpha2.NodeClaim{NodeSelector: map[string]string{"disk": "ssd"}}, want: 4},
		"node affinity":             {requests: "cpu=1", claim: workv1alpha2.NodeClaim{HardNodeAffinity: requiring(corev1.NodeSelectorOpDoesNotExist)}, want: 2},
		"an invalid affinity":       {claim: workv1alpha2.NodeClaim{HardNodeAffinity: requiring("Near")}},
		"a taint":                   {requests: "example.com/gpu=1"},
		"a tolerated taint":         {requests: "example.com/gpu=1", claim: workv1alpha2.NodeClaim{Tolerations: tolerant}, want: 2},
	} {
		w := deployment("web", test.requests)
		w.Requirements.NodeClaim = &test.claim
		b.expect(name, w, test.want)
	}
}

func TestAReservationLastsUntilItsPodsRun(t *testing.T) {
	b, web, other := newBench(t), deployment("web", "cpu=1"), deployment("other", "cpu=1")
	b.Reserve(web, on(2))
	b.expect("reserved", other, 6)
	b.expect("for its owner", web, 8)
	b.expect("spread over the nodes", deployment("large", "cpu=4"), 0)
	b.Freed()
	b.Commit(web, nil)
	b.expect("after a failed write", other, 8)
	if !b.Freed() || b.Freed() {
		t.Error("the capacity that was given back is not reported exactly once")
	}

	b.Commit(web, on(2))
	b.Reserve(web, nil)
	b.expect("before a removal is stored", other, 6)
	first := b.run("a", web.Key, "cpu=1")
	b.expect("with one pod", other, 6)
	b.run("b", web.Key, "cpu=1")
	b.expect("with both", other, 6)
	b.expect("for its owner, with both", web, 8)
	b.m.ReplacePod(first, nil)
	b.expect("after a pod has finished", other, 7)

	b.Commit(web, on(5))
	b.expect("scaled up", other, 4)
	b.clock = b.clock.Add(reservationTTL + 1)
	b.expect("when the pods never come", other, 7)
	b.Commit(web, nil)
	if len(b.claimed)+len(b.m.claims)+len(b.m.reserved) > 0 {
		t.Error("a claim is left over")
	}
}

func TestARestartCountsNothingTwice(t *testing.T) {
	b, web := newBench(t), deployment("web", "cpu=1")
	b.m.Reset()
	b.Commit(web, on(3))
	if _, known := b.m.AvailableReplicas(web); known {
		t.Error("the capacity is known before the nodes are")
	}
	b.clock = b.clock.Add(time.Hour)
	b.expect("when the nodes cannot be listed", web, 0)
	b.run("a", web.Key, "cpu=1")
	b.list()
	b.expect("with one pod of three", deployment("other", "cpu=1"), 5)
}

func TestComponentsFitOnlyAsAWholeSet(t *testing.T) {
	set := func(name string, workers int32) Workload {
		return Workload{Key: object.Key{Group: "example.com", Kind: "App", Namespace: "ns", Name: name}, Components: []workv1alpha2.Component{
			{Replicas: workers, ReplicaRequirements: &workv1alpha2.PodRequirements{ResourceRequest: resources("cpu=2")}},
			{Replicas: 1, ReplicaRequirements: &workv1alpha2.PodRequirements{ResourceRequest: resources("cpu=3")}},
		}}
	}
	b, app, small := newBench(t), set("app", 2), deployment("small", "cpu=1")
	b.expect("when each fits, but not all", set("app", 3), 0)
	b.expect("when all fit", app, 2)
	b.Commit(app, on(0))
	b.expect("reserved", small, 1)
	b.run("a", object.Key{Kind: "StatefulSet", Namespace: "ns", Name: "app-leader"}, "cpu=3")
	for range 2 {
		b.run("b", object.Key{Kind: "StatefulSet", Namespace: "ns", Name: "app-worker"}, "cpu=2")
	}
	b.expect("running", small, 1)
	b.expect("for its owner", app, 1)
	if len(b.m.reserved) > 0 {
		t.Error("the pods that its operator made are not recognised")
	}
}

func TestTheLargestComponentPicksItsNodeFirst(t *testing.T) {
	b := newBench(t)
	b.m.SetNode(Node{Name: "a", Allocatable: resources("example.com/gpu=3 pods=10")})
	b.m.SetNode(Node{Name: "b", Allocatable: resources("example.com/gpu=2 pods=10")})
	b.expect("with nothing to spare", Workload{Components: []workv1alpha2.Component{
		{Replicas: 2, ReplicaRequirements: &workv1alpha2.PodRequirements{ResourceRequest: resources("example.com/gpu=1")}},
		{Replicas: 1, ReplicaRequirements: &workv1alpha2.PodRequirements{ResourceRequest: resources("example.com/gpu=3")}},
	}}, 1)
}

func TestAMembersQuotasLimitItsCapacity(t *testing.T) {
	b, web := newBench(t), deployment("web", "cpu=1")
	quota := func(name, hard, used string, classes ...string) {
		q := &corev1.ResourceQuota{Spec: corev1.ResourceQuotaSpec{Hard: resources(hard)}, Status: corev1.ResourceQuotaStatus{Used: resources(used)}}
		if q.Namespace, q.Name = "ns", name; classes != nil {
			q.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{
				{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: classes},
			}}
		}
		b.m.SetQuota(q)
	}
	quota("all", "requests.cpu=5 secrets=0 requests.memory=0", "requests.cpu=1500m")
	quota("urgent", "count/pods=1", "", "urgent")
	b.expect("under a quota", web, 3)
	b.Reserve(deployment("other", "cpu=1"), on(1))
	b.expect("beside a reservation", web, 2)
	web.Requirements.PriorityClassName = "urgent"
	b.expect("in the scope of another", web, 1)
	b.m.RemoveQuota("ns", "all")
	b.m.RemoveQuota("ns", "urgent")
	b.expect("with none", web, 7)
}

func BenchmarkAvailableReplicas(b *testing.B) {
	ledger := NewLedger()
	m := ledger.Cluster("m")
	for i := range 1000 {
		m.SetNode(Node{Name: fmt.Sprint(i), Allocatable: resources("cpu=64 memory=256Gi pods=110")})
		ledger.Commit(deployment(fmt.Sprint(i), fmt.Sprintf("cpu=%d", 1+i%5)), on(3))
	}
	m.MarkSynced()
	web := deployment("web", "cpu=1")
	for b.Loop() {
		m.AvailableReplicas(web)
	}
}

func TestHasNode(t *testing.T) {
	b := newBench(t)
	expect := func(when string, labels map[string]string, wantFound, wantKnown bool) {
		t.Helper()
		if found, known := b.m.HasNode(labels); found != wantFound || known != wantKnown {
			t.Errorf("%s: found %v and known %v, want %v and %v", when, found, known, wantFound, wantKnown)
		}
	}
	ssd := map[string]string{"disk": "ssd"}
	expect("with the label", ssd, true, true)
	b.m.SetNode(Node{Name: "c", Labels: map[string]string{"gpu": "a100"}})
	expect("with the labels on two nodes", map[string]string{"disk": "ssd", "gpu": "a100"}, false, true)
	b.m.Reset()
	expect("before a listing", ssd, false, false)
	b.clock = b.clock.Add(syncTimeout)
	expect("when the listing is overdue", ssd, false, true)
}
