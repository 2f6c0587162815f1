package placement

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

func TestExplain(t *testing.T) {
	packed := policy{ReplicaScheduling: &policyv1alpha1.ReplicaScheduling{
		ReplicaSchedulingType: policyv1alpha1.Divided, ReplicaDivisionPreference: policyv1alpha1.Aggregated,
	}}
	selecting := policy{ClusterAffinity: &policyv1alpha1.ClusterAffinity{
		Exclude:       []string{"m4"},
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod", "gpu": "yes"}},
		FieldSelector: &policyv1alpha1.FieldSelector{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: "region", Operator: corev1.NodeSelectorOpIn, Values: []string{"eu"}},
		}},
	}}
	const unlisted = "not listed in clusterAffinity.clusterNames"
	for name, test := range map[string]struct {
		placement policy
		fleet     fleet
		term      string
		want      []string
	}{
		"weights": {weighted(2, 1), three, "", []string{"m1 weight 2", "m2 weight 1"}},
		"capacity, where it is known and matters": {
			packed, members("m1", "m2", "m3 taint=a:NoSchedule", "m4 down"), "", []string{"m1 capacity 10", "m2 capacity 2"},
		},
		"the requirement that fails": {
			selecting, members("m1 env=prod gpu=yes region=eu", "m2 env=prod", "m3 env=prod gpu=yes region=us", "m4"), "",
			[]string{"m2 it fails gpu=yes", "m3 it fails region in (eu)"},
		},
		"an earlier term that fails": {
			ordered(policy{}, "m1", "m2", "m3"), members("m1 bare", "m2"), "",
			[]string{"under t2", "t1: 0/2 clusters are available: does not serve App in example.com/v1 (m1); not selected by the term t1 of clusterAffinities (m2)", "m1 " + unlisted},
		},
		"an earlier term that has recovered": {
			ordered(policy{}, "m1", "m2"), members("m1", "m2"), "t2",
			[]string{"under t2", "t1: could be met now, but placed copies do not move to it by themselves", "m1 " + unlisted},
		},
		"later terms, when all fail": {
			ordered(packed, "m9", "m2"), members("m2"), "",
			[]string{"under t1", "t2: the eligible clusters do not have enough free capacity for 3 replicas", "m2 " + unlisted},
		},
	} {
		req := workload(test.placement, 3)
		req.Term, req.AvailableReplicas = test.term, capacities(10, 2, 7, 7)
		decision := Decide(req, test.fleet)
		explained := Explain(decision, req.after(decision), test.fleet)
		var got []string
		if explained.TermName != "" {
			got = append(got, "under "+explained.TermName)
		}
		for _, term := range explained.SkippedTerms {
			got = append(got, term.Name+": "+term.Message)
		}
		for _, cluster := range test.fleet {
			detail := explained.Details[cluster.Name]
			text := detail.Unmet
			if detail.Weight > 0 {
				text += fmt.Sprint(" weight ", detail.Weight)
			}
			if detail.AvailableReplicas != nil {
				text += fmt.Sprint(" capacity ", *detail.AvailableReplicas)
			}
			if text != "" {
				got = append(got, cluster.Name+" "+strings.TrimSpace(text))
			}
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
