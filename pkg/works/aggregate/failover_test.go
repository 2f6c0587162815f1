package aggregate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

func TestFailoverCopiesTrustOnlyLiveReports(t *testing.T) {
	b, ready := &binding.Binding{}, settled().Clusters["m1"]
	reports := Reports{Binding: b, Clusters: withdrawal.Clusters{"a": ready, "b": ready, "c": {}, "d": ready}, Works: map[string]*workv1alpha1.Work{}}
	b.Status.Conditions = []metav1.Condition{{Type: workv1alpha2.ConditionFullyApplied}}
	// a is up to date, b is of an earlier Work, c is unreachable, and d has not reported since a restart.
	for name, generation := range map[string]int64{"a": 2, "b": 1, "c": 2, "d": 0} {
		b.Spec.Clusters = append(b.Spec.Clusters, workv1alpha2.TargetCluster{Name: name})
		b.Status.AggregatedStatus = append(b.Status.AggregatedStatus,
			workv1alpha2.AggregatedStatusItem{ClusterName: name, Applied: true, Health: workv1alpha1.Healthy})
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
		if reports.Works[name] = work; generation > 0 {
			work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue, ObservedGeneration: generation}}
			work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{Health: workv1alpha1.Healthy}}
		}
	}
	want := map[string]failover.Copy{"a": {Health: workv1alpha1.Healthy, Current: true}, "b": {Health: workv1alpha1.Healthy}, "c": {}, "d": {}}
	if diff := cmp.Diff(want, reports.FailoverCopies()); diff != "" {
		t.Error(diff)
	}
}

func TestFailoverCopiesReadADeploymentsOwnCount(t *testing.T) {
	b := &binding.Binding{}
	b.Spec.Resource = workv1alpha2.ObjectReference{APIVersion: "apps/v1", Kind: "Deployment"}
	b.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 10}}
	work := &workv1alpha1.Work{}
	work.Status.Conditions = []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue}}
	work.Status.ManifestStatuses = []workv1alpha1.ManifestStatus{{
		Status: &runtime.RawExtension{Raw: []byte(`{"resourceTemplateGeneration":1,"desiredReplicas":5,"replicas":5}`)},
	}}
	copies := Reports{Binding: b, Clusters: withdrawal.Clusters{"a": settled().Clusters["m1"]}, Works: map[string]*workv1alpha1.Work{"a": work}}.FailoverCopies()
	if diff := cmp.Diff(new(int32(5)), copies["a"].Replicas); diff != "" {
		t.Error(diff)
	}
}
