package propagation

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/kube/assumecache"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

// Changes of usage within this time share one write of a quota's status, and one retry of what it refused.
const usageDelay = 250 * time.Millisecond

// quotas holds the FederatedResourceQuotas.
type quotas struct {
	c   *Controller
	all *assumecache.Cache[*quota.Quota]
}

func newQuotas(c *Controller) *quotas { return &quotas{c: c, all: assumecache.New[*quota.Quota]()} }

func (q *quotas) hooks() hooks {
	return hooks{
		watches:   watches{&quota.Quota{}: q.changed},
		bound:     q.settle,
		reported:  q.reported,
		published: q.announce,
		unbound:   q.all.Keys,
		run:       func(context.Context) { q.c.Quotas.MarkSynced(q.wake) },
	}
}

func (q *quotas) wake(keys ...object.Key) {
	q.c.specQueue.AddWithOpts(priorityqueue.AddOpts{After: usageDelay}, keys...)
}

func (q *quotas) changed(obj metav1.Object, deleted bool) {
	source := obj.(*quota.Quota)
	key := quota.Key(source)
	defer q.review(key.Namespace, q.c.Quotas.LimitedResources(key.Namespace))
	if deleted || source.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(source, flotillav1alpha1.QuotaFinalizer) {
		q.c.Quotas.SetLimits(key, nil)
		q.all.Delete(key, source)
	} else {
		q.c.Quotas.SetLimits(key, quota.Limits(source))
		if _, news := q.all.Put(key, source); !news {
			return
		}
	}
	q.c.specQueue.AddWithOpts(q.c.urgency(), key)
}

// review gives a namespace's objects a pass if its quotas now limit other resources than before.
func (q *quotas) review(namespace string, before []corev1.ResourceName) {
	if !slices.Equal(before, q.c.Quotas.LimitedResources(namespace)) {
		q.c.enqueueAll(slices.DeleteFunc(q.c.bindings.Keys(), func(key object.Key) bool { return key.Namespace != namespace }))
	}
}

// source returns the quota whose assignments are copies of this object, or nil.
func (q *quotas) source(key object.Key) *quota.Quota { return q.all.Get(key) }

func (q *quotas) settle(key object.Key, b *binding.Binding) {
	q.c.Quotas.Commit(key, b, q.usage(key, b))
}

// budget returns false if no quota limits the object. standing is nil if it has no binding yet.
func (q *quotas) budget(p *pass, standing *binding.Binding) (quota.Budget, bool) {
	if p.key.Namespace == "" || p.Quotas.Unlimited(p.key.Namespace) {
		return quota.Budget{}, false
	}
	if standing == nil {
		var last *flotillav1alpha1.LastPlacement
		if p.withdrawal != nil {
			last = p.withdrawal.Spec.LastPlacement
		}
		standing = binding.New(p.template, last)
	}
	usage := func(b *binding.Binding) corev1.ResourceList { return q.usage(p.key, b) }
	return quota.Budget{Ledger: p.Quotas, Key: p.key, Baseline: standing, Usage: usage}, true
}

// enforce keeps a binding within its namespace's quotas. standing is the stored binding, if any, with the shares that
// this pass resumes. decision is nil if the binding was not scheduled; its template can still have grown.
func (q *quotas) enforce(p *pass, next, standing *binding.Binding, fleet binding.ScheduleInput, decision *placement.Decision) {
	standing = q.charge(p, next, standing)
	budget, limited := q.budget(p, standing)
	if !limited {
		return
	}
	if standing != nil {
		// This charges resumed shares unchecked, and whatever somebody else has written since the last pass.
		q.settle(p.key, standing)
	}
	held, refusal := budget.ReserveOrRevert(next, p.content, fleet, decision)
	if refusal == nil {
		return
	}
	if decision == nil {
		p.problem = refusal
		return
	}
	if held {
		p.Recorder.Warning(p.template, "ApplyPolicyFailed", refusal.Error())
	} else if len(next.Spec.Clusters) < len(budget.Baseline.Spec.Clusters) {
		q.refill(p, next, budget, fleet)
	}
	*decision = quota.RejectedDecision(*decision, next, refusal)
}

// refill places the replicas of clusters that were left, so that a workload which waits to grow still fails over.
func (q *quotas) refill(p *pass, next *binding.Binding, budget quota.Budget, fleet binding.ScheduleInput) {
	trial := budget.AtCurrentSize(next)
	if trial == nil {
		return
	}
	if decision, err := p.scheduler.schedule(p, trial, fleet); err == nil && decision.Scheduled() && p.Quotas.Reserve(p.key, q.usage(p.key, trial)) == nil {
		next.Annotations, next.Spec.Clusters, next.Spec.Retired = trial.Annotations, trial.Spec.Clusters, trial.Spec.Retired
	}
}
