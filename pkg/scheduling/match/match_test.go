package match

import (
	"math/rand/v2"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

type selector = policyv1alpha1.ResourceSelector

var (
	wholeKind = selector{APIVersion: "apps/v1", Kind: "Deployment"}
	named     = selector{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
	labelled  = labelledAs("web")
)

func labelledAs(app string) selector {
	return selector{APIVersion: "apps/v1", Kind: "Deployment", LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}
}

func policy(namespace, name string, priority int32, selectors ...selector) *Policy {
	return &Policy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: Claim{Namespace: namespace, ID: "id-" + name}.Labels()},
		Spec:       policyv1alpha1.PropagationSpec{Priority: &priority, ResourceSelectors: selectors},
	}
}

func web() Template {
	return Template{
		Key:    object.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"},
		Labels: map[string]string{"app": "web"}, APIVersions: []string{"apps/v1"},
	}
}

func TestChoose(t *testing.T) {
	nameAndWrongLabels := labelledAs("db")
	nameAndWrongLabels.Name = "web"
	for name, test := range map[string]struct {
		policies []*Policy
		edit     func(*Template)
		want     string
	}{
		"a namespaced policy beats any cluster one": {policies: []*Policy{policy("", "a", 9, named), policy("shop", "b", -1, wholeKind)}, want: "b"},
		"priority beats precision":                  {policies: []*Policy{policy("shop", "a", 0, named), policy("shop", "b", 1, wholeKind)}, want: "b"},
		"a name beats labels":                       {policies: []*Policy{policy("shop", "a", 0, labelled), policy("shop", "b", 0, wholeKind, named)}, want: "b"},
		"labels beat the whole kind":                {policies: []*Policy{policy("shop", "a", 0, wholeKind), policy("shop", "b", 0, labelled)}, want: "b"},
		"the first name breaks a tie":               {policies: []*Policy{policy("shop", "b", 0, named), policy("shop", "a", 0, named)}, want: "a"},
		"a name makes labels irrelevant":            {policies: []*Policy{policy("shop", "a", 0, nameAndWrongLabels)}, want: "a"},
		"other labels":                              {policies: []*Policy{policy("shop", "a", 0, labelledAs("db"))}},
		"another namespace's policy":                {policies: []*Policy{policy("bank", "a", 0, wholeKind)}},
		"a selector for another namespace":          {policies: []*Policy{policy("", "a", 0, selector{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "bank"})}},
		"a version that is not served":              {policies: []*Policy{policy("shop", "a", 0, selector{APIVersion: "apps/v2", Kind: "Deployment"})}},
		"a claim is sticky": {
			policies: []*Policy{policy("shop", "a", 9, named), policy("", "b", 0, wholeKind)},
			edit:     func(t *Template) { t.Claim = Claim{Name: "b", ID: "id-b"} }, want: "b",
		},
		"a claim ends when its policy stops selecting": {
			policies: []*Policy{policy("shop", "a", 0, wholeKind), policy("shop", "b", 9, labelledAs("db"))},
			edit:     func(t *Template) { t.Claim = Claim{Namespace: "shop", Name: "b", ID: "id-b"} }, want: "a",
		},
		"a claim is not inherited by a namesake": {
			policies: []*Policy{policy("shop", "a", 0, wholeKind), policy("shop", "b", 0, wholeKind)},
			edit:     func(t *Template) { t.Claim = Claim{Namespace: "shop", Name: "b", ID: "earlier"} }, want: "a",
		},
		"claimed by something else": {
			policies: []*Policy{policy("shop", "a", 0, wholeKind)},
			edit:     func(t *Template) { t.Labels[policyv1alpha1.ClaimedByLabel] = "other" },
		},
		"a member's credentials": {
			policies: []*Policy{policy("", "a", 0, wholeKind)},
			edit:     func(t *Template) { t.Labels["karmada.io/system"] = "true" },
		},
		"a reserved namespace": {
			policies: []*Policy{policy("", "a", 0, wholeKind)},
			edit:     func(t *Template) { t.Key.Namespace = "kube-system" },
		},
	} {
		t.Run(name, func(t *testing.T) {
			template, got := web(), ""
			if test.edit != nil {
				test.edit(&template)
			}
			if chosen := Choose(template, test.policies); chosen != nil {
				got = chosen.Policy.Name
			}
			if got != test.want {
				t.Errorf("chose %q, want %q", got, test.want)
			}
		})
	}
}

func TestPreemption(t *testing.T) {
	for name, test := range map[string]struct {
		holder, challenger *Policy
		takes              bool
	}{
		"higher priority":                   {policy("shop", "b", 1, named), policy("shop", "a", 2, named), true},
		"equal priority, however precise":   {policy("shop", "b", 1, wholeKind), policy("shop", "a", 1, named), false},
		"namespaced from cluster-wide":      {policy("", "b", 9, named), policy("shop", "a", 0, named), true},
		"cluster-wide from namespaced":      {policy("shop", "b", 0, named), policy("", "a", 9, named), false},
		"cluster-wide from a weaker fellow": {policy("", "b", 0, named), policy("", "a", 1, named), true},
	} {
		template := web()
		template.Claim, test.challenger.Spec.Preemption = ClaimBy(test.holder), policyv1alpha1.PreemptAlways
		got := Choose(template, []*Policy{test.holder, test.challenger})
		if (got.Policy == test.challenger) != test.takes || got.Preempts != test.takes {
			t.Errorf("%s: chose %s, preempts %t", name, got.Policy.Name, got.Preempts)
		}
	}
}

func TestActivation(t *testing.T) {
	lazy := policy("shop", "a", 0, named)
	lazy.Spec.ActivationPreference = policyv1alpha1.LazyActivation
	for name, test := range map[string]struct {
		policy *Policy
		seen   Versions
		want   Activation
	}{
		"an ordinary policy":                  {policy("shop", "a", 0, named), Versions{Hash: "1", DormantAt: "1", Bound: "1"}, Active},
		"an object older than the policy":     {lazy, Versions{Hash: "1", NewClaim: true}, Dormant},
		"which stays as it was":               {lazy, Versions{Hash: "1", DormantAt: "1", Newer: true}, Dormant},
		"and is then changed":                 {lazy, Versions{Hash: "2", DormantAt: "1", Newer: true}, Active},
		"an object newer than the policy":     {lazy, Versions{Hash: "1", NewClaim: true, Newer: true}, Active},
		"a bound object, under a new policy":  {lazy, Versions{Hash: "1", Bound: "1", NewClaim: true}, Unchanged},
		"a bound object that has been edited": {lazy, Versions{Hash: "2", Bound: "1"}, Active},
	} {
		if got := Activate(test.policy, test.seen); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestClaimsReadBack(t *testing.T) {
	for _, claim := range []Claim{{}, {Name: "all", ID: "1"}, {Namespace: "shop", Name: "web", ID: "2"}} {
		if got := ClaimOn(&metav1.ObjectMeta{Labels: claim.Labels(), Annotations: claim.Annotations()}); got != claim {
			t.Errorf("wrote %#v, read %#v", claim, got)
		}
	}
}

func TestIndexChoosesAsAScanDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	index, all := NewIndex(), map[types.NamespacedName]*Policy{}
	for step := range 2000 {
		name := types.NamespacedName{Namespace: pick("", "shop", "bank"), Name: pick("a", "b", "c")}
		if delete(all, name); random.IntN(3) > 0 {
			all[name] = policy(name.Namespace, name.Name, random.Int32N(2), selector{
				APIVersion: "apps/v1", Kind: pick("Deployment", "StatefulSet"), Namespace: pick("", "shop", "bank"), Name: pick("", "web", "db"),
			})
		}
		index.Set(name, all[name])
		var scan []*Policy
		for _, policy := range all {
			scan = append(scan, policy)
		}
		got, want := Choose(web(), index.Candidates(web().Key)), Choose(web(), scan)
		if (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Fatalf("step %d: the index gives %+v, a scan %+v", step, got, want)
		}
	}
	for name := range all {
		index.Set(name, nil)
	}
	if len(index.policies)+len(index.byScope) > 0 {
		t.Errorf("the emptied index holds %v and %v", index.policies, index.byScope)
	}
}
