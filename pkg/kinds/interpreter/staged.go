package interpreter

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// The condition that shows a failed rollout on the kinds which have none for it.
const (
	conditionProgressing = "Progressing"
	reasonRolloutFailed  = "RolloutFailed"
)

// Staged is a staged rollout that has not completed.
type Staged struct {
	// Generation is the template's that it is about.
	Generation int64
	// Failed is set once it has failed or was rolled back.
	Failed bool
	// Message says where it stands.
	Message string
}

// failure returns the message of a rollout of this generation that has failed, or nothing. An earlier generation's
// failure must not be shown for the edit that fixes it.
func (f Fleet) failure(generation int64) string {
	if f.Staged == nil || !f.Staged.Failed || f.Staged.Generation != generation {
		return ""
	}
	return f.Staged.Message
}

// withFailure returns conditions that show a failure, or none for no message. They have the fields of a StatefulSet's.
func withFailure(conditions []appsv1.StatefulSetCondition, message string, fleet Fleet) []appsv1.StatefulSetCondition {
	i := slices.IndexFunc(conditions, func(c appsv1.StatefulSetCondition) bool { return c.Reason == reasonRolloutFailed })
	switch {
	case message == "" && i >= 0:
		return slices.Delete(slices.Clone(conditions), i, i+1)
	case message == "" || i >= 0 && conditions[i].Message == message:
		return conditions
	}
	return withItem(conditions, i, appsv1.StatefulSetCondition{
		Type: conditionProgressing, Status: corev1.ConditionFalse, Reason: reasonRolloutFailed, Message: message, LastTransitionTime: fleet.now(),
	})
}

// withDaemonSetFailure is withFailure for a DaemonSet, whose conditions differ only in the type of one field.
func withDaemonSetFailure(conditions []appsv1.DaemonSetCondition, message string, fleet Fleet) []appsv1.DaemonSetCondition {
	var same []appsv1.StatefulSetCondition
	for _, c := range conditions {
		same = append(same, appsv1.StatefulSetCondition{
			Type: appsv1.StatefulSetConditionType(c.Type), Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	var result []appsv1.DaemonSetCondition
	for _, c := range withFailure(same, message, fleet) {
		result = append(result, appsv1.DaemonSetCondition{
			Type: appsv1.DaemonSetConditionType(c.Type), Status: c.Status, Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	return result
}
