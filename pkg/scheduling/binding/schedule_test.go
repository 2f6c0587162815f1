package binding

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

func TestRemoveCopies(t *testing.T) {
	done := workv1alpha2.TargetCluster{Name: "done", Replicas: 1, Completions: new(int32(2))}
	content := &Content{Workload: &interpreter.Workload{Job: &interpreter.Job{Completions: new(int32(9))}}}
	in := ScheduleInput{
		Clusters: []*clusterv1alpha1.Cluster{{ObjectMeta: metav1.ObjectMeta{Name: "done"}}, {ObjectMeta: metav1.ObjectMeta{Name: "busy"}}},
		Progress: map[string]interpreter.Progress{"done": {Succeeded: 2, Finished: true}, "busy": {Succeeded: 3, Failed: 1}, "left": {Succeeded: 1}},
	}
	for spareFinished, want := range map[bool]workv1alpha2.BindingSpec{
		false: {Retired: &workv1alpha2.PodCounts{Succeeded: 6, Failed: 1}},
		true:  {Retired: &workv1alpha2.PodCounts{Succeeded: 4, Failed: 1}, Clusters: []workv1alpha2.TargetCluster{done}},
	} {
		b := &Binding{Spec: workv1alpha2.BindingSpec{
			Clusters:              []workv1alpha2.TargetCluster{{Name: "busy", Replicas: 1, Completions: new(int32(6))}, done},
			GracefulEvictionTasks: []workv1alpha2.GracefulEvictionTask{{FromCluster: "left"}}, Retired: &workv1alpha2.PodCounts{Succeeded: 1},
		}}
		for range 2 {
			RemoveCopies(b, content, in, spareFinished)
			if diff := cmp.Diff(want, b.Spec); diff != "" {
				t.Errorf("sparing finished copies: %v:\n%s", spareFinished, diff)
			}
		}
	}
}
