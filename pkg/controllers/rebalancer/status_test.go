package rebalancer

import (
	"strings"
	"testing"
	"time"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
)

func TestLife(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	rebalancer := &appsv1alpha1.WorkloadRebalancer{Spec: appsv1alpha1.RebalancerSpec{TTLSecondsAfterFinished: new(int32(90))}}
	// A minute passes between steps. The write for "stuck" fails, and "lost" has no binding.
	results := map[string]string{"a": appsv1alpha1.ResultSuccessful, "b": appsv1alpha1.ResultSuccessful, "lost": appsv1alpha1.ResultFailed}
	for i, step := range []struct {
		listed, want string
		left         time.Duration
	}{
		{"stuck lost b b", "b=Successful lost=Failed stuck=", 0},
		{"lost b", "b=Successful lost=Failed", 90 * time.Second},
		{"lost", "b=Successful lost=Failed", 30 * time.Second},
		{"a", "a=Successful b=Successful", 90 * time.Second},
	} {
		now := start.Add(time.Duration(i) * time.Minute)
		rebalancer.Spec.Workloads = nil
		for name := range strings.FieldsSeq(step.listed) {
			rebalancer.Spec.Workloads = append(rebalancer.Spec.Workloads, appsv1alpha1.Workload{Name: name})
		}
		all := entries(rebalancer)
		var got []string
		for j, entry := range all {
			all[j].Result = results[entry.Workload.Name]
			got = append(got, entry.Workload.Name+"="+all[j].Result)
		}
		rebalancer.Status = statusOf(rebalancer, all, now)
		left, limited := timeLeft(rebalancer, now)
		if strings.Join(got, " ") != step.want || left != step.left || limited != (step.left > 0) {
			t.Fatalf("step %d: got %v with %v left, want %s with %v", i, got, left, step.want, step.left)
		}
	}
}
