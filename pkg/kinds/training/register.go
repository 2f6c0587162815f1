package training

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// mirrorStatus gives a job the status of its one copy. While it has none, the hub says what became of it.
func mirrorStatus(status *kubeflowv1.JobStatus, template interpreter.Fields, copies []kubeflowv1.JobStatus, now metav1.Time) {
	if Finished(*status) {
		return
	}
	jobKind, stored, suspended := template.Text("kind"), *status, template.Flag("spec", "runPolicy", "suspend")
	newCondition := func(kind kubeflowv1.ConditionType, value corev1.ConditionStatus, reason, message string) kubeflowv1.JobCondition {
		return kubeflowv1.JobCondition{
			Type: kind, Status: value, Reason: jobKind + reason,
			Message: fmt.Sprintf("%s %s %s.", jobKind, template.Text("metadata", "name"), message), LastUpdateTime: now, LastTransitionTime: now,
		}
	}
	if i := slices.IndexFunc(copies, func(c kubeflowv1.JobStatus) bool { return len(c.Conditions) > 0 }); i >= 0 {
		*status = copies[i]
		if was := condition(stored, kubeflowv1.Suspended); was != nil && condition(*status, kubeflowv1.Suspended) == nil {
			// The queue resumes a job as a new copy, which knows of no suspension. The last condition stays its own.
			if was.Status == corev1.ConditionTrue && !suspended {
				was = new(newCondition(kubeflowv1.Suspended, corev1.ConditionFalse, "Resumed", "is resumed"))
			}
			status.Conditions = slices.Insert(slices.Clone(status.Conditions), 0, *was)
		}
		if Finished(*status) && status.CompletionTime == nil {
			status.CompletionTime = new(now)
		}
		return
	}

	status.ReplicaStatuses, status.StartTime = nil, nil
	running := Holds(*status, kubeflowv1.Running) || Holds(*status, kubeflowv1.Restarting)
	switch {
	case suspended && !Holds(*status, kubeflowv1.Suspended):
		status.Conditions = withoutConditions(status, kubeflowv1.Running, kubeflowv1.Restarting, kubeflowv1.Suspended)
		if running {
			status.Conditions = append(status.Conditions, newCondition(kubeflowv1.Running, corev1.ConditionFalse, "Suspended", "is suspended"))
		}
		status.Conditions = append(status.Conditions, newCondition(kubeflowv1.Suspended, corev1.ConditionTrue, "Suspended", "is suspended"))
	case Holds(*status, kubeflowv1.Running):
		status.Conditions = append(withoutConditions(status, kubeflowv1.Running),
			newCondition(kubeflowv1.Restarting, corev1.ConditionTrue, "Restarting", "is restarting because it has left its cluster"))
	}
}

func withoutConditions(status *kubeflowv1.JobStatus, kinds ...kubeflowv1.ConditionType) []kubeflowv1.JobCondition {
	return slices.DeleteFunc(slices.Clone(status.Conditions), func(c kubeflowv1.JobCondition) bool { return slices.Contains(kinds, c.Type) })
}
