package interpreter

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

func trainingStatus(job fields) (status kubeflowv1.JobStatus, err error) {
	err = job.decode(&status, "status")
	return status, err
}

func trainingProgress(status *runtime.RawExtension) Progress {
	item, err := readItem[kubeflowv1.JobStatus](status)
	return Progress{Finished: err == nil && trainingEnded(&item)}
}

func trainingEnded(status *kubeflowv1.JobStatus) bool {
	return trainingHolds(status, kubeflowv1.Succeeded, kubeflowv1.Failed)
}

// trainingHolds reports whether any of these conditions is true.
func trainingHolds(status *kubeflowv1.JobStatus, kinds ...kubeflowv1.ConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c kubeflowv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains(kinds, c.Type)
	})
}

func aggregateTraining(template *unstructured.Unstructured, fleet Fleet) (map[string]any, error) {
	status, _, err := aggregating(mirrorTraining)(template.Object, fleet)
	return status, err
}

// mirrorTraining gives a job the status of its one copy. While it has none, the hub says what became of it.
func mirrorTraining(status *kubeflowv1.JobStatus, template fields, reports []report[kubeflowv1.JobStatus], fleet Fleet) {
	if trainingEnded(status) {
		return
	}
	job, stored, suspended := template.object(), *status, template.flag("spec", "runPolicy", "suspend")
	condition := func(kind kubeflowv1.ConditionType, holds bool, state, message string) kubeflowv1.JobCondition {
		return kubeflowv1.JobCondition{
			Type: kind, Status: conditionStatus(holds), Reason: job.GetKind() + state,
			Message: fmt.Sprintf("%s %s %s.", job.GetKind(), job.GetName(), message), LastUpdateTime: fleet.now(), LastTransitionTime: fleet.now(),
		}
	}
	if i := slices.IndexFunc(reports, func(r report[kubeflowv1.JobStatus]) bool { return len(r.item.Conditions) > 0 }); i >= 0 {
		*status = reports[i].item
		if was := trainingCondition(&stored, kubeflowv1.Suspended); was != nil && trainingCondition(status, kubeflowv1.Suspended) == nil {
			// The queue resumes a job as a new copy, which knows of no suspension. The last condition stays its own.
			if was.Status == corev1.ConditionTrue && !suspended {
				was = new(condition(kubeflowv1.Suspended, false, "Resumed", "is resumed"))
			}
			status.Conditions = slices.Insert(slices.Clone(status.Conditions), 0, *was)
		}
		if trainingEnded(status) && status.CompletionTime == nil {
			status.CompletionTime = new(fleet.now())
		}
		return
	}

	status.ReplicaStatuses, status.StartTime = nil, nil
	running := trainingHolds(status, kubeflowv1.Running, kubeflowv1.Restarting)
	switch {
	case suspended && !trainingHolds(status, kubeflowv1.Suspended):
		status.Conditions = withoutTraining(status, kubeflowv1.Running, kubeflowv1.Restarting, kubeflowv1.Suspended)
		if running {
			status.Conditions = append(status.Conditions, condition(kubeflowv1.Running, false, "Suspended", "is suspended"))
		}
		status.Conditions = append(status.Conditions, condition(kubeflowv1.Suspended, true, "Suspended", "is suspended"))
	case trainingHolds(status, kubeflowv1.Running):
		status.Conditions = append(withoutTraining(status, kubeflowv1.Running),
			condition(kubeflowv1.Restarting, true, "Restarting", "is restarting because it has left its cluster"))
	}
}

func trainingCondition(status *kubeflowv1.JobStatus, kind kubeflowv1.ConditionType) *kubeflowv1.JobCondition {
	if i := slices.IndexFunc(status.Conditions, func(c kubeflowv1.JobCondition) bool { return c.Type == kind }); i >= 0 {
		return &status.Conditions[i]
	}
	return nil
}

func withoutTraining(status *kubeflowv1.JobStatus, kinds ...kubeflowv1.ConditionType) []kubeflowv1.JobCondition {
	return slices.DeleteFunc(slices.Clone(status.Conditions), func(c kubeflowv1.JobCondition) bool { return slices.Contains(kinds, c.Type) })
}
