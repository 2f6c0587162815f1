package propagation

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// followQuota keeps the copies of p.quota named: by its status, which its finalizer keeps, or by the Withdrawal.
func (p *pass) followQuota(ctx context.Context) error {
	if p.quota == nil {
		return nil
	}
	assigned := sets.KeySet(quota.Assignments(p.quota))
	if len(assigned) > 0 && (p.binding != nil || p.needsBinding()) {
		p.holdRival(assigned)
	}
	if dropped := quota.RecordedClusters(p.quota).Difference(assigned); len(dropped) > 0 {
		spec := p.withdrawalSpec(quota.CopyKind.GroupVersion().String())
		if p.withdrawal != nil {
			spec.LastPlacement = p.withdrawal.Spec.LastPlacement
		}
		// The generation keeps the confirmation of an earlier removal from passing for this one.
		entry := withdrawal.Entry{TemplateUID: p.quota.UID, BindingGeneration: p.quota.Generation}
		if entry.Cause = workv1alpha1.CausePlacement; p.quota.DeletionTimestamp != nil {
			entry.Cause = workv1alpha1.CauseTemplateDeleted
		}
		spec.Entries = withdrawal.Add(spec.Entries, entry, dropped, p.view.byName)
		if err := p.saveWithdrawal(ctx, spec); err != nil {
			return err
		}
	}
	if p.quota.DeletionTimestamp != nil {
		return p.releaseQuota(ctx)
	}
	return p.writeQuotaStatus(ctx)
}

// holdRival stops a propagated ResourceQuota that has the name of p.quota. Its copies stay, and it gets no more.
func (p *pass) holdRival(assigned sets.Set[string]) {
	p.problem = fmt.Errorf("the FederatedResourceQuota %s assigns ResourceQuotas of the same name; rename one of the two", p.key.Name)
	if taken := assigned.Intersection(binding.WantedClusters(p.binding)); len(taken) > 0 {
		p.Recorder.Warning(p.quota, "SyncWorkFailed",
			fmt.Sprintf("A policy has placed a ResourceQuota of the same name on %v; rename one of the two.", sets.List(taken)))
	}
}

func (p *pass) releaseQuota(ctx context.Context) error {
	next := p.quota.DeepCopy()
	controllerutil.RemoveFinalizer(next, flotillav1alpha1.QuotaFinalizer)
	patch := client.MergeFromWithOptions(p.quota, client.MergeFromWithOptimisticLock{})
	if err := p.Client.Patch(ctx, next, patch); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("releasing the quota: %w", err)
	}
	p.quotas.all.Delete(p.key, p.quota)
	p.quota = nil
	return nil
}

func (p *pass) writeQuotaStatus(ctx context.Context) error {
	before := p.quota
	status := quota.Status(before, p.Quotas.Used(p.key.Namespace), p.reports(p.key, nil, p.view).Works, p.view.byName)
	if equality.Semantic.DeepEqual(before.Status, status) {
		return nil
	}
	next := before.DeepCopy()
	next.Status = *status.DeepCopy()
	if err := p.Client.Status().Update(ctx, next); err != nil {
		if !raced(err) {
			p.Recorder.Warning(before, "AggregateStatusFailed", err.Error())
		}
		return fmt.Errorf("writing the quota's status: %w", err)
	}
	p.quotas.all.Put(p.key, next)
	p.quota = next
	if !quota.RecordedClusters(before).Equal(quota.RecordedClusters(next)) || !equality.Semantic.DeepEqual(before.Status.Overall, status.Overall) {
		p.Recorder.Routine(next, "SyncWorkSucceed", "Rendered a Work for each assignment.")
	}
	p.Recorder.Routine(next, "AggregateStatusSucceed", "Gathered the clusters' reports.")
	p.Recorder.Routine(next, "CollectOverallStatusSucceed", "Summed the namespace's usage.")
	return nil
}

// reported takes a member's report on an assignment to its quota.
func (q *quotas) reported(key object.Key, before, after *workv1alpha1.Work) {
	q.recount(key)
	source := q.source(key)
	if source == nil || after.Labels[policyv1alpha1.QuotaNameLabel] == "" {
		return
	}
	q.wake(key)
	was := meta.FindStatusCondition(before.Status.Conditions, workv1alpha1.ConditionApplied)
	is := meta.FindStatusCondition(after.Status.Conditions, workv1alpha1.ConditionApplied)
	if is != nil && is.Status == metav1.ConditionFalse && (was == nil || was.Message != is.Message) {
		q.c.Recorder.Warning(source, "SyncWorkFailed", workstore.ClusterOf(after)+": "+is.Message)
	}
}
