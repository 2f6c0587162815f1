package memberhpa

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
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

func report(r aggregate.Reports, cluster, item string) {
	r.Clusters[cluster] = &clusterv1alpha1.Cluster{}
	r.Clusters[cluster].Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	r.Works[cluster] = &workv1alpha1.Work{Status: workv1alpha1.WorkStatus{
		Conditions:       []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue}},
		ManifestStatuses: []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: []byte(item)}}},
	}}
}

func TestOnlyCompleteAndCurrentReportsCorrectTheTemplate(t *testing.T) {
	template := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": int64(4)}}}
	template.SetGeneration(7)
	reporting := func(item string) func(aggregate.Reports) {
		return func(r aggregate.Reports) { report(r, "m2", item) }
	}
	for name, test := range map[string]struct {
		change func(aggregate.Reports)
		want   int32
	}{
		"scaled":          {change: func(aggregate.Reports) {}, want: 5},
		"scaled to zero":  {change: reporting(`{"resourceTemplateGeneration":7}`), want: 3},
		"the same total":  {change: reporting(`{"desiredReplicas":1,"resourceTemplateGeneration":7}`)},
		"an old template": {change: reporting(`{"desiredReplicas":2,"resourceTemplateGeneration":6}`)},
		"no count":        {change: reporting(`{"replicas":2,"resourceTemplateGeneration":7}`)},
		"an overflow":     {change: reporting(`{"desiredReplicas":2147483647,"resourceTemplateGeneration":7}`)},
		"unreachable":     {change: func(r aggregate.Reports) { r.Clusters["m2"].Status.Conditions = nil }},
		"just restarted":  {change: func(r aggregate.Reports) { r.Works["m2"].Status = workv1alpha1.WorkStatus{} }},
		"a newer Work":    {change: func(r aggregate.Reports) { r.Works["m2"].Generation++ }},
		"held":            {change: func(r aggregate.Reports) { r.Works["m2"].Spec.SuspendDispatching = new(true) }},
		"not placed":      {change: func(r aggregate.Reports) { r.Binding.Spec.Clusters = nil }},
		"evicting": {change: func(r aggregate.Reports) {
			r.Binding.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: "m3"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := aggregate.Reports{Binding: placed(4, 2, 2), Works: map[string]*workv1alpha1.Work{}, Clusters: map[string]*clusterv1alpha1.Cluster{}}
			report(r, "m1", `{"desiredReplicas":3,"resourceTemplateGeneration":7}`)
			report(r, "m2", `{"desiredReplicas":2,"resourceTemplateGeneration":7}`)
			test.change(r)
			counts := CountsOf(r)
			if corrects := counts.Correct(template); corrects != (test.want != 0) || corrects && counts.Total != test.want {
				t.Errorf("got %+v, correcting: %t; want %d", counts, corrects, test.want)
			}
		})
	}
}

func TestFollow(t *testing.T) {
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
			Follow(b, stored, test.counts)
			if diff := cmp.Diff(test.want, b); diff != "" {
				t.Error(diff)
			}
			Follow(b, placed(test.template, 2, 2), test.counts)
			if test.counts.Differ(b) {
				t.Error("a second pass asks for a third")
			}
		})
	}
}

func TestFollowKeepsAMemberAtZero(t *testing.T) {
	for name, counts := range map[string]*Counts{
		"no reports, as after a restart": nil,
		"a total not yet written":        {ByCluster: map[string]int32{"m1": 2}, Total: 2},
	} {
		b, stored := placed(3, 3, 1), placed(4, 3, 1)
		Follow(b, stored, counts)
		if diff := cmp.Diff(stored, b); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
