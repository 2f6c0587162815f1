package aggregate

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

func reportScale(r Reports, cluster, item string) {
	r.Clusters[cluster] = &clusterv1alpha1.Cluster{}
	r.Clusters[cluster].Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
	r.Works[cluster] = &workv1alpha1.Work{Status: workv1alpha1.WorkStatus{
		Conditions:       []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue}},
		ManifestStatuses: []workv1alpha1.ManifestStatus{{Status: &runtime.RawExtension{Raw: []byte(item)}}},
	}}
}

func TestOnlyCompleteAndCurrentReportsUpdateTheTemplate(t *testing.T) {
	template := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"replicas": int64(4)}}}
	template.SetGeneration(7)
	reporting := func(item string) func(Reports) {
		return func(r Reports) { reportScale(r, "m2", item) }
	}
	for name, test := range map[string]struct {
		change func(Reports)
		want   int32
	}{
		"scaled":          {change: func(Reports) {}, want: 5},
		"scaled to zero":  {change: reporting(`{"resourceTemplateGeneration":7}`), want: 3},
		"the same total":  {change: reporting(`{"desiredReplicas":1,"resourceTemplateGeneration":7}`)},
		"an old template": {change: reporting(`{"desiredReplicas":2,"resourceTemplateGeneration":6}`)},
		"no count":        {change: reporting(`{"replicas":2,"resourceTemplateGeneration":7}`)},
		"an overflow":     {change: reporting(`{"desiredReplicas":2147483647,"resourceTemplateGeneration":7}`)},
		"unreachable":     {change: func(r Reports) { r.Clusters["m2"].Status.Conditions = nil }},
		"just restarted":  {change: func(r Reports) { r.Works["m2"].Status = workv1alpha1.WorkStatus{} }},
		"a newer Work":    {change: func(r Reports) { r.Works["m2"].Generation++ }},
		"held":            {change: func(r Reports) { r.Works["m2"].Spec.SuspendDispatching = new(true) }},
		"not placed":      {change: func(r Reports) { r.Binding.Spec.Clusters = nil }},
		"evicting": {change: func(r Reports) {
			r.Binding.Spec.GracefulEvictionTasks = []workv1alpha2.GracefulEvictionTask{{FromCluster: "m3"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := &binding.Binding{Spec: workv1alpha2.BindingSpec{Replicas: 4, Clusters: []workv1alpha2.TargetCluster{{Name: "m1", Replicas: 2}, {Name: "m2", Replicas: 2}}}}
			r := Reports{Binding: b, Works: map[string]*workv1alpha1.Work{}, Clusters: map[string]*clusterv1alpha1.Cluster{}}
			reportScale(r, "m1", `{"desiredReplicas":3,"resourceTemplateGeneration":7}`)
			reportScale(r, "m2", `{"desiredReplicas":2,"resourceTemplateGeneration":7}`)
			test.change(r)
			counts := r.ReplicaCounts()
			if corrects := counts.ShouldUpdate(template); corrects != (test.want != 0) || corrects && counts.Total != test.want {
				t.Errorf("got %+v, correcting: %t; want %d", counts, corrects, test.want)
			}
		})
	}
}
