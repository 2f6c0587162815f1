package failover

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

const defaultTolerationSeconds = 300

// UnhealthySince holds, by cluster, when a copy became unhealthy. It is not stored, so a restart begins the wait again.
type UnhealthySince map[string]time.Time

// ScheduleFunc schedules a trial copy of a binding and sets its clusters, even if a quota would reject them.
type ScheduleFunc func(trial *binding.Binding) placement.Decision

func applicationRule(b *binding.Binding) *policyv1alpha1.ApplicationFailover {
	if b.Spec.Failover == nil {
		return nil
	}
	return b.Spec.Failover.Application
}

// ruleFor returns the policy's settings for one of the hub's own tasks. They do not apply to tasks of other producers.
func ruleFor(b *binding.Binding, task Task) (policyv1alpha1.PurgeMode, *policyv1alpha1.StatePreservation) {
	switch rules := b.Spec.Failover; {
	case rules == nil:
	case binding.IsMove(task):
		return moveRule(b)
	case task.Producer == producerTaint && rules.Cluster != nil:
		return rules.Cluster.PurgeMode, rules.Cluster.StatePreservation
	case task.Producer == producerApplication && rules.Application != nil:
		return rules.Application.PurgeMode, rules.Application.StatePreservation
	}
	return "", nil
}

// purgesDirectly reports whether the policy deletes a task's copy before it is replaced. That never applies to
// Services, configuration and the like, which the workload needs until it is gone.
func purgesDirectly(b *binding.Binding, task Task) bool {
	mode, _ := ruleFor(b, task)
	return binding.PurgesDirectly(Task{PurgeMode: mode}) && rankOf(b) != support
}

// Update returns the times of the copies that are unhealthy now. A kind with no health rule is never unhealthy.
func (c UnhealthySince) Update(b *binding.Binding, in Input) UnhealthySince {
	if applicationRule(b) == nil {
		return nil
	}
	running := UnhealthySince{}
	for _, target := range b.Spec.Clusters {
		if known := in.Copies[target.Name]; known.Health == workv1alpha1.Unhealthy && !known.Held {
			running[target.Name] = earliest(c[target.Name], in.Now)
		}
	}
	return running
}

// DueEvictions returns a task for each cluster that the binding should leave now, and when the next one is due, if ever.
func DueEvictions(b *binding.Binding, in Input, unhealthySince UnhealthySince) (due []Task, next time.Time) {
	if b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Dispatching, false) {
		// No replacement could be made.
		return nil, next
	}
	for _, target := range b.Spec.Clusters {
		cluster := in.liveCluster(target.Name)
		// A copy that has finished, successfully or not, would only run again elsewhere.
		if cluster == nil || !placement.MaySelect(b.Spec.Placement, cluster) || IsEvicting(b, target.Name) || in.Copies[target.Name].Finished ||
			in.Unreported.Has(target.Name) {
			continue
		}
		taint, at := untoleratedTaint(b, cluster, in.Now)
		if taint != nil {
			due = append(due, newTask(b, target, ReasonTaint, producerTaint, "taint "+taint.ToString()+" is not tolerated"))
			continue
		}
		next = earliest(next, at)
		rule := applicationRule(b)
		since, unhealthy := unhealthySince[target.Name]
		if rule == nil || !unhealthy {
			continue
		}
		tolerance := seconds(ptr.Deref(rule.DecisionConditions.TolerationSeconds, defaultTolerationSeconds))
		if at := since.Add(tolerance); in.Now.Before(at) {
			next = earliest(next, at)
			continue
		}
		task := newTask(b, target, ReasonApplication, producerApplication, fmt.Sprintf("the copy has been unhealthy for %s", tolerance))
		task.GracePeriodSeconds = rule.GracePeriodSeconds
		due = append(due, task)
	}
	return due, next
}

// newTask returns a task that keeps the copy. FinishTasks makes it a direct purge once there is a replacement.
func newTask(b *binding.Binding, from workv1alpha2.TargetCluster, reason, producer, message string) Task {
	task := Task{FromCluster: from.Name, Reason: reason, Producer: producer, Message: message}
	if from.Replicas > 0 {
		task.Replicas = &from.Replicas
	}
	for _, target := range b.Spec.Clusters {
		task.ClustersBeforeFailover = append(task.ClustersBeforeFailover, target.Name)
	}
	mode, _ := ruleFor(b, task)
	switch task.PurgeMode = cmp.Or(mode, policyv1alpha1.PurgeGracefully); {
	case binding.PurgesDirectly(task):
		task.PurgeMode = policyv1alpha1.PurgeGracefully
	case task.PurgeMode == policyv1alpha1.PurgeNever:
		task.SuppressDeletion = new(true)
	}
	return task
}

// WithReplacement splits the due tasks into those that can start, and those whose workload has nowhere to go.
//
// Starting the latter would do harm. An evicted copy is held, so an unhealthy one would never get the change that
// repairs it. An evicted Job would go on running uncounted, and then run again.
func WithReplacement(b *binding.Binding, in Input, due []Task, try ScheduleFunc) (viable, stranded []Task) {
	for _, task := range due {
		if task.Reason == ReasonTaint {
			viable = append(viable, task)
		}
	}
	if in.Job && len(viable) > 0 {
		if trial := with(b, viable...); !jobMoves(b, trial, in, try(trial)) {
			return nil, due
		}
	}
	for _, task := range due {
		if task.Reason == ReasonTaint {
			continue
		}
		trial := with(with(b, viable...), task)
		if try(trial).Scheduled() && (suppressed(task) || replacedElsewhere(b, trial, len(viable)+1)) {
			viable = append(viable, task)
		} else {
			stranded = append(stranded, task)
		}
	}
	return viable, stranded
}

// jobMoves reports whether a trial leaves none of a Job's work waiting for a cluster, or is the only way to get one.
func jobMoves(before, after *binding.Binding, in Input, d placement.Decision) bool {
	switch {
	case d.Scheduled():
		return true
	case d.Reason == workv1alpha2.ReasonNoClusterFit || overQuota(d) || d.InsufficientCapacity || d.Deferred:
		return false
	case !slices.ContainsFunc(before.Spec.Clusters, func(share workv1alpha2.TargetCluster) bool { return share.Completions != nil }):
		return true
	}
	var running, starved bool
	for _, share := range before.Spec.Clusters {
		switch finished, stays := in.Copies[share.Name].Finished, binding.HasCluster(after, share.Name); {
		case finished && !stays:
			// A finished share is given up only for completions that already wait, so its cluster is never free beforehand.
			return true
		case !finished && stays:
			running, starved = running || share.Replicas > 0, starved || share.Replicas == 0
		}
	}
	// No other share would ever finish while the evicted ones hold all of the parallelism.
	return starved && !running && before.Spec.Replicas > 0
}

func overQuota(d placement.Decision) bool { return d.Reason == workv1alpha2.ReasonQuotaExceeded }

// placed reports whether a trial has found clusters, whatever the quotas say.
func placed(d placement.Decision) bool { return d.Scheduled() || overQuota(d) }

// replacedElsewhere reports whether other clusters take over from the evicted ones. A full copy needs a new cluster for
// that; without one, it would just be deleted and created again.
func replacedElsewhere(before, after *binding.Binding, evicted int) bool {
	if binding.Divided(before) && before.Spec.Replicas > 0 {
		return true
	}
	return len(after.Spec.Clusters) > len(before.Spec.Clusters)-evicted
}

func with(b *binding.Binding, tasks ...Task) *binding.Binding {
	trial := b.DeepCopy()
	trial.Spec.GracefulEvictionTasks = append(trial.Spec.GracefulEvictionTasks, tasks...)
	return trial
}

func suppressed(task Task) bool { return ptr.Deref(task.SuppressDeletion, false) }
