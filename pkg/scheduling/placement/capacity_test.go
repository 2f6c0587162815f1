package placement

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

var (
	dynamic    = policy{ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{WeightPreference: &policyv1alpha1.WeightPreference{DynamicWeight: "AvailableReplicas"}}}
	aggregated = policy{ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{ReplicaDivisionPreference: policyv1alpha1.Aggregated}}
)

const unknown = -1

// capacities gives the capacity of m1, m2 and so on.
func capacities(all ...int64) func(string) (int64, bool) {
	return func(cluster string) (int64, bool) {
		capacity := all[cluster[1]-'1']
		return max(capacity, 0), capacity != unknown
	}
}

// ordered adds terms such as "m1,m2>m3": a term named t1 of two clusters, which overflows to a third.
func ordered(p policy, terms ...string) policy {
	for i, description := range terms {
		term := policyv1alpha1.ClusterAffinityTerm{AffinityName: fmt.Sprintf("t%d", i+1)}
		for j, tier := range strings.Split(description, ">") {
			if selects := (policyv1alpha1.ClusterAffinity{ClusterNames: strings.Split(tier, ",")}); j == 0 {
				term.ClusterAffinity = selects
			} else {
				term.OverflowAffinities = append(term.OverflowAffinities, policyv1alpha1.OverflowAffinity{AffinityName: tier, ClusterAffinity: selects})
			}
		}
		p.ClusterAffinities = append(slices.Clip(p.ClusterAffinities), term)
	}
	return p
}

func summary(d Decision) string {
	words := []string{show(d.Clusters), d.AffinityName}
	if !d.Scheduled() {
		words = append(words, d.Reason)
	}
	if d.InsufficientCapacity {
		words = append(words, "waits")
	}
	if d.Deferred {
		words = append(words, "deferred")
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func TestPlacingByCapacity(t *testing.T) {
	type step struct {
		change func(*Request)
		want   string
	}
	scale := func(n int32) func(*Request) { return func(r *Request) { r.Replicas = n } }
	capacity := func(all ...int64) func(*Request) {
		return func(r *Request) { r.AvailableReplicas = capacities(all...) }
	}
	evict := func(names ...string) func(*Request) { return func(r *Request) { r.Evicted = names } }
	reschedule := func(r *Request) { r.Reschedule = true }
	components := func(r *Request) { r.Workload, r.Components, r.Replicas = false, true, 0 }
	job := func(parallelism int32, indexed bool) func(*Request) {
		return func(r *Request) { r.Replicas, r.Job = parallelism, &Job{Completions: new(int32(12)), Indexed: indexed} }
	}
	for name, test := range map[string]struct {
		policy   policy
		capacity []int64
		steps    []step
	}{
		"dynamic weight": {dynamic, []int64{18, 12, 6}, []step{
			{scale(12), "m1=6 m2=4 m3=2"}, {capacity(0, 99, unknown), "m1=6 m2=4 m3=2"}, {scale(6), "m1=3 m2=2 m3=1"},
			{scale(8), "m1=3 m2=2 m3=1 deferred"}, {capacity(0, 99, 1), "m1=3 m2=4 m3=1"}, {reschedule, "m2=8"},
			{scale(101), "m2=8 Unschedulable waits"}, {scale(0), "m2=0"},
		}},
		"Aggregated": {aggregated, []int64{12, 6, 3}, []step{
			{scale(10), "m1=10"}, {scale(14), "m1=11 m2=3"}, {reschedule, "m1=9 m2=5"}, {capacity(12, 6, 50), "m1=9 m2=5"},
			{scale(18), "m1=12 m2=6"}, {scale(7), "m1=7"}, {evict("m1"), "m3=7"}, {evict("m1", "m3"), "Unschedulable waits"},
		}},
		"a cluster is exchanged for a roomier one": {spreading(dynamic, by("cluster", 1, 1)), []int64{5, 4, 0}, []step{
			{scale(3), "m1=3"}, {capacity(5, 9, 0), "m1=3"}, {scale(5), "m1=5"}, {scale(6), "m2=6"}, {scale(10), "m2=6 SchedulerError waits"},
		}},
		"minGroups binds Aggregated": {spreading(aggregated, by("cluster", 2, 0)), []int64{100, 0, 0}, []step{
			{scale(5), "SchedulerError waits"}, {capacity(100, 2, 1), "m1=4 m2=1"}, {scale(2), "m1=1 m2=1"},
		}},
		"another region has capacity": {spreading(dynamic, by("region", 1, 1)), []int64{8, 5, 5}, []step{
			{scale(8), "m1=8"}, {scale(10), "m2=5 m3=5"},
		}},
		"overflow": {ordered(dynamic, "m1>m2>m3"), []int64{5, 4, 50}, []step{
			{scale(8), "m1=5 m2=3 t1"}, {scale(10), "m1=5 m2=4 m3=1 t1"}, {scale(6), "m1=5 m2=1 t1"}, {scale(4), "m1=4 t1"},
			{scale(60), "m1=4 t1 Unschedulable waits"}, {func(r *Request) { r.Workload, r.Replicas = false, 0 }, "m1=0 t1"},
		}},
		"terms": {ordered(dynamic, "m1", "m2", "m3"), []int64{1, 5, 6}, []step{
			{scale(3), "m2=3 t2"}, {capacity(9, 5, 6), "m2=3 t2"}, {scale(7), "m2=3 t2 Unschedulable waits"}, {scale(6), "m3=6 t3"},
			{reschedule, "m1=6 t1"}, {evict("m1"), "m3=6 t3"}, {capacity(0, 0, 0), "m3=6 t3"}, {reschedule, "m3=6 t3 Unschedulable waits"},
		}},
		"components": {spreading(policy{}, by("cluster", 1, 1)), []int64{0, 0, 0}, []step{
			{components, "SchedulerError waits"}, {capacity(0, 1, 2), "m3=0"}, {capacity(5, 1, 0), "m3=0"}, {reschedule, "m1=0"},
		}},
		"components under any other constraint": {dynamic, []int64{0, 0, unknown}, []step{{components, "m1=0 m2=0 m3=0"}}},
		"a Job": {dynamic, []int64{1, 2, 0}, []step{
			{job(4, false), "Unschedulable waits"}, {job(3, false), "m1=1/4 m2=2/8"}, {evict("m1"), "m2=3/8 Unschedulable waits"},
		}},
		"an Indexed Job": {dynamic, []int64{2, 2, 2}, []step{{job(3, true), "Unschedulable waits"}, {capacity(2, 3, 2), "m2=3/12"}}},
		"peers": {policy{}, nil, []step{
			{func(r *Request) { r.Peers = Peers{Together: sets.New[string]()} }, "NoClusterFit"},
			{func(r *Request) { r.Peers = Peers{Together: sets.New("m1", "m2"), Apart: sets.New("m2")} }, "m1=1"},
			{func(r *Request) { r.Peers = Peers{Apart: sets.New("m1", "m2")} }, "m1=1 m3=1"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			req, clusters := workload(test.policy, 1), members("m1 region=a", "m2 region=b", "m3 region=b")
			req.AvailableReplicas = capacities(test.capacity...)
			for i, step := range test.steps {
				step.change(&req)
				got := Decide(req, clusters)
				if summary(got) != step.want {
					t.Fatalf("step %d: got %q (%s), want %q", i, summary(got), got.Message, step.want)
				}
				if got.Reason == workv1alpha2.ReasonSchedulerError && !strings.Contains(got.Message, "no enough resource") {
					t.Errorf("step %d: the message is %q", i, got.Message)
				}
				req = req.after(got)
			}
		})
	}
}

func TestOnlyTheTermInUseCounts(t *testing.T) {
	before, after := ordered(dynamic, "m1", "m2>m3"), ordered(dynamic, "m3", "m2>m3", "m1")
	if !EqualForTerm("t2", &before, &after) || EqualForTerm("t1", &before, &after) || EqualForTerm("t3", &before, &after) ||
		EqualForTerm("t2", &before, new(spreading(after, by("cluster", 1, 1)))) {
		t.Error("only an edit of another term should be the same")
	}
	if got := TermOf(&before, []workv1alpha2.TargetCluster{{Name: "m3", Replicas: 1}}, three); got != "t2" {
		t.Errorf("m3 is taken to come from the term %q", got)
	}
}

func TestAnyHistoryOfCapacityKeepsTheInvariants(t *testing.T) {
	forSeeds(t, 500, func(d dice, fail func(string, ...any)) {
		req, clusters := d.request(0), d.fleet()
		capacity := make([]int64, len(clusters))
		req.AvailableReplicas = capacities(capacity...)
		for step := range 15 {
			switch i := d.IntN(len(clusters)); {
			case step == 0 || d.IntN(8) == 0:
				p := spreading([]policy{dynamic, aggregated}[d.IntN(2)], d.policy().SpreadConstraints...)
				if d.IntN(3) == 0 {
					p = ordered(p, "m1,m2>m3>m4,m5", "m5,m6,m7>m1")
				}
				req.Placement, req.Replan = &p, true
			case d.IntN(2) == 0:
				req.Replicas = d.Int32N(30)
			case d.IntN(4) == 0:
				req.Reschedule = true
			default:
				clusters[i] = d.cluster(i, "down", "leaving", "bare", "taint=x:NoSchedule")
			}
			for i := range capacity {
				capacity[i] = d.Int64N(16)
			}
			got := Decide(req, clusters)
			after, sum := shares(got.Clusters)
			before, had := shares(req.Current)
			moved := fmt.Sprintf("%d replicas with capacity %v under %v went from %q to %q", req.Replicas, capacity, req.Placement.SpreadConstraints, show(req.Current), show(got.Clusters))
			mins, maxes := within(req.Placement, clusters, among(clusters, got.Clusters))
			if got.Scheduled() && (sum != int64(req.Replicas) || !maxes || !mins && req.Replicas >= largestFleet) {
				fail("%s", moved)
			}
			stable := !req.Replan && !req.Reschedule && len(req.Placement.SpreadConstraints) == 0 && got.AffinityName == req.Term
			for i, c := range clusters {
				_, target := after[c.Name]
				if verdict := got.Verdicts[i]; verdict.Chosen != target || verdict.Rule == "" || verdict.Message == "" {
					fail("verdict %+v: %s", verdict, moved)
				}
				if after[c.Name] > before[c.Name] && (int64(after[c.Name]) > capacity[i] || !c.IsReady()) {
					fail("%s got more than it can take: %s", c.Name, moved)
				}
				if stable && int64(req.Replicas) >= had && c.DeletionTimestamp == nil && after[c.Name] < before[c.Name] {
					fail("%s lost replicas: %s", c.Name, moved)
				}
			}

			shuffled := slices.Clone(clusters)
			d.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			if diff := cmp.Diff(got, Decide(req, shuffled)); diff != "" {
				fail("order matters: %s", diff)
			}

			req = req.after(got)
			again := req
			if got.Scheduled() && mins {
				// A workload that is placed does not so much as look at capacity.
				again.AvailableReplicas = nil
			}
			if diff := cmp.Diff(got, Decide(again, clusters)); diff != "" {
				fail("%s, and deciding again: %s", moved, diff)
			}
		}
	})
}

func TestGroupIndex(t *testing.T) {
	a, b, elsewhere := object.Key{Namespace: "x", Name: "a"}, object.Key{Namespace: "x", Name: "b"}, object.Key{Namespace: "y", Name: "b"}
	names, groups := &workv1alpha2.WorkloadAffinityGroups{AffinityGroup: "k=v", AntiAffinityGroup: "l=v"}, NewGroupIndex()
	expect := func(when string, got, want any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", when, diff)
		}
	}
	groups.Commit(a, names, sets.New("m1"))
	expect("alone", groups.Peers(a, names), Peers{})
	expect("in another namespace", groups.Peers(elsewhere, names), Peers{})
	expect("stored", groups.Peers(b, names), Peers{Together: sets.New("m1"), Apart: sets.New("m1")})

	groups.Reserve(a, names, sets.New("m2"))
	expect("a reservation that nobody saw", groups.Commit(a, names, sets.New("m1")), []object.Key(nil))
	groups.Reserve(a, names, sets.New("m2"))
	expect("reserved", groups.Peers(b, names), Peers{Together: sets.New("m2"), Apart: sets.New("m1", "m2")})
	expect("a failed write", slices.Compact(groups.Commit(a, names, sets.New("m1"))), []object.Key{b})

	expect("deleted", slices.Compact(groups.Commit(a, nil, nil)), []object.Key{b})
	groups.Commit(b, nil, nil)
	groups.Commit(elsewhere, nil, nil)
	expect("left over", len(groups.members)+len(groups.joined), 0)
}
