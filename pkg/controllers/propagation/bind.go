package propagation

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// bind makes the binding follow the template, the policy and the fleet, in one write.
func (p *pass) bind(ctx context.Context) error {
	if p.binding == nil && !p.needsBinding() {
		return nil
	}
	next, decision := p.desired()
	if next == nil {
		return nil
	}
	p.recordRuns(next, decision)
	p.rollouts.advance(p, next)
	err := p.confirmAdmission(ctx, next)
	if err == nil {
		err = p.rollouts.record(ctx, p, next)
	}
	if err != nil {
		return err
	}
	current := p.binding
	if current != nil {
		if err := p.withdraw(ctx, current, next); err != nil {
			return err
		}
	}
	switch {
	case current == nil:
		err = p.create(ctx, next)
	case !equality.Semantic.DeepEqual(current.Spec, next.Spec) || !equality.Semantic.DeepEqual(current.ObjectMeta, next.ObjectMeta):
		err = p.Client.Update(ctx, stored(next))
	default:
		p.decision = decision
		return nil
	}
	if err != nil {
		err = fmt.Errorf("writing the binding: %w", err)
		if apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
			// No retry will mend that, so the binding must say it.
			p.problem = err
		}
		return err
	}
	p.bindings.Put(p.key, next)
	p.binding, p.decision = next, decision
	p.announce(current)
	p.rollouts.written(p, current)
	return nil
}

// desired returns the binding as it should be, or nil if there cannot be one yet, and the scheduler's reasons if it ran.
func (p *pass) desired() (*binding.Binding, *placement.Decision) {
	next, accepted := p.accept()
	if next == nil {
		return nil, nil
	}
	queued := p.gated(next)
	if queued {
		// Its quota covers no copies for the sake of other objects.
		next.Spec.RequiredBy = nil
	} else if !p.frozen() {
		p.dependencies.require(p, next)
	}
	fleet := p.fleetFor(next, queued)
	if !accepted || p.blockedByQueue() || p.policy == nil || next.Spec.Placement == nil || !binding.ScheduledByHub(next) {
		binding.KeepClusters(next, p.read(), fleet)
		if accepted {
			p.quotas.enforce(p, next, p.binding, fleet, nil)
		}
		p.evictions.finish(p, next, nil)
		if queued {
			return next, p.queue.QueuedCondition(p.verdict, next)
		}
		return next, nil
	}
	p.autoscalers.adopt(p, next)
	before := next.Spec.Clusters
	standing := p.evictions.start(p, next, fleet)
	decision, err := p.scheduler.schedule(p, next, fleet)
	if err != nil {
		p.problem = err
		return p.binding, nil
	}
	decided := &decision
	if decision.Deferred {
		// The stored Scheduled condition stands until the clusters' capacity is known.
		decided = nil
	}
	p.quotas.enforce(p, next, standing, fleet, decided)
	p.evictions.move(p, next, before, decided)
	p.evictions.finish(p, next, decided)
	return next, decided
}

// fleetFor returns the fleet as the scheduler is to see it for b. If b is queued, its admission narrows both.
func (p *pass) fleetFor(b *binding.Binding, queued bool) binding.ScheduleInput {
	fleet := binding.ScheduleInput{
		Clusters: p.view.list,
		Progress: p.progress(p.key, b, p.view),
		Draining: binding.ReportedClusters(b).Union(withdrawal.DrainingClusters(p.entries(), b)).Difference(binding.ActiveClusters(b)),
	}
	if p.scheduledWith = fleet.Progress; queued {
		p.applyVerdict(b, &fleet)
	}
	return fleet
}

// accept returns a copy of the binding, or a new one, and whether it now stands for the template as it is.
func (p *pass) accept() (*binding.Binding, bool) {
	content, b := p.read(), p.binding
	// Another UID here is a cache that lags, as retire has found. Its event will follow.
	current := b == nil || b.DeletionTimestamp == nil && p.template != nil && b.Spec.Resource.UID == p.template.GetUID()
	if current && p.needsBinding() && p.problem == nil {
		edited := b.DeepCopy()
		if edited == nil {
			edited = p.standing()
		}
		binding.Accept(edited, content)
		p.noteDefinition(edited)
		binding.SetClaim(edited, p.holder())
		if p.policy != nil && !p.dormant {
			// The client decodes its answer into the binding, which must share nothing with the caches.
			binding.ApplyPolicy(edited, p.policy.DeepCopy())
		}
		p.problem = cmp.Or(p.stillCounted(edited), p.rollouts.revise(p, edited), p.scheduler.prepare(p, edited), p.dependencies.declare(p, edited))
		if p.problem == nil {
			return edited, true
		}
		p.staging.revised = nil
	}
	next, live := b.DeepCopy(), p.template != nil && p.template.GetDeletionTimestamp() == nil
	if next != nil && !p.frozen() && (current && live || !p.policies.Has(match.ClaimOn(next))) {
		binding.SetClaim(next, p.holder())
	}
	return next, false
}

// named returns the clusters that may have a copy on account of b. Besides those it wants, they are those that
// someone else took out of its spec: noticed against the previous pass or, after a restart, the stored status.
func (p *pass) named(b *binding.Binding) sets.Set[string] {
	before := binding.ReportedClusters(b)
	if p.last != nil && p.last.UID == b.UID {
		before = binding.WantedClusters(p.last)
	}
	return binding.WantedClusters(b).Union(before.Difference(withdrawal.ClustersOf(p.entries(), b.Spec.Resource.UID)))
}

// create stores a new binding under Karmada's name for it, unless another object's binding has that name.
func (p *pass) create(ctx context.Context, next *binding.Binding) error {
	err := p.Client.Create(ctx, stored(next))
	if !apierrors.IsAlreadyExists(err) {
		return err
	}
	holder := &binding.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: next.Namespace}}
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(next), stored(holder)); err != nil {
		return err
	}
	if binding.Key(holder) == p.key {
		if !released(holder) {
			p.bindings.Put(p.key, holder)
		}
		return err
	}
	next.Name = p.key.UniqueName()
	return p.Client.Create(ctx, stored(next))
}

// announce records the Events of a binding that was written.
func (p *pass) announce(before *binding.Binding) {
	if p.shadow || p.decision == nil || !p.decision.Scheduled() {
		return
	}
	if p.content.HasReplicas() {
		p.Recorder.Routine(p.template, "GetReplicasSucceed", fmt.Sprintf("The object asks for %d replicas.", p.binding.Spec.Replicas))
	}
	p.routine("SyncWorkSucceed", "Rendered a Work for each cluster.")
	if before != nil && equality.Semantic.DeepEqual(before.Spec.Clusters, p.binding.Spec.Clusters) {
		return
	}
	placements.Inc()
	message := "Placed on " + describe(p.binding.Spec.Clusters, p.content.HasReplicas())
	p.Recorder.Notable(p.template, "ScheduleBindingSucceed", message)
	p.Recorder.Routine(stored(p.binding), "ScheduleBindingSucceed", message)
}

func (p *pass) routine(reason, message string) {
	p.Recorder.Routine(p.template, reason, message)
	p.Recorder.Routine(stored(p.binding), reason, message)
}

func describe(targets []workv1alpha2.TargetCluster, withReplicas bool) string {
	const listed = 10
	var parts []string
	for _, target := range targets[:min(len(targets), listed)] {
		if withReplicas {
			target.Name += fmt.Sprintf(" (%d)", target.Replicas)
		}
		parts = append(parts, target.Name)
	}
	if len(targets) > listed {
		parts = append(parts, fmt.Sprintf("and %d more", len(targets)-listed))
	}
	return strings.Join(parts, ", ")
}

// stored returns b as the kind under which the API server keeps it. Both are the same memory.
func stored(b *binding.Binding) client.Object {
	if b.Namespace == "" {
		return (*workv1alpha2.ClusterResourceBinding)(b)
	}
	return b
}

// unified is the reverse of stored.
func unified(obj metav1.Object) *binding.Binding {
	if clusterScoped, ok := obj.(*workv1alpha2.ClusterResourceBinding); ok {
		return (*binding.Binding)(clusterScoped)
	}
	return obj.(*binding.Binding)
}
