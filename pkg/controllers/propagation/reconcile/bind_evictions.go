package reconcile

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/memberhpa"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

const (
	// EvictionsPaused says why no eviction begins during an outage.
	EvictionsPaused = "evictions are paused while more than half of the fleet is unreachable"

	// noReplacementRetry is how soon an eviction with nowhere to go is tried again. Capacity can appear with no event for the object.
	noReplacementRetry = 30 * time.Second
	// linger outlasts the edits of several policies by one command.
	linger = 2 * time.Second
	// stalePeriod is how long after a start a cluster's stored readiness may be wrong.
	stalePeriod = 30 * time.Second
)

// startEvictions adds an eviction task for each cluster that the binding must leave now. The scheduler then drops the
// cluster. It returns the stored binding, if any, with the shares of the evictions that it has cancelled.
func (s *scope) startEvictions(next *binding.Binding, in binding.ScheduleInput) (baseline *binding.Binding) {
	defer failover.ExcludeClusters(next, in.Clusters, s.Now)
	if s.Binding == nil || !failover.MayEvict(next, s.Clusters.ByName) {
		s.forgetEvictions()
		return s.Binding
	}
	facts := s.failoverInput(next)
	baseline, facts.Unreported = s.Binding, s.unreported(next)
	try := func(trial *binding.Binding) placement.Decision {
		failover.ExcludeClusters(trial, in.Clusters, s.Now)
		schedule := func(b *binding.Binding) placement.Decision { return s.ledgers.Scheduler.Try(s.Key, b, s.Content, in) }
		if budget, limited := s.budget(baseline); limited {
			return budget.DryRun(trial, schedule)
		}
		return schedule(trial)
	}
	failover.CancelRecovered(next, facts, try)
	baseline = failover.WithRestoredShares(s.Binding, next)

	s.Memory.Unhealthy = s.Memory.Unhealthy.Update(next, facts)
	due, later := failover.DueEvictions(next, facts, s.Memory.Unhealthy)
	s.requeueAt(later)
	if in.AssignedCluster != "" {
		// Its Workload leaves as one.
		due = nil
	}
	var obstacle string
	due, stuck := failover.WithReplacement(next, facts, due, try)
	if len(stuck) > 0 {
		obstacle = fmt.Sprintf("Stays on %s although %s: no other cluster can take over.", stuck[0].FromCluster, stuck[0].Message)
		s.requeueAt(s.Now.Add(noReplacementRetry))
	}
	switch limiter := s.ledgers.Evictions; {
	case len(due) == 0:
		limiter.Forget(s.Key)
	case failover.Outage(in.Clusters) != nil:
		// The change of readiness that ends the outage brings every object back here.
		limiter.Forget(s.Key)
		obstacle = fmt.Sprintf("Stays on %s although %s: %s.", due[0].FromCluster, due[0].Message, EvictionsPaused)
	case limiter.Rate > 0 && !failover.RateLimited(next, facts, due):
		limiter.Forget(s.Key)
		fallthrough
	case limiter.Acquire(s.Key):
		next.Spec.GracefulEvictionTasks = append(next.Spec.GracefulEvictionTasks, due...)
	}
	if obstacle != "" && obstacle != s.Memory.Obstacle {
		s.AddEvent(Warning, s.Template, "EvictWorkloadFromClusterFailed", obstacle)
	}
	s.Memory.Obstacle = obstacle
	return baseline
}

// startMoves adds a task for each cluster that must go on serving although the scheduler has just dropped or shrunk it.
func (s *scope) startMoves(next *binding.Binding, before []workv1alpha2.TargetCluster, decision *placement.Decision) {
	if decision == nil || !decision.Scheduled() || !failover.LosesReplicas(next, before) {
		return
	}
	failover.RemoveExclusions(next)
	failover.AddMoveTasks(next, before, s.failoverInput(next, before...), func(trial *binding.Binding) bool {
		budget, limited := s.budget(next)
		return !limited || budget.Ledger.Check(s.Key, budget.Usage(next), budget.Usage(trial)) == nil
	})
}

// finishEvictions removes the tasks that are over. decision is nil if the binding was not scheduled.
func (s *scope) finishEvictions(next *binding.Binding, decision *placement.Decision) {
	if decision == nil {
		s.forgetEvictions()
	}
	if failover.RemoveExclusions(next); !failover.MayEvict(next, s.Clusters.ByName) {
		return
	}
	var rendered *binding.Binding
	if s.renderedAlready() {
		rendered = s.last
	}
	later, lost := failover.FinishTasks(next, rendered, s.failoverInput(next), decision)
	s.requeueAt(later)
	for _, err := range lost {
		s.AddEvent(Warning, s.Template, "PreserveStateFailed", err.Error())
	}
}

func (s *scope) forgetEvictions() {
	s.Memory.Unhealthy, s.Memory.Obstacle = nil, ""
	s.ledgers.Evictions.Forget(s.Key)
}

// announceEvictions follows up the tasks that the stored binding has gained and lost.
func (s *scope) announceEvictions() {
	tasks := s.Binding.Spec.GracefulEvictionTasks
	if len(tasks) > 0 {
		s.ledgers.Evictions.Done(s.Key)
		if !s.renderedAlready() {
			// If no Work has changed, no report will come to end the tasks.
			s.requeueAt(s.Now)
		}
	}
	if s.last == nil || s.last.UID != s.Binding.UID {
		return
	}
	for _, task := range tasks {
		if !binding.IsMove(task) && !failover.IsEvicting(s.last, task.FromCluster) {
			s.Evicted = append(s.Evicted, task)
		}
	}
	for _, task := range s.last.Spec.GracefulEvictionTasks {
		if s.Template != nil && !binding.IsMove(task) && !failover.IsEvicting(s.Binding, task.FromCluster) && !binding.HasCluster(s.Binding, task.FromCluster) {
			s.routine("EvictWorkloadFromClusterSucceed", fmt.Sprintf("Evicted from %s (%s).", task.FromCluster, task.Reason))
		}
	}
}

// renderedAlready reports whether the previous reconcile rendered the Works from the spec that is stored now.
func (s *scope) renderedAlready() bool { return SameSpec(s.last, s.Binding) }

// SameSpec reports whether two bindings, which may be nil, are one and the same at one generation.
func SameSpec(a, b *binding.Binding) bool {
	return a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation
}

// failoverInput returns what is known of the copies that b wants, and of those on earlier targets.
func (s *scope) failoverInput(b *binding.Binding, earlier ...workv1alpha2.TargetCluster) failover.Input {
	all := *b
	all.Spec.Clusters = slices.Concat(b.Spec.Clusters, earlier)
	in := failover.Input{
		Clusters:   s.Clusters.ByName,
		Copies:     s.Reports(&all).FailoverCopies(),
		Removing:   withdrawal.PendingClusters(s.Entries(), b.Spec.Resource.UID),
		Job:        s.Content.HasReplicas() && s.Content.Workload.Job != nil || s.Content.Colocated() || s.Content.RunsToCompletion() || s.Queued,
		Autoscaled: memberhpa.MembersDecide(s.Template, b),
		Need: func(cluster *clusterv1alpha1.Cluster) failover.Need {
			return s.ledgers.Workloads.Need(b, cluster, s.Now)
		},
		Now: s.Now,
	}
	if s.Template != nil && s.Key.GroupKind() == (schema.GroupKind{Kind: "Pod"}) {
		restart, _, _ := unstructured.NestedString(s.Template.Object, "spec", "restartPolicy")
		in.RunsToCompletion = restart != string(corev1.RestartPolicyAlways)
	}
	if !s.Simulated {
		in.Linger = linger
	}
	return in
}

// unreported returns the clusters that have yet to say whether their copy has finished, as after a restart, and that
// can. Their first report enqueues the object.
func (s *scope) unreported(b *binding.Binding) sets.Set[string] {
	if s.Simulated || !interpreter.Ends(s.Key.GroupKind()) {
		return nil
	}
	silent, works, fresh := sets.New[string](), s.Reports(b).Works, s.Started.Add(stalePeriod)
	for _, target := range b.Spec.Clusters {
		switch cluster, work := s.Clusters.ByName[target.Name], works[target.Name]; {
		case cluster == nil || work != nil && len(work.Status.Conditions) > 0:
		case cluster.IsReady():
			silent.Insert(target.Name)
		case s.Now.Before(fresh):
			silent.Insert(target.Name)
			s.requeueAt(fresh)
		}
	}
	return silent
}
