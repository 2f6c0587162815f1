package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

const largestFleet = 7

// dice makes random inputs.
type dice struct{ *rand.Rand }

func forSeeds(t *testing.T, seeds uint64, test func(d dice, fail func(string, ...any))) {
	for seed := range seeds {
		test(dice{rand.New(rand.NewPCG(seed, 1))}, func(format string, args ...any) {
			t.Helper()
			t.Fatalf("seed %d: %s", seed, fmt.Sprintf(format, args...))
		})
	}
}

func (d dice) cluster(i int, troubles ...string) *clusterv1alpha1.Cluster {
	description := fmt.Sprintf("m%d region=r%d provider=p%d tier=t%d zone=z%d", i+1, d.IntN(3), d.IntN(2), d.IntN(3), d.IntN(4))
	if d.IntN(3) == 0 {
		description += fmt.Sprintf(" zone=z%d", d.IntN(4))
	}
	if len(troubles) > 0 && d.IntN(3) == 0 {
		description += " " + troubles[d.IntN(len(troubles))]
	}
	return members(description)[0]
}

func (d dice) fleet() fleet {
	clusters := make(fleet, 1+d.IntN(largestFleet))
	for i := range clusters {
		clusters[i] = d.cluster(i)
	}
	return clusters
}

func (d dice) policy() policy {
	weights := make([]int64, d.IntN(2)*largestFleet)
	for i := range weights {
		weights[i] = 1 + d.Int64N([]int64{3, 100}[d.IntN(2)])
	}
	p := weighted(weights...)
	for _, property := range []string{"cluster", "region", "zone", "provider", "tier"} {
		if least := 1 + d.IntN(3); d.IntN(4) == 0 {
			p.SpreadConstraints = append(p.SpreadConstraints, by(property, least, d.IntN(2)*(least+d.IntN(2))))
		}
	}
	return p
}

func (d dice) request(replicas int32) Request {
	req := workload(d.policy(), replicas)
	req.UID = types.UID(fmt.Sprint(d.Uint64()))
	return req
}

// within checks a set of clusters against spread constraints, without the code under test.
func within(p *policy, clusters fleet, member func(i int) bool) (mins, maxes bool) {
	mins, maxes = true, true
	for _, c := range p.SpreadConstraints {
		groups := sets.New[string]()
		for i, cluster := range clusters {
			if member(i) {
				groups.Insert(map[string][]string{
					"cluster": {cluster.Name}, "region": {cluster.Spec.Region}, "provider": {cluster.Spec.Provider},
					"zone": cluster.Spec.Zones, "": {cluster.Labels[c.SpreadByLabel]},
				}[string(c.SpreadByField)]...)
			}
		}
		for _, regions := range p.SpreadConstraints {
			if c.SpreadByField == "cluster" && c.MaxGroups > 0 && regions.SpreadByField == "region" {
				c.MaxGroups = max(c.MaxGroups, regions.MinGroups)
			}
		}
		mins = mins && groups.Len() >= c.MinGroups
		maxes = maxes && (c.MaxGroups == 0 || groups.Len() <= c.MaxGroups)
	}
	return mins, maxes
}

func among(clusters fleet, targets []workv1alpha2.TargetCluster) func(int) bool {
	return func(i int) bool {
		return slices.ContainsFunc(targets, func(t workv1alpha2.TargetCluster) bool { return t.Name == clusters[i].Name })
	}
}

func TestSpreadFailsOnlyWhenNoSubsetFits(t *testing.T) {
	forSeeds(t, 1500, func(d dice, fail func(string, ...any)) {
		req, clusters := d.request(1), d.fleet()
		req.Placement.ReplicaScheduling = nil
		possible := false
		for subset := 1; subset < 1<<len(clusters) && !possible; subset++ {
			mins, maxes := within(req.Placement, clusters, func(i int) bool { return subset>>i&1 == 1 })
			possible = mins && maxes
		}
		got := Decide(req, clusters)
		mins, maxes := within(req.Placement, clusters, among(clusters, got.Clusters))
		if got.Scheduled() != possible || possible && (!mins || !maxes) {
			fail("possible is %v for %v, got %q: %s", possible, req.Placement.SpreadConstraints, show(got.Clusters), got.Message)
		}
	})
}

func TestScalingEqualsDividingAfresh(t *testing.T) {
	forSeeds(t, 1000, func(d dice, fail func(string, ...any)) {
		fresh, clusters := d.request(0), d.fleet()
		scaled := fresh
		for range 8 {
			before, had := shares(scaled.Current)
			fresh.Replicas = 1 + d.Int32N([]int32{4, 30, 1 << 30}[d.IntN(3)])
			scaled.Replicas = fresh.Replicas
			got, want := Decide(scaled, clusters), Decide(fresh, clusters)
			if diff := cmp.Diff(want, got); diff != "" {
				fail("from %q: %s", show(scaled.Current), diff)
			}
			after, _ := shares(got.Clusters)
			for name, n := range before {
				if int64(scaled.Replicas) >= had && after[name] < n {
					fail("scaling up went from %q to %q", show(scaled.Current), show(got.Clusters))
				}
			}
			scaled = scaled.after(got)
		}
	})
}

func TestAnyHistoryKeepsTheInvariants(t *testing.T) {
	forSeeds(t, 600, func(d dice, fail func(string, ...any)) {
		req, clusters := d.request(d.Int32N(12)), d.fleet()
		for range 15 {
			switch i := d.IntN(len(clusters)); d.IntN(5) {
			case 0:
				req.Placement, req.Replan = new(d.policy()), true
			case 1, 2:
				req.Replicas = d.Int32N(12)
			default:
				clusters[i] = d.cluster(i, "down", "leaving", "bare", "taint=x:NoSchedule")
			}
			got := Decide(req, clusters)
			after, sum := shares(got.Clusters)
			before, had := shares(req.Current)
			mins, maxes := within(req.Placement, clusters, among(clusters, got.Clusters))
			if got.Scheduled() && (sum != int64(req.Replicas) || !maxes || !mins && req.Replicas >= largestFleet) {
				fail("%d replicas under %v went from %q to %q", req.Replicas, req.Placement.SpreadConstraints, show(req.Current), show(got.Clusters))
			}
			for i, c := range clusters {
				_, target := after[c.Name]
				if _, was := before[c.Name]; was && !target && sum < int64(req.Replicas) && c.DeletionTimestamp == nil {
					fail("%s lost its copy to a failure: %s", c.Name, got.Message)
				}
				if verdict := got.Verdicts[i]; verdict.Cluster != c.Name || verdict.Chosen != target || verdict.Rule == "" || verdict.Message == "" {
					fail("verdict %+v for %s in %q", verdict, c.Name, show(got.Clusters))
				}
				frozen := !c.IsReady() && int64(req.Replicas) >= had && len(req.Placement.SpreadConstraints) == 0
				if target && c.DeletionTimestamp != nil || !c.IsReady() && after[c.Name] > before[c.Name] || frozen && after[c.Name] != before[c.Name] {
					fail("%s is leaving or unready, and went from %q to %q", c.Name, show(req.Current), show(got.Clusters))
				}
			}

			shuffled, mixed := slices.Clone(clusters), req
			d.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			mixed.Current, mixed.Placement = slices.Clone(req.Current), req.Placement.DeepCopy()
			slices.Reverse(mixed.Current)
			slices.Reverse(mixed.Placement.SpreadConstraints)
			slices.Reverse(mixed.Placement.ReplicaScheduling.WeightPreference.StaticWeightList)
			if other := Decide(mixed, shuffled); show(other.Clusters) != show(got.Clusters) {
				fail("order matters: %q or %q", show(got.Clusters), show(other.Clusters))
			}

			req = req.after(got)
			if diff := cmp.Diff(got, Decide(req, clusters)); diff != "" {
				fail("deciding again: %s", diff)
			}
		}
	})
}

func TestDivisionIsWebsters(t *testing.T) {
	forSeeds(t, 300, func(d dice, fail func(string, ...any)) {
		var quick, slow []*candidate
		for _, cluster := range d.fleet() {
			c := candidate{Cluster: cluster, weight: 1 + d.Uint64N(50), tieBreak: d.Uint64()}
			quick, slow = append(quick, new(c)), append(slow, new(c))
		}
		n := d.Int64N(500)
		give(quick, n+100, unlimited)
		take(quick, 100, none)
		for range n {
			slices.MinFunc(slow, func(a, b *candidate) int {
				if order := int64(b.weight)*(2*a.replicas+1) - int64(a.weight)*(2*b.replicas+1); order != 0 {
					return int(order)
				}
				return trueFirst(a.replicas < b.replicas || a.replicas == b.replicas && a.tieBreak < b.tieBreak, false)*2 + 1
			}).replicas++
		}
		for i := range slow {
			if quick[i].replicas != slow[i].replicas {
				fail("%s has %d of %d, want %d", slow[i].Name, quick[i].replicas, n, slow[i].replicas)
			}
		}
	})
}

func TestTiesAreSpreadEvenly(t *testing.T) {
	wins := map[string]int{}
	for i := range 3000 {
		req := workload(weighted(), 1)
		req.UID = types.UID(fmt.Sprint(i))
		wins[Decide(req, three).Clusters[0].Name]++
	}
	for _, cluster := range three {
		if n := wins[cluster.Name]; n < 900 || n > 1100 {
			t.Errorf("%s won %d of 3000 ties", cluster.Name, n)
		}
	}
}

func TestSpreadOverALargeFleet(t *testing.T) {
	var clusters fleet
	for i := range 500 {
		clusters = append(clusters, members(fmt.Sprintf("m%03d region=r%d zone=z%d", i, i/20, i/5))...)
	}
	for _, test := range []struct {
		constraints []constraint
		want        int
	}{
		{[]constraint{by("region", 10, 10), by("cluster", 1, 10)}, 10},
		{[]constraint{by("region", 1, 2), by("zone", 6, 6), by("cluster", 6, 6)}, 6},
		{[]constraint{by("region", 1, 2), by("cluster", 60, 0)}, 0},
	} {
		req := workload(spreading(policy{}, test.constraints...), 1)
		if got := Decide(req, clusters); len(got.Clusters) != test.want {
			t.Errorf("%v: got %d clusters: %s", test.constraints, len(got.Clusters), got.Message)
		}
	}
}

func TestAnIgnoredEditChangesNoDecision(t *testing.T) {
	ignored := 0
	forSeeds(t, 1000, func(d dice, fail func(string, ...any)) {
		req, clusters := d.request(1+d.Int32N(20)), d.fleet()
		tier := func() policyv1alpha1.ClusterAffinity {
			return policyv1alpha1.ClusterAffinity{LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"tier": fmt.Sprint("t", d.IntN(3))}}}
		}
		if d.IntN(2) == 0 {
			req.Placement.ClusterAffinity = new(tier())
		} else {
			req.Placement.ClusterAffinities = []policyv1alpha1.ClusterAffinityTerm{{AffinityName: "a", ClusterAffinity: tier()}, {AffinityName: "b", ClusterAffinity: tier()}}
		}
		edited, i := slices.Clone(clusters), d.IntN(len(clusters))
		edited[i] = d.cluster(i, "down", "bare", "taint=busy:NoSchedule")
		if !IgnoresClusterChange(req.Placement, clusters[i], edited[i]) {
			return
		}
		ignored++
		if diff := cmp.Diff(Decide(req, clusters), Decide(req, edited)); diff != "" {
			fail("the edit of %s changed the decision: %s", edited[i].Name, diff)
		}
	})
	if ignored < 100 {
		t.Errorf("only %d edits were ignored", ignored)
	}
}
