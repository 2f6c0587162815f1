package interpreter

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var volcanoLayer = Layer{
	Workload: volcanoWorkload,
	Dependencies: func(template *unstructured.Unstructured) ([]Dependency, error) {
		var pods []fields
		for _, task := range fields(template.Object).list("spec", "tasks") {
			pods = append(pods, entry(task).child("template"))
		}
		return templatesDependencies(template.GetNamespace(), pods...)
	},
	Health: func(observed *unstructured.Unstructured) (workv1alpha1.Health, error) {
		phase := fields(observed.Object).text("status", "state", "phase")
		return HealthOf(phase == "Running" || phase == "Completing" || phase == "Completed"), nil
	},
	Aggregate: mirroring("pending", "running", "succeeded", "failed", "terminating", "unknown"),
	stamp:     stampGeneration,
	ending:    func(observed fields) ending { return volcanoEndings[observed.text("status", "state", "phase")] },
}

// volcanoEndings leaves out Aborted, from which a job can be resumed.
var volcanoEndings = map[string]ending{"Completed": endedWell, "Failed": endedBadly, "Terminated": endedBadly}

func volcanoWorkload(template *unstructured.Unstructured) (*Workload, error) {
	var workload Workload
	for i, item := range fields(template.Object).list("spec", "tasks") {
		task := entry(item)
		// A gang starts once its minimum fits, so that is what a cluster needs room for.
		replicas, err := Count(cmp.Or(task["minAvailable"], task["replicas"], any(int64(0))))
		if err != nil {
			return nil, fmt.Errorf("spec.tasks[%d]: minAvailable or replicas: %w", i, err)
		}
		needs, err := PodTemplateRequirements(task.child("template"))
		if err != nil {
			return nil, fmt.Errorf("spec.tasks[%d]: %w", i, err)
		}
		name := cmp.Or(task.text("name"), fmt.Sprint("default", i))
		workload.Components = append(workload.Components, newComponent(name, replicas, needs))
	}
	if len(workload.Components) == 0 {
		return nil, nil
	}
	return &workload, nil
}
