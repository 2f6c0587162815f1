// Package pipeline is all the code that a new queued kind needs. The kind is made up, and shaped like a JobSet.
package pipeline

import (
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Kind is the Pipeline, which runs one set of pods for each of its stages.
var Kind = interpreter.Kind{
	GroupKind: schema.GroupKind{Group: "example.com", Kind: "Pipeline"},
	Version:   "v1",
	Resource:  "pipelines",
	PodSets:   podSets,
	OwnsPods:  true,
	RunsOnce:  true,
	State:     state,
	Queue:     &interpreter.Queueing{Suspend: []string{"spec", "paused"}},
}

func podSets(pipeline interpreter.Fields) (sets []interpreter.PodSet) {
	for i, item := range pipeline.List("spec", "stages") {
		stage := interpreter.AsFields(item)
		sets = append(sets, interpreter.PodSet{
			Name: stage.Text("name"), Template: []string{"spec", "stages", strconv.Itoa(i), "template"}, Count: stage.Count(1, "pods"),
		})
	}
	return sets
}

func state(pipeline interpreter.Fields) interpreter.RunState {
	outcomes := map[string]interpreter.Outcome{"Passed": interpreter.Succeeded, "Broken": interpreter.Failed}
	return interpreter.RunState{Outcome: outcomes[pipeline.Text("status", "result")], Active: pipeline.Count(0, "status", "pods") > 0}
}
