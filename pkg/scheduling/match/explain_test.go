package match

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

func TestExplain(t *testing.T) {
	preempting := func(p *Policy) *Policy {
		p.Spec.Preemption = policyv1alpha1.PreemptAlways
		return p
	}
	for name, test := range map[string]struct {
		policies []*Policy
		// claimed has the first policy hold the object.
		claimed bool
		want    []string
	}{
		"nothing selects it": {policies: []*Policy{policy("shop", "a", 0, labelledAs("db"))}},
		"each criterion": {
			policies: []*Policy{
				policy("", "wide", 9, named), policy("shop", "low", 1, named), policy("shop", "vague", 2, labelled),
				policy("shop", "z", 2, named), policy("shop", "best", 2, named),
			},
			want: []string{
				"best won: selects it by name, with priority 2", "z: ties with the winner, and its name sorts later",
				"vague: selects it by labels, which is less exact", "low: its priority, 1, is lower",
				"wide: a PropagationPolicy comes before a ClusterPropagationPolicy",
			},
		},
		"a claim holds against stronger policies": {
			policies: []*Policy{policy("shop", "old", 0, wholeKind), policy("shop", "high", 5, named), preempting(policy("shop", "exact", 0, named))},
			claimed:  true,
			want: []string{
				"old won: selects it by kind", "high: ranks higher, but the claim came first and it does not set preemption: Always",
				"exact: ranks higher, but the claim came first and only a higher priority can preempt",
			},
		},
		"a preempting policy wins": {
			policies: []*Policy{policy("shop", "old", 0, named), preempting(policy("shop", "new", 5, wholeKind))},
			claimed:  true,
			want:     []string{"new won: selects it by kind, with priority 5", "old: its priority, 0, is lower"},
		},
	} {
		template := web()
		if test.claimed {
			template.Claim = ClaimBy(test.policies[0])
		}
		var got []string
		for _, standing := range Explain(template, test.policies) {
			got = append(got, standing.Policy.Name+map[bool]string{true: " won"}[standing.Won]+": "+standing.Reason)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestExclusionReason(t *testing.T) {
	for want, template := range map[string]Template{
		"":                                   web(),
		"the kind Lease is never propagated": {Key: object.Key{Group: "coordination.k8s.io", Kind: "Lease", Namespace: "shop"}},
		"the hub made it for itself":         {Key: object.Key{Kind: "Service", Namespace: "default", Name: "kubernetes"}},
		"the namespace karmada-system is the hub's own":                          {Key: object.Key{Kind: "Secret", Namespace: "karmada-system"}},
		"this namespace is the hub's own":                                        {Key: object.Key{Kind: "Namespace", Name: "karmada-system"}},
		"it has the label karmada.io/system=true":                                {Key: web().Key, Labels: map[string]string{"karmada.io/system": "true"}},
		"its label " + policyv1alpha1.ClaimedByLabel + " hides it from policies": {Key: web().Key, Labels: map[string]string{policyv1alpha1.ClaimedByLabel: ""}},
	} {
		if got := ExclusionReason(template); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNearMisses(t *testing.T) {
	with := func(apiVersion, kind, namespace, name string) selector {
		return selector{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
	}
	twoLabels := labelledAs("web")
	twoLabels.LabelSelector.MatchLabels["tier"] = "front"
	for name, test := range map[string]struct {
		policies []*Policy
		want     []string
	}{
		"a label's value":        {[]*Policy{policy("shop", "a", 0, labelledAs("db"))}, []string{"a [{spec.resourceSelectors[0].labelSelector app=db app=web}]"}},
		"only the missing label": {[]*Policy{policy("shop", "a", 0, twoLabels)}, []string{"a [{spec.resourceSelectors[0].labelSelector tier=front }]"}},
		"the version":            {[]*Policy{policy("shop", "a", 0, with("v1", "Deployment", "", "web"))}, []string{"a [{spec.resourceSelectors[0].apiVersion v1 apps/v1}]"}},
		"a kind as a resource":   {[]*Policy{policy("shop", "a", 0, with("apps/v1", "deployments", "", ""))}, []string{"a [{spec.resourceSelectors[0].kind deployments Deployment}]"}},
		"its name, another kind": {[]*Policy{policy("shop", "a", 0, with("apps/v1", "StatefulSet", "", "web"))}, []string{"a [{spec.resourceSelectors[0].kind StatefulSet Deployment}]"}},
		"the policy's namespace": {[]*Policy{policy("default", "a", 0, with("apps/v1", "Deployment", "default", "web"))}, []string{"a [{metadata.namespace default shop}]"}},
		"a selector's namespace": {[]*Policy{policy("", "a", 0, with("apps/v1", "Deployment", "mall", ""))}, []string{"a [{spec.resourceSelectors[0].namespace mall shop}]"}},
		"the closest selector, and a slip before another name": {
			[]*Policy{policy("shop", "a", 0, with("apps/v1", "Deployment", "", "cart")), policy("shop", "b", 0, with("v1", "Service", "", "web"), with("apps/v1", "Deployment", "", "wbe"))},
			[]string{"b [{spec.resourceSelectors[1].name wbe web}]", "a [{spec.resourceSelectors[0].name cart web}]"},
		},
		"not one that is unrelated, or that selects it": {[]*Policy{
			policy("shop", "a", 0, with("v1", "Service", "", "")), policy("mall", "b", 0, with("apps/v1", "Deployment", "", "cart")),
			policy("shop", "c", 0, labelledAs("db"), named),
		}, nil},
	} {
		var got []string
		for _, near := range NearMisses(web(), test.policies) {
			got = append(got, fmt.Sprint(near.Policy.Name, " ", near.Mismatches))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAPolicySelectsExactlyWhenNothingIsFoundToDiffer(t *testing.T) {
	values := [][]string{{"", "shop", "mall"}, {"apps/v1", "v1"}, {"Deployment", "deployment", "Job"}, {"", "shop", "mall"}, {"", "web", "db"}, {"", "web", "db"}}
	for n := range 3 * 2 * 3 * 3 * 3 * 3 {
		var v []string
		for rest, i := n, 0; i < len(values); rest, i = rest/len(values[i]), i+1 {
			v = append(v, values[i][rest%len(values[i])])
		}
		s := selector{APIVersion: v[1], Kind: v[2], Namespace: v[3], Name: v[4]}
		if v[5] != "" {
			s.LabelSelector = labelledAs(v[5]).LabelSelector
		}
		p := policy(v[0], "a", 0, s)
		if selects, distance := Choose(web(), []*Policy{p}) != nil, measure(web(), p, 0).distance; selects != (distance == 0) {
			t.Errorf("%q: selects is %t, and the distance %d", v, selects, distance)
		}
	}
}
