package training

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

// Registrations describes each of Kinds to the rest of Flotilla.
func Registrations() (all []interpreter.Kind) {
	for _, kind := range Kinds {
		var order []string
		for _, replicaType := range kind.types {
			order = append(order, strings.ToLower(string(replicaType)))
		}
		all = append(all, interpreter.Kind{
			GroupKind:              kind.GroupVersionKind().GroupKind(),
			Version:                kubeflowv1.GroupVersion.Version,
			Resource:               kind.Resource,
			OwnCRD:                 true,
			PodSets:                kind.podSets,
			SkipContainerOverrides: true,
			RunsOnce:               true,
			State:                  state,
			Progress:               progress,
			Queue: &interpreter.Queueing{
				Suspend:       []string{"spec", "runPolicy", "suspend"},
				ManagedBy:     []string{"spec", "runPolicy", "managedBy"},
				Controller:    ManagedByOperator,
				PriorityClass: []string{"spec", "runPolicy", "schedulingPolicy", "priorityClass"},
				PodSetOrder:   order,
				Reset:         func(status interpreter.Fields) { delete(status, "startTime") },
			},
			Rules: interpreter.Layer{Strip: strip, Health: health, Aggregate: interpreter.TypedAggregate(mirrorStatus)},
		})
	}
	return all
}

func (k *Kind) podSets(job interpreter.Fields) (sets []interpreter.PodSet) {
	specs := job.Child("spec", k.ReplicaSpecsField)
	for _, key := range slices.Sorted(maps.Keys(specs)) {
		sets = append(sets, interpreter.PodSet{
			Name: strings.ToLower(key), Template: []string{"spec", k.ReplicaSpecsField, key, "template"}, Count: specs.Count(1, key, "replicas"),
		})
	}
	return sets
}

// state ignores the counts of a job that has finished: they are final, and do not say what runs now.
func state(job interpreter.Fields) interpreter.RunState {
	if c := job.TrueCondition(string(kubeflowv1.Succeeded)); c != nil {
		return interpreter.RunState{Outcome: interpreter.Succeeded, Message: c.Text("message")}
	}
	if c := job.TrueCondition(string(kubeflowv1.Failed)); c != nil {
		return interpreter.RunState{Outcome: interpreter.Failed, Message: c.Text("message")}
	}
	statuses := job.Child("status", "replicaStatuses")
	for replicaType := range statuses {
		if statuses.Count(0, replicaType, "active") > 0 {
			return interpreter.RunState{Active: true}
		}
	}
	return interpreter.RunState{}
}

// progress applies under anyone's CRD, so that a finished copy is never created again.
func progress(status *runtime.RawExtension) interpreter.Progress {
	item, _ := interpreter.Member{Status: status}.Item()
	return interpreter.Progress{Finished: state(interpreter.Fields{"status": map[string]any(item)}).Outcome != ""}
}

// strip removes the TTL. The hub expires the template, and its copy goes with it.
func strip(manifest interpreter.Fields) interpreter.Fields {
	return manifest.Without("spec", "runPolicy", "ttlSecondsAfterFinished")
}

// health does not call a suspended job unhealthy, or failover would move it.
func health(job interpreter.Fields) (workv1alpha1.Health, error) {
	var status kubeflowv1.JobStatus
	if err := job.Decode(&status, "status"); err != nil || len(status.Conditions) == 0 {
		return workv1alpha1.HealthUnknown, err
	}
	return interpreter.HealthOf(Holds(status, kubeflowv1.Running) || Holds(status, kubeflowv1.Succeeded) || Holds(status, kubeflowv1.Suspended)), nil
}
