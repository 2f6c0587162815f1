package propagation

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/placement"
	"github.com/flotilla-federation/flotilla/internal/withdrawal"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// bind makes the binding follow the template, the policy and the fleet, in one write.
func (p *pass) bind(ctx context.Context) error {
	if p.binding == nil && p.policy == nil {
		return nil
	}
	next, decision, err := p.desired()
	if err != nil {
		return err
	}
	current := p.binding
	if current != nil {
		if err := p.withdraw(ctx, current, p.named(current).Difference(binding.Wanted(next)), false, nil); err != nil {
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
		return fmt.Errorf("writing the binding: %w", err)
	}
	p.bindings.Put(p.key, next)
	p.binding, p.decision = next, decision
	p.announce(current)
	return nil
}

// desired returns the binding as it should be, and the scheduler's reasons if it ran.
func (p *pass) desired() (*binding.Binding, *placement.Decision, error) {
	content, err := p.read()
	if err != nil {
		return nil, nil, err
	}
	next := p.binding.DeepCopy()
	if next == nil {
		var last *flotillav1alpha1.LastPlacement
		if p.withdrawal != nil {
			last = p.withdrawal.Spec.LastPlacement.DeepCopy()
		}
		next = binding.New(p.template, last)
	}
	// Another UID here is a cache that lags, as retire has found. Its event will follow.
	accepts := p.policy != nil && next.DeletionTimestamp == nil && (p.binding == nil || next.Spec.Resource.UID == p.template.GetUID())
	if accepts {
		// The client decodes its answer into the binding, which must share nothing with the caches.
		binding.Accept(next, content, p.policy.DeepCopy())
	} else if p.policy == nil && (p.template != nil && p.template.GetDeletionTimestamp() == nil || !p.policies.Has(match.ClaimOn(next))) {
		binding.SetClaim(next, match.Claim{})
	}

	fleet := binding.Fleet{
		Clusters: p.view.list,
		Progress: p.reports(p.key, next, p.view).Progress(),
		Draining: binding.Reported(next).Union(withdrawal.Pending(p.entries(), next.Spec.Resource.UID)).Difference(binding.Wanted(next)),
	}
	if !accepts || !binding.SelfScheduled(next) {
		binding.Keep(next, content, fleet)
		return next, nil, nil
	}
	decision, err := binding.Schedule(next, content, fleet)
	return next, &decision, err
}

// named returns the clusters that may have a copy on account of b. Besides those it wants, they are those that
// someone else took out of its spec: noticed against the previous pass or, after a restart, the stored status.
func (p *pass) named(b *binding.Binding) sets.Set[string] {
	before := binding.Reported(b)
	if p.last != nil && p.last.UID == b.UID {
		before = binding.Wanted(p.last)
	}
	return binding.Wanted(b).Union(before.Difference(withdrawal.Pending(p.entries(), b.Spec.Resource.UID)))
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
		return err
	}
	next.Name = p.key.UniqueName()
	return p.Client.Create(ctx, stored(next))
}

// announce records the Events of a binding that was written.
func (p *pass) announce(before *binding.Binding) {
	if p.decision == nil || !p.decision.Scheduled() {
		return
	}
	if p.content.Workload != nil {
		p.Recorder.Routine(p.template, "GetReplicasSucceed", fmt.Sprintf("The object asks for %d replicas.", p.binding.Spec.Replicas))
	}
	p.routine("SyncWorkSucceed", "Rendered a Work for each cluster.")
	if before != nil && equality.Semantic.DeepEqual(before.Spec.Clusters, p.binding.Spec.Clusters) {
		return
	}
	placements.Inc()
	message := "Placed on " + describe(p.binding.Spec.Clusters, p.content.Workload != nil)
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
