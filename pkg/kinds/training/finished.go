package training

import (
	"cmp"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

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
