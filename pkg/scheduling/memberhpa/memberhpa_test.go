package memberhpa

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

func TestMarks(t *testing.T) {
	hubs, users, off := Marks{"true", "true"}, Marks{Label: "true"}, Marks{Label: "false"}
	for _, test := range []struct{ current, scaled, unscaled Marks }{
		{Marks{}, hubs, Marks{}},
		{hubs, hubs, Marks{}},
		{users, users, users},
		{off, off, off},
		{Marks{"false", "true"}, off, off},
		{Marks{Annotation: "true"}, hubs, Marks{}},
	} {
		if diff := cmp.Diff([]Marks{test.scaled, test.unscaled}, []Marks{test.current.For(true), test.current.For(false)}); diff != "" {
			t.Errorf("%v: %s", test.current, diff)
		}
	}
}

func placed(replicas int32, shares ...int32) *binding.Binding {
	b := &binding.Binding{Spec: workv1alpha2.BindingSpec{Replicas: replicas}}
	for i, share := range shares {
		b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: fmt.Sprint("m", i+1), Replicas: share})
	}
	return b
}

func TestSharesAdoptTheMembersCounts(t *testing.T) {
	counts := func(m1, m2 int32) *Counts {
		return &Counts{ByCluster: map[string]int32{"m1": m1, "m2": m2}, Total: m1 + m2}
	}
	for name, test := range map[string]struct {
		template int32
		counts   *Counts
		want     *binding.Binding
	}{
		"up":                     {7, counts(5, 2), placed(7, 2, 2)},
		"down":                   {2, counts(1, 1), placed(2, 1, 1)},
		"across":                 {4, counts(1, 3), placed(4, 1, 3)},
		"one member at zero":     {3, counts(3, 0), placed(4, 3, 1)},
		"all at zero":            {0, counts(0, 0), placed(0, 0, 0)},
		"the user asks for less": {1, counts(2, 2), placed(1, 2, 2)},
		"the user asks for more": {9, counts(2, 2), placed(9, 2, 2)},
		"no reports":             {2, nil, placed(2, 2, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			b, stored := placed(test.template, 2, 2), placed(4, 2, 2)
			stored.Spec.TemplateHash = "before"
			AdoptCounts(b, stored, test.counts)
			if diff := cmp.Diff(test.want, b); diff != "" {
				t.Error(diff)
			}
			AdoptCounts(b, placed(test.template, 2, 2), test.counts)
			if test.counts.DifferFrom(b) {
				t.Error("a second reconcile asks for a third")
			}
		})
	}
}

func TestAMemberAtZeroKeepsItsShare(t *testing.T) {
	for name, counts := range map[string]*Counts{
		"no reports, as after a restart": nil,
		"a total not yet written":        {ByCluster: map[string]int32{"m1": 2}, Total: 2},
	} {
		b, stored := placed(3, 3, 1), placed(4, 3, 1)
		AdoptCounts(b, stored, counts)
		if diff := cmp.Diff(stored, b); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
