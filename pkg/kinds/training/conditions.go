package training

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// set moves a condition to the end of the list if it changes, and reports whether it did.
func (d *decision) set(conditionType kubeflowv1.ConditionType, status corev1.ConditionStatus, reason, message string) bool {
	next := kubeflowv1.JobCondition{
		Type: conditionType, Status: status, Reason: reason, Message: message, LastUpdateTime: d.timestamp(), LastTransitionTime: d.timestamp(),
	}
	if old := condition(d.Status, conditionType); old != nil && old.Status == status {
		if old.Reason == reason && old.Message == message {
			return false
		}
		next.LastTransitionTime = old.LastTransitionTime
	}
	d.remove(conditionType)
	d.Status.Conditions = append(d.Status.Conditions, next)
	return true
}

func (d *decision) remove(conditionType kubeflowv1.ConditionType) {
	d.Status.Conditions = slices.DeleteFunc(d.Status.Conditions, func(c kubeflowv1.JobCondition) bool { return c.Type == conditionType })
}

// setTrue turns a condition True.
func (d *decision) setTrue(conditionType kubeflowv1.ConditionType, message string) {
	reason := d.job.Kind.Reason(string(conditionType))
	if !d.set(conditionType, corev1.ConditionTrue, reason, message) {
		return
	}
	switch conditionType {
	case kubeflowv1.Created, kubeflowv1.Running:
	case kubeflowv1.Restarting:
		d.event(corev1.EventTypeWarning, reason, message)
	default:
		d.event(corev1.EventTypeNormal, reason, message)
	}
}

// clearRunning turns Running or Restarting False. An empty reason or message stays as it is.
func (d *decision) clearRunning(reason, message string) {
	for _, conditionType := range []kubeflowv1.ConditionType{kubeflowv1.Running, kubeflowv1.Restarting} {
		if c := condition(d.Status, conditionType); c != nil && c.Status == corev1.ConditionTrue {
			d.set(conditionType, corev1.ConditionFalse, cmp.Or(reason, c.Reason), cmp.Or(message, c.Message))
		}
	}
}

func (d *decision) event(eventType, reason, message string) {
	d.Events = append(d.Events, Event{Type: eventType, Reason: reason, Message: message})
}

// subject names the job in the messages that give its namespace.
func (d *decision) subject() string {
	return fmt.Sprintf("%s %s/%s", d.job.Kind.Name, d.job.Namespace, d.job.Name)
}

// is returns a message such as "TFJob mnist is created."
func (d *decision) is(state string) string {
	return fmt.Sprintf("%s %s is %s.", d.job.Kind.Name, d.job.Name, state)
}

// Holds reports whether a condition is True.
func Holds(status kubeflowv1.JobStatus, conditionType kubeflowv1.ConditionType) bool {
	c := condition(status, conditionType)
	return c != nil && c.Status == corev1.ConditionTrue
}

func condition(status kubeflowv1.JobStatus, conditionType kubeflowv1.ConditionType) *kubeflowv1.JobCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == conditionType {
			return &status.Conditions[i]
		}
	}
	return nil
}

// Finished reports whether a job has succeeded or failed, which is final.
func Finished(status kubeflowv1.JobStatus) bool {
	return Holds(status, kubeflowv1.Succeeded) || Holds(status, kubeflowv1.Failed)
}

// Expiry returns when a job is to be deleted. One that has no TTL, is suspended or has not ended does not expire.
// It is an error if a job with a TTL has finished and does not say when.
func Expiry(policy kubeflowv1.RunPolicy, status kubeflowv1.JobStatus) (at time.Time, expires bool, err error) {
	switch {
	case policy.TTLSecondsAfterFinished == nil || ptr.Deref(policy.Suspend, false):
		return time.Time{}, false, nil
	case status.CompletionTime != nil:
		return status.CompletionTime.Add(time.Duration(*policy.TTLSecondsAfterFinished) * time.Second), true, nil
	case Finished(status):
		return time.Time{}, false, errors.New("the job has finished but has no status.completionTime to count its TTL from")
	}
	return time.Time{}, false, nil
}

func cleanPodPolicy(policy *kubeflowv1.RunPolicy) kubeflowv1.CleanPodPolicy {
	return cmp.Or(ptr.Deref(policy.CleanPodPolicy, ""), kubeflowv1.CleanNone)
}
