package workstore

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-base/metrics/testutil"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

func TestMetricsFollowAWork(t *testing.T) {
	const cluster = "measured"
	s := NewStore()
	publish := func(content string, edits ...func(*workv1alpha1.Work)) func() {
		return func() {
			works := render(web, "1", content, cluster)
			for _, edit := range edits {
				edit(works[0])
			}
			s.Publish(web, works)
		}
	}
	answer := func(status metav1.ConditionStatus, withdrawn string) func() {
		return func() {
			work := s.Of(web)[0]
			report := metav1.Condition{Type: workv1alpha1.ConditionApplied, Status: status, ObservedGeneration: work.Generation}
			if _, err := s.UpdateStatus(web, work, workv1alpha1.WorkStatus{Conditions: []metav1.Condition{report}, Withdrawn: withdrawn}, Anyone); err != nil {
				t.Fatal(err)
			}
		}
	}
	timed := func() uint64 {
		count, _ := testutil.GetHistogramMetricCount(delays.ObserverMetric)
		return count
	}
	atFirst := timed()
	for _, step := range []struct {
		name  string
		do    func()
		want  state
		timed uint64
	}{
		{"rendered at the start", publish("a"), pending, 0},
		{"reported again", func() { s.Open(); answer(metav1.ConditionTrue, "")() }, applied, 0},
		{"edited", publish("b"), pending, 0},
		{"refused", answer(metav1.ConditionFalse, ""), failing, 0},
		{"accepted", answer(metav1.ConditionTrue, ""), applied, 1},
		{"held", publish("c", func(w *workv1alpha1.Work) { w.Spec.SuspendDispatching = new(true) }), onHold, 1},
		{"withdrawn", publish("c", func(w *workv1alpha1.Work) {
			w.DeletionTimestamp, w.Annotations = new(metav1.Now()), map[string]string{flotillav1alpha1.WithdrawalAnnotation: "t"}
		}), removing, 1},
		{"confirmed", answer(metav1.ConditionTrue, "t"), applied, 1},
		{"gone", func() { s.Publish(web, nil) }, "", 1},
	} {
		step.do()
		for _, s := range states {
			if got, _ := testutil.GetGaugeMetricValue(clusterWorksGauge.WithLabelValues(cluster, string(s))); (got == 1) != (s == step.want) || got > 1 || got < 0 {
				t.Errorf("%s: %v Works are %s", step.name, got, s)
			}
		}
		if got := timed() - atFirst; got != step.timed {
			t.Errorf("%s: %d delays were timed, want %d", step.name, got, step.timed)
		}
	}
}
