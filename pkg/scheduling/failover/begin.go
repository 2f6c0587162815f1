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

// UnhealthySince hold, by cluster, since when a copy has been unhealthy. They are not stored: after a restart the wait
// begins again, with the first report.
type UnhealthySince map[string]time.Time

// ScheduleFunc schedules a binding that is only a trial, and sets its clusters. It sets them also when the reason is that a
// quota would refuse them.
type ScheduleFunc func(trial *binding.Binding) placement.Decision

func applicationRule(b *binding.Binding) *policyv1alpha1.ApplicationFailover {
	if b.Spec.Failover == nil {
		return nil
	}
	return b.Spec.Failover.Application
}

// ruleFor returns what the policy says of the hub's own task. It says nothing of anyone else's.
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

// purgesDirectly reports whether the policy has a task's copy go first. Services, configuration and the like do not
// run, and the workload needs them until it has gone.
func purgesDirectly(b *binding.Binding, task Task) bool {
	mode, _ := ruleFor(b, task)
	return binding.PurgesDirectly(Task{PurgeMode: mode}) && rankOf(b) != support
}

// Update returns the clocks that still run, and those that start now. A kind with no health rule is never unhealthy.
func (c UnhealthySince) Update(b *binding.Binding, s Input) UnhealthySince {
	if applicationRule(b) == nil {
		return nil
	}
	running := UnhealthySince{}
	for _, target := range b.Spec.Clusters {
		if known := s.Copies[target.Name]; known.Health == workv1alpha1.Unhealthy && !known.Held {
			running[target.Name] = sooner(c[target.Name], s.Now)
		}
	}
	return running
}

// DueEvictions returns a task for each cluster that the binding should leave now, and when the next one is due, if ever.
func DueEvictions(b *binding.Binding, s Input, clocks UnhealthySince) (due []Task, next time.Time) {
	if b.Spec.Suspension != nil && ptr.Deref(b.Spec.Suspension.Dispatching, false) {
		// No replacement could be made.
		return nil, next
	}
	for _, target := range b.Spec.Clusters {
		cluster := s.member(target.Name)
		// A copy that has run to its end, well or badly, would only run again elsewhere.
		if cluster == nil || !selected(b, cluster) || IsEvicting(b, target.Name) || s.Copies[target.Name].Finished ||
			s.Unreported.Has(target.Name) {
			continue
		}
		taint, at := expelledBy(b, cluster, s.Now)
		if taint != nil {
			due = append(due, newTask(b, target, ReasonTaint, producerTaint, "taint "+taint.ToString()+" is not tolerated"))
			continue
		}
		next = sooner(next, at)
		rule := applicationRule(b)
		since, unhealthy := clocks[target.Name]
		if rule == nil || !unhealthy {
			continue
		}
		patience := seconds(ptr.Deref(rule.DecisionConditions.TolerationSeconds, defaultTolerationSeconds))
		if at := since.Add(patience); s.Now.Before(at) {
			next = sooner(next, at)
			continue
		}
		task := newTask(b, target, ReasonApplication, producerApplication, fmt.Sprintf("the copy has been unhealthy for %s", patience))
		task.GracePeriodSeconds = rule.GracePeriodSeconds
		due = append(due, task)
	}
	return due, next
}

// newTask returns a task that keeps the copy. Settle makes it a direct purge once there is a replacement.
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

// WithReplacement sorts out the due tasks that would do harm and no good, because the workload has nowhere to go.
//
// An evicted copy is held, so an unhealthy one would never get the change that repairs it. An evicted Job would go
// on running uncounted, and then run again.
func WithReplacement(b *binding.Binding, s Input, due []Task, try ScheduleFunc) (viable, futile []Task) {
	for _, task := range due {
		if task.Reason == ReasonTaint {
			viable = append(viable, task)
		}
	}
	if s.Job && len(viable) > 0 {
		if trial := with(b, viable...); !jobMoves(b, trial, s, try(trial)) {
			return nil, due
		}
	}
	for _, task := range due {
		if task.Reason == ReasonTaint {
			continue
		}
		trial := with(with(b, viable...), task)
		if try(trial).Scheduled() && (suppressed(task) || takesOver(b, trial, len(viable)+1)) {
			viable = append(viable, task)
		} else {
			futile = append(futile, task)
		}
	}
	return viable, futile
}

// jobMoves reports whether a trial leaves none of a Job's work waiting for a cluster, or is the only way to get one.
func jobMoves(before, after *binding.Binding, s Input, d placement.Decision) bool {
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
		switch finished, stays := s.Copies[share.Name].Finished, HasCluster(after, share.Name); {
		case finished && !stays:
			// A finished share makes way only for completions that already wait, so its cluster is never free beforehand.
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

// takesOver reports whether other clusters do what the evicted ones did. Full copies need a new cluster for that;
// without one, the copy would just be deleted and put back.
func takesOver(before, after *binding.Binding, evicted int) bool {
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
