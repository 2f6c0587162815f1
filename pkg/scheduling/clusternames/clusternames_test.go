package clusternames

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

var fleet = []string{"east", "eu-central-prod", "member1", "member2"}

func TestNearestName(t *testing.T) {
	for name, want := range map[string]string{
		"membr1": "member1", "mebmer2": "member2", "Member2": "member2", "esat": "east", "eu_central_prod": "eu-central-prod",
		"west": "", "staging": "", "": "", strings.Repeat("member1", 1000): "",
	} {
		text := NotFoundMessage(name, fleet)
		if _, got, _ := strings.Cut(strings.TrimSuffix(text, `")`), `nearest name is "`); got != want {
			t.Errorf("%.20q: got %q, want the nearest name %q", name, text, want)
		}
	}
}

func decode[Spec any](t *testing.T, text string) *Spec {
	t.Helper()
	spec := new(Spec)
	if err := yaml.UnmarshalStrict([]byte(text), spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestEveryListOfNamesIsChecked(t *testing.T) {
	lists := append(InPolicy(decode[policyv1alpha1.PropagationSpec](t, `
placement:
  clusterAffinity: {clusterNames: [member1, a], exclude: [b, a]}
  clusterAffinities: [{clusterNames: [c], overflowAffinities: [{exclude: [d]}]}]
  replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: {clusterNames: [e]}}]}}
rollout: {stages: [{clusters: {clusterNames: [f]}}, {name: rest}]}
suspension: {dispatchingOnClusters: {clusterNames: [g]}}`)), InOverride(decode[policyv1alpha1.OverrideSpec](t, `
targetCluster: {clusterNames: [h]}
overrideRules: [{}, {targetCluster: {exclude: [i]}}]`))...)
	var want []string
	for i, path := range []string{
		"placement.clusterAffinity.clusterNames", "placement.clusterAffinity.exclude", "placement.clusterAffinities[0].clusterNames",
		"placement.clusterAffinities[0].overflowAffinities[0].exclude", "placement.replicaScheduling.weightPreference.staticWeightList[0].targetCluster.clusterNames",
		"rollout.stages[0].clusters.clusterNames", "suspension.dispatchingOnClusters.clusterNames", "targetCluster.clusterNames", "overrideRules[1].targetCluster.exclude",
	} {
		want = append(want, fmt.Sprintf(`spec.%s: no Cluster is named "%c"`, path, 'a'+i))
	}
	if diff := cmp.Diff(want, Warnings(lists, fleet, 9)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{want[0], "8 more of the names are not those of a Cluster"}, Warnings(lists, fleet, 1)); diff != "" {
		t.Error(diff)
	}
}
