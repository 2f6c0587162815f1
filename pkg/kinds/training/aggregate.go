package training

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
)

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
