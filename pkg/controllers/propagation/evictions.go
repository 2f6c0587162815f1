package propagation

import (
	"fmt"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
)

// futileRetry is how soon an eviction with nowhere to go is tried again. Room can appear with no event for the object.
const futileRetry = 30 * time.Second

// evictions takes objects off the clusters that fail, or that their placement has dropped.
type evictions struct {
	c         *Controller
	pacer     *evictionPacer
	workloads *failover.WorkloadIndex
	// started returns when the first object was scheduled.
	started func() time.Time

	mu sync.Mutex
	// troubles has an entry only for an object that is unhealthy somewhere, or cannot be evicted.
	troubles map[object.Key]trouble
}

type trouble struct {
	clocks failover.UnhealthySince
	// obstacle is the last warning, so that it is not repeated by each pass.
	obstacle string
}

func newEvictions(c *Controller) *evictions {
	return &evictions{
		c: c, pacer: newEvictionPacer(c), workloads: failover.NewWorkloadIndex(), started: sync.OnceValue(time.Now),
		troubles: map[object.Key]trouble{},
	}
}

func (e *evictions) hooks() hooks {
	return hooks{
		run:       e.pacer.run,
		published: e.published,
		bound: func(key object.Key, b *binding.Binding) {
			if b == nil {
				e.forget(key)
			}
			if waiting := e.workloads.Update(key, b); len(waiting) > 0 {
				e.c.specQueue.AddWithOpts(e.c.urgency(), waiting...)
			}
		},
		reported: func(key object.Key, before, _ *workv1alpha1.Work) {
			b := e.c.bindings.Get(key)
			if b != nil && (failover.DependsOnHealth(b) || !hasReport(before) && failover.MayEvict(b, e.c.fleet.Load().byName)) {
				e.c.specQueue.AddAfter(key, confirmationDelay)
			}
		},
	}
}

// start adds an eviction task for each cluster that the binding must leave now. The scheduler then drops the cluster.
// It returns the stored binding, if any, with the shares of the evictions that it has called off.
func (e *evictions) start(p *pass, next *binding.Binding, fleet binding.ScheduleInput) (standing *binding.Binding) {
	e.started()
	now := time.Now()
	defer failover.ExcludeClusters(next, fleet.Clusters, now)
	if p.binding == nil || !failover.MayEvict(next, p.view.byName) {
		e.forget(p.key)
		return p.binding
	}
	situation := p.situation(next, now)
	standing, situation.Unreported = p.binding, p.unreported(next, now)
	try := func(trial *binding.Binding) placement.Decision {
		failover.ExcludeClusters(trial, fleet.Clusters, now)
		schedule := func(b *binding.Binding) placement.Decision { return p.scheduler.try(p, b, fleet) }
		if budget, limited := p.quotas.budget(p, standing); limited {
			return budget.DryRun(trial, schedule)
		}
		return schedule(trial)
	}
	failover.CancelRecovered(next, situation, try)
	standing = failover.WithRestoredShares(p.binding, next)

	e.mu.Lock()
	before := e.troubles[p.key]
	e.mu.Unlock()
	after := trouble{clocks: before.clocks.Update(next, situation)}
	due, later := failover.DueEvictions(next, situation, after.clocks)
	p.wakeAt(later)
	if fleet.AssignedCluster != "" {
		// Its Workload leaves as one.
		due = nil
	}
	due, futile := failover.WithReplacement(next, situation, due, try)
	if len(futile) > 0 {
		after.obstacle = fmt.Sprintf("Stays on %s although %s: no other cluster can take over.", futile[0].FromCluster, futile[0].Message)
		p.wakeAt(now.Add(futileRetry))
	}
	switch {
	case len(due) == 0:
		e.pacer.leave(p.key)
	case failover.Outage(fleet.Clusters) != nil:
		// The change of readiness that ends the outage brings every object back here.
		e.pacer.leave(p.key)
		after.obstacle = fmt.Sprintf("Stays on %s although %s: %s.", due[0].FromCluster, due[0].Message, evictionsPausedMessage)
	case p.Failover.Rate > 0 && !failover.RateLimited(next, situation, due):
		e.pacer.leave(p.key)
		fallthrough
	case e.pacer.ask(p.key):
		next.Spec.GracefulEvictionTasks = append(next.Spec.GracefulEvictionTasks, due...)
	}
	if after.obstacle != "" && after.obstacle != before.obstacle {
		p.Recorder.Warning(p.template, "EvictWorkloadFromClusterFailed", after.obstacle)
	}
	e.remember(p.key, after)
	return standing
}

// move adds a task for each cluster that must go on serving although the scheduler has just dropped or shrunk it.
func (e *evictions) move(p *pass, next *binding.Binding, before []workv1alpha2.TargetCluster, decision *placement.Decision) {
	if decision == nil || !decision.Scheduled() || !failover.LosesReplicas(next, before) {
		return
	}
	failover.RemoveExclusions(next)
	failover.AddMoveTasks(next, before, p.situation(next, time.Now(), before...), func(trial *binding.Binding) bool {
		budget, limited := p.quotas.budget(p, next)
		return !limited || budget.Ledger.Check(p.key, budget.Usage(next), budget.Usage(trial)) == nil
	})
}

// finish removes the tasks that are over. decision is nil if the binding was not scheduled.
func (e *evictions) finish(p *pass, next *binding.Binding, decision *placement.Decision) {
	if decision == nil {
		e.forget(p.key)
	}
	if failover.RemoveExclusions(next); !failover.MayEvict(next, p.view.byName) {
		return
	}
	var rendered *binding.Binding
	if p.renderedAlready() {
		rendered = p.last
	}
	later, lost := failover.FinishTasks(next, rendered, p.situation(next, time.Now()), decision)
	p.wakeAt(later)
	for _, err := range lost {
		p.Recorder.Warning(p.template, "PreserveStateFailed", err.Error())
	}
}

// published tells of the tasks that a pass has begun and ended.
func (e *evictions) published(p *pass) {
	if p.binding == nil {
		return
	}
	if tasks := p.binding.Spec.GracefulEvictionTasks; len(tasks) > 0 {
		e.pacer.passed(p.key)
		if !p.renderedAlready() {
			// If no Work has changed, no report will come to end the tasks.
			p.specQueue.Add(p.key)
		}
	}
	if p.shadow || p.last == nil || p.last.UID != p.binding.UID {
		return
	}
	for _, task := range p.binding.Spec.GracefulEvictionTasks {
		if !binding.IsMove(task) && !failover.IsEvicting(p.last, task.FromCluster) {
			evictionsBegun.Inc()
			klog.InfoS("Evicting", "object", p.key, "cluster", task.FromCluster, "reason", task.Reason, "message", task.Message)
		}
	}
	for _, task := range p.last.Spec.GracefulEvictionTasks {
		if p.template != nil && !binding.IsMove(task) && !failover.IsEvicting(p.binding, task.FromCluster) && !binding.HasCluster(p.binding, task.FromCluster) {
			p.routine("EvictWorkloadFromClusterSucceed", fmt.Sprintf("Evicted from %s (%s).", task.FromCluster, task.Reason))
		}
	}
}

func (e *evictions) clocks(key object.Key) failover.UnhealthySince {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.troubles[key].clocks
}

func (e *evictions) remember(key object.Key, t trouble) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(t.clocks) == 0 && t.obstacle == "" {
		delete(e.troubles, key)
	} else {
		e.troubles[key] = t
	}
}

func (e *evictions) forget(key object.Key) {
	e.remember(key, trouble{})
	e.pacer.leave(key)
}

// try schedules a trial. It reserves nothing, and so wakes no other object.
func (s *scheduler) try(p *pass, trial *binding.Binding, fleet binding.ScheduleInput) placement.Decision {
	fleet.Peers, fleet.AvailableReplicas = s.groups.Peers(p.key, trial.Spec.WorkloadAffinityGroups), s.measure(workloadOf(p.key, &trial.Spec))
	decision, err := binding.Schedule(trial, p.content, fleet)
	// The real run reports the error.
	decision.Deferred = decision.Deferred || err != nil
	return decision
}

// renderedAlready reports whether the previous pass rendered the Works from the spec that is stored now.
func (p *pass) renderedAlready() bool {
	return p.last != nil && p.binding != nil && p.last.UID == p.binding.UID && p.last.Generation == p.binding.Generation
}

func (p *pass) wakeAt(at time.Time) {
	if !at.IsZero() {
		p.specQueue.AddAfter(p.key, time.Until(at))
	}
}
