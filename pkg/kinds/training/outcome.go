package training

import (
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
)

// outcome is a reason for a job to end.
type outcome struct {
	condition kubeflowv1.ConditionType
	message   string
	// at is when it came about, or zero if that is not known.
	at time.Time
}

// outcome returns how the job ends, or nil if it goes on.
//
// Workers often fail because their leader has finished and left, and a controller that was down sees both at once.
// So success stands if it is known to have come no later than every failure.
func (d *decision) outcome(roles []roleState) *outcome {
	failures := slices.Concat(d.pastBackoffLimit(roles), d.pastDeadline(), d.lostPods(roles))
	if success := d.success(roles); success != nil {
		first := func(failure outcome) bool { return success.at.IsZero() || failure.at.Before(success.at) }
		if !slices.ContainsFunc(failures, first) {
			return success
		}
	}
	if len(failures) > 0 {
		return &failures[0]
	}
	return nil
}

// leaders returns the state of the role whose pods decide the job's success.
func (d *decision) leaders(roles []roleState) roleState {
	role := d.job.framework.successRule(d.job).role
	return roles[slices.IndexFunc(roles, func(c roleState) bool { return c.role == role })]
}

func (d *decision) success(roles []roleState) *outcome {
	kind, leaders := d.job.Kind, d.leaders(roles)
	success := &outcome{condition: kubeflowv1.Succeeded, message: d.subject() + " successfully completed."}
	if first := leaders.pods[0]; first != nil && d.job.framework.successRule(d.job).firstSuffices && kind.phase(first) == corev1.PodSucceeded {
		if exit := kind.exit(first); exit != nil && exit.ExitCode == 0 {
			success.at = exit.FinishedAt.Time
			return success
		}
	}
	if leaders.counts.Succeeded < leaders.role.Replicas {
		return nil
	}
	for _, pod := range leaders.pods {
		success.at = later(success.at, kind.exitedAt(pod))
	}
	return success
}

func (d *decision) lostPods(roles []roleState) []outcome {
	var failures []outcome
	for _, c := range roles {
		if len(c.lost) == 0 || d.job.framework.toleratesFailure(c.role) {
			continue
		}
		message := fmt.Sprintf("%s has failed because %d %s replica(s) failed.", d.subject(), c.counts.Failed, c.role.Type)
		for _, pod := range c.lost {
			failures = append(failures, outcome{kubeflowv1.Failed, message, d.job.Kind.failedAt(pod)})
		}
	}
	return failures
}

// deadline is zero if there is none.
func (d *decision) deadline() time.Time {
	seconds := d.job.RunPolicy.ActiveDeadlineSeconds
	if seconds == nil || d.Status.StartTime == nil {
		return time.Time{}
	}
	return d.Status.StartTime.Add(time.Duration(min(*seconds, int64(math.MaxInt64/time.Second))) * time.Second)
}

func (d *decision) pastDeadline() []outcome {
	if deadline := d.deadline(); !deadline.IsZero() && !d.now.Before(deadline) {
		return []outcome{{kubeflowv1.Failed, d.deadlineMessage(), deadline}}
	}
	return nil
}

func (d *decision) pastBackoffLimit(roles []roleState) []outcome {
	limit := d.job.RunPolicy.BackoffLimit
	if limit == nil {
		return nil
	}
	var failures []outcome
	var restarts int64
	var lastRestart time.Time
	for _, c := range roles {
		more := c.counts.Failed > d.job.Status.ReplicaStatuses[c.role.Type].Failed
		for _, pod := range c.pods {
			switch {
			case pod == nil:
			case pod.Status.Phase == corev1.PodFailed && *limit == 0 && more:
				failures = append(failures, outcome{kubeflowv1.Failed, d.backoffMessage(), d.job.Kind.failedAt(pod)})
			case pod.Status.Phase == corev1.PodRunning && c.role.RestartPolicy != kubeflowv1.RestartNever:
				for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
					restarts += int64(container.RestartCount)
					if last := container.LastTerminationState.Terminated; last != nil {
						lastRestart = later(lastRestart, last.FinishedAt.Time)
					}
				}
			}
		}
	}
	if restarts >= int64(max(*limit, 1)) {
		failures = append(failures, outcome{kubeflowv1.Failed, d.backoffMessage(), lastRestart})
	}
	return failures
}

func (d *decision) deadlineMessage() string {
	return fmt.Sprintf("Job %s has failed because it was active longer than specified deadline", d.job.Name)
}

func (d *decision) backoffMessage() string {
	return fmt.Sprintf("Job %s has failed because it has reached the specified backoff limit", d.job.Name)
}

// cleanPolicy is All for a job that has run into one of its limits. Only the stored message says so after a restart.
func (d *decision) cleanPolicy() kubeflowv1.CleanPodPolicy {
	if failed := condition(d.Status, kubeflowv1.Failed); failed != nil && (failed.Message == d.deadlineMessage() || failed.Message == d.backoffMessage()) {
		return kubeflowv1.CleanAll
	}
	return cleanPodPolicy(&d.job.RunPolicy)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
