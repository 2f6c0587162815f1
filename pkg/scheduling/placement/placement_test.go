package placement

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// step is one decision in a sequence. A nil policy or fleet stays as it was.
type step struct {
	policy   *policy
	fleet    fleet
	replicas int32
	want     string
	// says is part of "Reason: message". Without it the decision must succeed.
	says string
}

func (s step) check(t *testing.T, i int, got Decision) {
	t.Helper()
	said := got.Reason + ": " + got.Message
	if show(got.Clusters) != s.want || !strings.Contains(said, s.says) || s.says == "" && !got.Scheduled() {
		t.Fatalf("step %d: got %q, %q; want %q, %q", i, show(got.Clusters), said, s.want, s.says)
	}
}

func TestSequences(t *testing.T) {
	regions := members("m1 region=eu", "m2 region=eu", "m3 region=us", "m4 region=us", "m5 region=us", "m6")
	for name, steps := range map[string][]step{
		"duplicated follows scale, joins and departures": {
			{policy: &policy{}, replicas: 3, want: "m1=3 m2=3 m3=3"},
			{fleet: members("m1 leaving", "m2", "m4"), replicas: 5, want: "m2=5 m4=5"},
		},
		"equal division": {
			{policy: new(weighted()), replicas: 6, want: "m1=2 m2=2 m3=2"},
			{replicas: 9, want: "m1=3 m2=3 m3=3"},
		},
		"scaling up takes nothing away, and scaling down undoes it": {
			{policy: new(weighted(17, 11, 6)), replicas: 5, want: "m1=2 m2=2 m3=1"},
			{replicas: 6, want: "m1=3 m2=2 m3=1"},
			{replicas: 7, want: "m1=4 m2=2 m3=1"},
			{replicas: 5, want: "m1=2 m2=2 m3=1"},
		},
		"targets stay at zero": {
			{policy: new(weighted(3, 1)), replicas: 1, want: "m1=1"},
			{replicas: 0, want: "m1=0"},
			{replicas: 4, want: "m1=3 m2=1"},
			{replicas: 0, want: "m1=0 m2=0"},
			{replicas: 4, want: "m1=3 m2=1"},
		},
		"a first placement of zero": {{policy: new(weighted(3, 1)), want: "m1=0 m2=0"}},
		"an unready cluster keeps its share": {
			{policy: new(weighted()), fleet: members("m1", "m2"), replicas: 4, want: "m1=2 m2=2"},
			{fleet: members("m1 down taint=x:NoSchedule", "m2"), replicas: 6, want: "m1=2 m2=4"},
			{policy: new(weighted(9, 1)), replicas: 6, want: "m1=2 m2=4"},
			{fleet: members("m1 down", "m2 down"), replicas: 8, want: "m1=2 m2=4", says: "Unschedulable: no chosen cluster is reachable to take 2 more"},
			{fleet: members("m1", "m2"), replicas: 6, want: "m1=2 m2=4"},
		},
		"an unready cluster does not take all when duplicated becomes divided": {
			{policy: &policy{}, replicas: 6, want: "m1=6 m2=6 m3=6"},
			{policy: new(weighted()), fleet: members("m1 down", "m2", "m3"), replicas: 6, want: "m1=2 m2=2 m3=2"},
		},
		"a join moves nothing, a loss moves only its replicas": {
			{policy: new(weighted()), fleet: members("m1", "m2"), replicas: 8, want: "m1=4 m2=4"},
			{fleet: three, replicas: 8, want: "m1=4 m2=4"},
			{fleet: members("m2", "m3"), replicas: 8, want: "m2=4 m3=4"},
		},
		"replicas placed for want of a weighted cluster stay when it appears": {
			{policy: new(weighted(1)), fleet: members("m2", "m3"), replicas: 4, want: "m2=2 m3=2"},
			{fleet: three, replicas: 4, want: "m2=2 m3=2"},
			{replicas: 5, want: "m1=1 m2=2 m3=2"},
			{policy: new(weighted(2)), replicas: 5, want: "m1=5"},
		},
		"spread and weights": {
			{policy: new(spreading(weighted(1, 2, 3), by("cluster", 2, 2))), replicas: 10, want: "m2=4 m3=6"},
			{policy: new(spreading(weighted(1, 2, 3), by("cluster", 2, 0))), replicas: 6, want: "m1=1 m2=2 m3=3"},
		},
		"minGroups beats weights while replicas suffice": {
			{policy: new(spreading(weighted(100, 2, 1), by("cluster", 2, 0))), replicas: 3, want: "m1=2 m2=1"},
			{fleet: members("m1", "m3"), replicas: 3, want: "m1=2 m3=1"},
			{replicas: 1, want: "m1=1", says: "Success: 1 replica divided over 1 cluster, which is too few for minGroups"},
		},
		"a relabel that breaks minGroups moves one replica": {
			{policy: new(spreading(weighted(), by("tier", 2, 0))), fleet: members("m1 tier=a", "m2 tier=b"), replicas: 2, want: "m1=1 m2=1"},
			{fleet: members("m1 tier=a", "m2 tier=a", "m3 tier=b"), replicas: 3, want: "m1=1 m2=1 m3=1"},
		},
		"a failed spread keeps what is left": {
			{policy: new(spreading(weighted(), by("cluster", 3, 3))), replicas: 6, want: "m1=2 m2=2 m3=2"},
			{fleet: members("m1", "m2"), replicas: 6, want: "m1=2 m2=2", says: "Unschedulable: the spread by cluster needs 3 groups, but the eligible clusters make 2"},
			{fleet: members("m1", "m2", "m4"), replicas: 6, want: "m1=2 m2=2 m4=2"},
		},
		"no fit holds the copies until there is one": {
			{policy: new(weighted(2, 1)), replicas: 3, want: "m1=2 m2=1"},
			{policy: new(only(weighted(), "m9")), replicas: 5, want: "m1=2 m2=1", says: "(m1 and 2 more); the copies on m1 and 1 more are held"},
			{policy: new(only(policy{}, "m9")), fleet: members("m1", "m2 leaving", "m3"), replicas: 5, want: "m1=2", says: "the copy on m1 is held"},
			{policy: new(only(policy{}, "m3")), replicas: 5, want: "m3=5"},
		},
		"so does a typo that only breaks the spread": {
			{policy: new(only(spreading(policy{}, by("cluster", 2, 2)), "m1", "m2")), replicas: 1, want: "m1=1 m2=1"},
			{policy: new(only(spreading(policy{}, by("cluster", 2, 2)), "m1", "m9")), replicas: 1, want: "m1=1 m2=1", says: "the copy on m2 is held"},
		},
		"and the loss of a label to spread by": {
			{policy: new(spreading(policy{}, by("tier", 1, 0))), fleet: members("m1 tier=a"), replicas: 1, want: "m1=1"},
			{fleet: three, replicas: 1, want: "m1=1", says: "NoClusterFit"},
		},
		"and scaling up from zero on an unready cluster": {
			{policy: new(weighted()), fleet: members("m1"), want: "m1=0"},
			{fleet: members("m1 down"), replicas: 1, want: "m1=0", says: "NoClusterFit"},
			{fleet: members("m1"), replicas: 1, want: "m1=1"},
		},
		"no fit empties if the policy says so": {
			{policy: &policy{}, replicas: 1, want: "m1=1 m2=1 m3=1"},
			{policy: new(only(policy{WhenUnschedulable: policyv1alpha1.UnschedulableDelete}, "m9")), replicas: 1, says: "NoClusterFit: 0/3 clusters are available: not listed in clusterAffinity.clusterNames (m1 and 2 more)"},
		},
		"taints and missing APIs are waived for current targets": {
			{policy: &policy{}, fleet: members("m1", "m2", "m3 taint=x:NoExecute", "m4 bare", "m5 taint=x:PreferNoSchedule"), replicas: 1, want: "m1=1 m2=1 m5=1"},
			{fleet: members("m1 taint=x:NoSchedule", "m2 bare", "m3 taint=x:NoExecute", "m4"), replicas: 1, want: "m1=1 m2=1 m4=1"},
			{policy: &policy{ClusterTolerations: []corev1.Toleration{{Key: "x", Operator: "Exists"}}}, replicas: 1, want: "m1=1 m2=1 m3=1 m4=1"},
		},
		"current targets rank first": {
			{policy: new(spreading(policy{}, by("cluster", 1, 1))), fleet: members("m2", "m3"), replicas: 1, want: "m2=1"},
			{fleet: three, replicas: 1, want: "m2=1"},
		},
		"two clusters in two regions": {
			{policy: new(spreading(policy{}, by("region", 2, 0), by("cluster", 1, 2))), fleet: regions, replicas: 1, want: "m1=1 m3=1"},
		},
		"more regions than clusters": {
			{policy: new(spreading(policy{}, by("region", 2, 2), by("cluster", 1, 1))), fleet: regions, replicas: 1, want: "m1=1 m3=1"},
		},
		"three clusters in one region": {
			{policy: new(spreading(policy{}, by("region", 1, 1), by("cluster", 3, 0))), fleet: regions, replicas: 1, want: "m3=1 m4=1 m5=1"},
			{policy: new(spreading(policy{}, by("region", 1, 1), by("cluster", 4, 0))), replicas: 1, want: "m3=1 m4=1 m5=1",
				says: "no choice among 5 eligible clusters meets all spread constraints (exactly 1 by region, at least 4 by cluster)"},
		},
		"a cluster counts in each of its zones": {
			{policy: new(spreading(policy{}, by("zone", 3, 0), by("cluster", 1, 1))), fleet: members("m1 zone=a", "m2 zone=a zone=b zone=c"), replicas: 1, want: "m2=1"},
			{policy: new(spreading(policy{}, by("zone", 1, 2), by("cluster", 1, 0))), replicas: 1, want: "m1=1"},
		},
		"huge numbers": {
			{policy: new(weighted(math.MaxInt64, math.MaxInt64/2, 1)), replicas: math.MaxInt32, want: "m1=1431655765 m2=715827882"},
			{replicas: 3, want: "m1=2 m2=1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			req, clusters := workload(policy{}, 0), three
			for i, s := range steps {
				if s.policy != nil {
					req.Placement, req.Replan = s.policy, true
				}
				if s.fleet != nil {
					clusters = s.fleet
				}
				req.Replicas = s.replicas
				decision := Decide(req, clusters)
				s.check(t, i, decision)
				req = req.after(decision)
			}
		})
	}
}

func TestAffinity(t *testing.T) {
	clusters := members("m1 env=prod provider=aws zone=a zone=b", "m2 env=prod region=eu zone=c", "m3")
	field := func(key string, operator corev1.NodeSelectorOperator, values ...string) *policyv1alpha1.FieldSelector {
		return &policyv1alpha1.FieldSelector{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	prod := &metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}}
	for _, test := range []struct {
		affinity policyv1alpha1.ClusterAffinity
		want     string
	}{
		{policyv1alpha1.ClusterAffinity{LabelSelector: &metav1.LabelSelector{}}, "m1=0 m2=0 m3=0"},
		{policyv1alpha1.ClusterAffinity{LabelSelector: prod, Exclude: []string{"m1"}}, "m2=0"},
		{policyv1alpha1.ClusterAffinity{LabelSelector: prod, ClusterNames: []string{"m1", "m3"}}, "m1=0"},
		{policyv1alpha1.ClusterAffinity{FieldSelector: field("zone", "In", "b")}, "m1=0"},
		{policyv1alpha1.ClusterAffinity{FieldSelector: field("zone", "NotIn", "b")}, "m2=0 m3=0"},
		{policyv1alpha1.ClusterAffinity{FieldSelector: field("region", "In", "eu", "")}, "m2=0"},
		{policyv1alpha1.ClusterAffinity{FieldSelector: field("provider", "NotIn", "aws")}, "m2=0 m3=0"},
	} {
		// Not a workload, so the weights exclude nothing.
		req := workload(weighted(1), 5)
		req.Workload, req.Placement.ClusterAffinity = false, &test.affinity
		if got := show(Decide(req, clusters).Clusters); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.affinity, got, test.want)
		}
	}
}

func TestAnInvalidSelectorRemovesNothing(t *testing.T) {
	req := workload(policy{ClusterAffinity: &policyv1alpha1.ClusterAffinity{
		ClusterNames: []string{"m2"}, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"no good": ""}},
	}}, 2)
	req.Current = []workv1alpha2.TargetCluster{{Name: "m1", Replicas: 2}}
	step{want: "m1=2", says: "SchedulerError: clusterAffinity.labelSelector"}.check(t, 0, Decide(req, three))
}

func TestVerdicts(t *testing.T) {
	p := spreading(weighted(2, 2, 1, 1, 1, 1, 1, 1, 1), by("cluster", 1, 2), by("region", 1, 0))
	p.ClusterAffinity = &policyv1alpha1.ClusterAffinity{Exclude: []string{"m4"}}
	clusters := members("m1 region=r", "m2 region=r", "m3 region=r", "m4", "m5 leaving", "m6",
		"m7 region=r taint=x:NoSchedule", "m8 region=r bare", "m9 region=r down", "other region=r")
	var got []string
	for _, group := range Decide(workload(p, 5), clusters).Grouped() {
		got = append(got, fmt.Sprint(group.Clusters, group.Chosen, " ", group.Rule))
	}
	want := []string{"[m1 m2] true weight", "[m3] false spread", "[m4] false affinity", "[m5] false lifecycle", "[m6] false topology",
		"[m7] false taint", "[m8] false API", "[m9] false readiness", "[other] false weight"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestKeep(t *testing.T) {
	req := workload(only(policy{}, "m9"), 9)
	req.Current = []workv1alpha2.TargetCluster{{Name: "m3", Replicas: 3}, {Name: "m2", Replicas: 2}, {Name: "m1", Replicas: 1}}
	req.Job = &Job{Retired: workv1alpha2.PodCounts{Succeeded: 1}, Progress: map[string]interpreter.Progress{"m1": {Succeeded: 2}, "m2": {Failed: 4}, "m3": {Succeeded: 8}}}
	got := Keep(req, members("m2 leaving", "m3 down", "m4"))
	if show(got.Clusters) != "m3=3" || got.Retired != (workv1alpha2.PodCounts{Succeeded: 3, Failed: 4}) {
		t.Errorf("got %q, %+v", show(got.Clusters), got.Retired)
	}
}

func TestClusterChanged(t *testing.T) {
	before := members("m1")[0]
	for _, change := range []string{"env=a", "region=a", "provider=a", "zone=a", "taint=a:NoSchedule", "down", "bare", "leaving"} {
		if !ClusterChanged(before, members("m1 " + change)[0]) {
			t.Errorf("%s goes unseen", change)
		}
	}
	after := before.DeepCopy()
	after.Status.KubernetesVersion, after.Status.Conditions[0].Message = "v2", "still fine"
	if ClusterChanged(before, after) {
		t.Error("a change that no decision reads counts")
	}
}

func BenchmarkSteadyState(b *testing.B) {
	for _, size := range []int{3, 100} {
		var clusters fleet
		for i := range size {
			clusters = append(clusters, members(fmt.Sprint("m", i+1))...)
		}
		req := workload(weighted(), 600)
		req = req.after(Decide(req, clusters))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Decide(req, clusters)
			}
		})
	}
}
