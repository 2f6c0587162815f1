package aggregate

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

type item = workv1alpha2.AggregatedStatusItem

var (
	running   = &runtime.RawExtension{Raw: []byte(`{"active":1}`)}
	complete  = &runtime.RawExtension{Raw: []byte(`{"conditions":[{"status":"True","type":"Complete"}],"succeeded":1}`)}
	scheduled = &placement.Decision{Reason: workv1alpha2.ReasonSuccess}
	noon      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
)

// settled returns a Job that m1 has applied and reported, with its status stored.
func settled() Reports {
	ready := clusterv1alpha1.ClusterStatus{Conditions: []metav1.Condition{{Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionTrue}}}
	r := Reports{
		Binding: &binding.Binding{ObjectMeta: metav1.ObjectMeta{Generation: 4}, Spec: workv1alpha2.BindingSpec{
			Resource: workv1alpha2.ObjectReference{APIVersion: "batch/v1", Kind: "Job"},
			Clusters: []workv1alpha2.TargetCluster{{Name: "m1"}},
		}},
		Clusters: withdrawal.Clusters{"m1": {Status: ready}},
		Works: map[string]*workv1alpha1.Work{"m1": {ObjectMeta: metav1.ObjectMeta{Generation: 2}, Status: workv1alpha1.WorkStatus{
			Conditions:       []metav1.Condition{{Type: workv1alpha1.ConditionApplied, Status: metav1.ConditionTrue, ObservedGeneration: 2}},
			ManifestStatuses: []workv1alpha1.ManifestStatus{{Status: running, Health: workv1alpha1.Healthy}},
		}}},
	}
	r.Binding.Status = r.BindingStatus(scheduled, noon)
	return r
}

func TestItems(t *testing.T) {
	const healthy, unknown = workv1alpha1.Healthy, workv1alpha1.HealthUnknown
	for name, test := range map[string]struct {
		edit  func(Reports, *workv1alpha1.Work)
		want  item
		delay time.Duration
	}{
		"reported": {func(Reports, *workv1alpha1.Work) {}, item{Applied: true, Status: running, Health: healthy}, healthyDelay},
		"the report is of an earlier Work": {
			func(_ Reports, w *workv1alpha1.Work) { w.Generation++ },
			item{Status: running, Health: healthy}, unreportedDelay,
		},
		"not reported since a restart": {
			func(_ Reports, w *workv1alpha1.Work) { w.Status = workv1alpha1.WorkStatus{} },
			item{Applied: true, Status: running, Health: healthy}, unreportedDelay,
		},
		"changed while the member is away": {
			func(r Reports, w *workv1alpha1.Work) {
				w.Status, r.Clusters["m1"].Status.Conditions = workv1alpha1.WorkStatus{}, nil
				r.Binding.Generation++
			},
			item{AppliedMessage: "the cluster is not ready", Status: running, Health: unknown}, healthyDelay,
		},
		"rejected": {
			func(_ Reports, w *workv1alpha1.Work) {
				w.Status.Conditions[0].Status, w.Status.Conditions[0].Message, w.Status.ManifestStatuses = metav1.ConditionFalse, "no", nil
			},
			item{AppliedMessage: "no", Health: unknown}, unhealthyDelay,
		},
		"finished, and since removed": {
			func(r Reports, w *workv1alpha1.Work) {
				r.Binding.Status.AggregatedStatus[0].Status, w.Status.ManifestStatuses = complete, nil
			},
			item{Applied: true, Status: complete, Health: healthy}, unhealthyDelay,
		},
		"held": {
			func(_ Reports, w *workv1alpha1.Work) {
				w.Annotations = map[string]string{flotillav1alpha1.HeldAnnotation: "why"}
			},
			item{AppliedMessage: "held: why", Status: running, Health: healthy}, healthyDelay,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := settled()
			test.edit(r, r.Works["m1"])
			test.want.ClusterName = "m1"
			if diff := cmp.Diff([]item{test.want}, r.Items()); diff != "" {
				t.Error(diff)
			}
			if got := StatusDelay(r.Binding, maps.All(r.Works), r.Clusters); got != test.delay {
				t.Errorf("waits %s, want %s", got, test.delay)
			}
			applied := meta.FindStatusCondition(r.BindingStatus(nil, noon).Conditions, workv1alpha2.ConditionFullyApplied)
			if (applied.Status == metav1.ConditionTrue) != test.want.Applied || !strings.Contains(applied.Message, test.want.AppliedMessage) {
				t.Errorf("FullyApplied is %+v", applied)
			}
		})
	}
}

func TestAWideBindingWaitsLongerForItsLastReport(t *testing.T) {
	for clusters, want := range map[int]time.Duration{30: 3 * time.Second, 60: 6 * time.Second, 1000: 10 * time.Second} {
		r := settled()
		r.Binding.Spec.Clusters = make([]workv1alpha2.TargetCluster, clusters)
		all := StatusDelay(r.Binding, maps.All(r.Works), r.Clusters)
		r.Works["m1"].Generation++
		if some := StatusDelay(r.Binding, maps.All(r.Works), r.Clusters); some != want || all != healthyDelay {
			t.Errorf("%d clusters: waits %s for a report and %s with all in, want %s and %s", clusters, some, all, want, healthyDelay)
		}
	}
}

func TestOnlyAReportOfWhatIsStoredMatchesTheStatus(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(Reports, *workv1alpha1.Work)
		want bool
	}{
		"the same":        {func(Reports, *workv1alpha1.Work) {}, true},
		"another status":  {func(_ Reports, w *workv1alpha1.Work) { w.Status.ManifestStatuses[0].Status = complete }, false},
		"another health":  {func(_ Reports, w *workv1alpha1.Work) { w.Status.ManifestStatuses[0].Health = workv1alpha1.Unhealthy }, false},
		"an earlier Work": {func(_ Reports, w *workv1alpha1.Work) { w.Generation++ }, false},
		"an earlier spec": {func(r Reports, _ *workv1alpha1.Work) { r.Binding.Generation++ }, false},
		"nothing stored":  {func(r Reports, _ *workv1alpha1.Work) { r.Binding.Status.AggregatedStatus = nil }, false},
	} {
		r := settled()
		if test.edit(r, r.Works["m1"]); MatchesStatus(r.Binding, "m1", r.Works["m1"]) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestARestartWritesNoStatus(t *testing.T) {
	r := settled()
	r.Works["m1"].Status = workv1alpha1.WorkStatus{}
	if diff := cmp.Diff(r.Binding.Status, r.BindingStatus(scheduled, noon.Add(time.Hour))); diff != "" {
		t.Error(diff)
	}
}
