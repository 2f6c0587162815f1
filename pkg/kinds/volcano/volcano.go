package volcano

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Kind is Volcano's Job.
var Kind = interpreter.Kind{
	GroupKind:              schema.GroupKind{Group: "batch.volcano.sh", Kind: "Job"},
	PodSets:                podSets,
	SkipContainerOverrides: true,
	RunsOnce:               true,
	State: func(job interpreter.Fields) interpreter.RunState {
		return interpreter.RunState{Outcome: outcomes[phase(job)]}
	},
	SummaryPaths: [][]string{{"state", "phase"}},
	Rules: interpreter.Layer{
		Workload: workloadOf,
		Health: func(job interpreter.Fields) (workv1alpha1.Health, error) {
			return interpreter.HealthOf(slices.Contains([]string{"Running", "Completing", "Completed"}, phase(job))), nil
		},
		Aggregate: interpreter.LeastAdvancedStatus("pending", "running", "succeeded", "failed", "terminating", "unknown"),
		Annotate:  interpreter.WithGeneration,
	},
}

// outcomes leaves out Aborted, from which a job can be resumed.
var outcomes = map[string]interpreter.Outcome{"Completed": interpreter.Succeeded, "Failed": interpreter.Failed, "Terminated": interpreter.Failed}

func phase(job interpreter.Fields) string { return job.Text("status", "state", "phase") }

func podSets(job interpreter.Fields) (sets []interpreter.PodSet) {
	for i, item := range job.List("spec", "tasks") {
		task := interpreter.AsFields(item)
		sets = append(sets, interpreter.PodSet{
			Name: cmp.Or(task.Text("name"), fmt.Sprint("default", i)), Template: []string{"spec", "tasks", strconv.Itoa(i), "template"}, Count: task.Count(0, "replicas"),
		})
	}
	return sets
}

func workloadOf(job interpreter.Fields) (*interpreter.Workload, error) {
	var workload interpreter.Workload
	for i, set := range podSets(job) {
		// A gang starts once its minimum fits, so a cluster needs capacity only for that.
		task := job.Child("spec", "tasks", strconv.Itoa(i))
		replicas, err := interpreter.Count(cmp.Or(task["minAvailable"], task["replicas"], any(int64(0))))
		if err != nil {
			return nil, fmt.Errorf("spec.tasks[%d]: minAvailable or replicas: %w", i, err)
		}
		needs, err := interpreter.PodTemplateRequirements(job.Child(set.Template...))
		if err != nil {
			return nil, fmt.Errorf("spec.tasks[%d]: %w", i, err)
		}
		workload.Components = append(workload.Components, interpreter.NewComponent(set.Name, replicas, needs))
	}
	if len(workload.Components) == 0 {
		return nil, nil
	}
	return &workload, nil
}
