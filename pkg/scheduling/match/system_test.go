package match

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

func TestKubeSystemNeedsANameOrALabel(t *testing.T) {
	by := func(requirements ...metav1.LabelSelectorRequirement) selector {
		return selector{APIVersion: "apps/v1", Kind: "Deployment", LabelSelector: &metav1.LabelSelector{MatchExpressions: requirements}}
	}
	template := web()
	template.Key.Namespace = "kube-system"
	for name, test := range map[string]struct {
		selector selector
		selects  bool
	}{
		"a name":            {named, true},
		"a label":           {labelled, true},
		"a key":             {by(metav1.LabelSelectorRequirement{Key: "app", Operator: metav1.LabelSelectorOpExists}), true},
		"the kind":          {wholeKind, false},
		"an empty selector": {by(), false},
		"a missing key":     {by(metav1.LabelSelectorRequirement{Key: "skip", Operator: metav1.LabelSelectorOpDoesNotExist}), false},
	} {
		policies := []*Policy{policy("", "a", 0, test.selector)}
		if selects := Choose(template, policies) != nil; selects != test.selects {
			t.Errorf("%s: selects = %t", name, selects)
		}
		if near := NearMisses(template, policies); (len(near) == 0) != test.selects {
			t.Errorf("%s: nearest = %v", name, near)
		}
	}
}

func TestHelmsReleasesAreNotAmongAllSecrets(t *testing.T) {
	all := []*Policy{policy("shop", "a", 0, selector{APIVersion: "v1", Kind: "Secret"})}
	for name, want := range map[string]bool{"password": true, "sh.helm.release.v1.shop.v3": false} {
		secret := Template{Key: object.Key{Kind: "Secret", Namespace: "shop", Name: name}, APIVersions: []string{"v1"}}
		if selected := Choose(secret, all) != nil; selected != want {
			t.Errorf("%s: selected = %t", name, selected)
		}
	}
}
