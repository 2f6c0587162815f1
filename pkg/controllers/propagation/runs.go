package propagation

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// countRuns stores what the copies that are stopping have done, before the rest of the job is placed. Their agents
// delete them only once it is stored, so no crash loses it.
func (p *pass) countRuns(ctx context.Context) error {
	b := p.binding
	if b == nil || len(b.Spec.Runs) == 0 {
		return nil
	}
	next, all := b.DeepCopy(), p.reports(p.key, b, p.view).Works
	present := binding.WantedClusters(b).Union(withdrawal.PendingClusters(p.entries(), b.Spec.Resource.UID))
	binding.CountRuns(next, func(name string) binding.LastStatus {
		work, cluster := all[name], p.view.byName[name]
		last := binding.LastStatus{Final: cluster == nil || !present.Has(name)}
		if work != nil && p.ofBinding(work) {
			if copies := work.Status.ManifestStatuses; len(copies) > 0 {
				last.Report = copies[0]
			}
			last.Final = last.Final || confirmed(work) || deleting(work)
		}
		return last
	})
	if interpreter.LongRunning(p.template) {
		next.Spec.Runs = nil
	}
	if p.summarizeRuns(next); equality.Semantic.DeepEqual(b.Spec, next.Spec) {
		return nil
	}
	if err := p.Client.Update(ctx, stored(next)); err != nil {
		return fmt.Errorf("writing the last status of a copy: %w", err)
	}
	p.bindings.Put(p.key, next)
	p.binding = next
	return nil
}

// uncounted reports whether the binding has yet to store the last status of a Work's copy.
func (p *pass) uncounted(work *workv1alpha1.Work) bool {
	return binding.Stopping(p.binding, workstore.ClusterOf(work)) && p.ofBinding(work)
}

// ofBinding tells the Works of the binding's template from those of an earlier object of its name.
func (p *pass) ofBinding(work *workv1alpha1.Work) bool {
	cluster := p.view.byName[workstore.ClusterOf(work)]
	return cluster != nil && work.UID == binding.DerivedID(p.binding.Spec.Resource.UID, cluster.UID)
}

// deleting reports whether an agent has begun the deletion that a Work asks for.
func deleting(work *workv1alpha1.Work) bool {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	return applied != nil && applied.Reason == workv1alpha1.ReasonDeleting && applied.ObservedGeneration == work.Generation
}

// recordRuns notes the copies that next leaves, and has a job stop on one member before it goes on on another.
// decision may be nil.
func (p *pass) recordRuns(next *binding.Binding, decision *placement.Decision) {
	if next == p.binding || !interpreter.Ends(p.key.GroupKind()) || p.content.Retriable() {
		return
	}
	before := p.standing()
	var items []workv1alpha2.AggregatedStatusItem
	if len(p.scheduledWith) > 0 && !binding.ActiveClusters(next).IsSuperset(binding.ActiveClusters(before)) {
		items = p.reports(p.key, before, p.view).Items()
	}
	binding.RecordRemovedCopies(next, before, p.content, p.scheduledWith, items, p.content.RunsToCompletion() || p.gated(next))
	awaited := binding.AwaitLastStatus(next, before, p.view.byName, failover.ClusterLost)
	p.summarizeRuns(next)
	p.tidyResumption(next)
	if awaited == "" || decision == nil {
		return
	}
	decision.Clusters, decision.Verdicts = next.Spec.Clusters, slices.Clone(decision.Verdicts)
	decision.Reason = workv1alpha2.ReasonUnschedulable
	decision.Message = binding.AwaitingMessage(awaited)
	for i := range decision.Verdicts {
		if verdict := &decision.Verdicts[i]; verdict.Chosen && !binding.HasCluster(next, verdict.Cluster) {
			verdict.Chosen, verdict.Rule, verdict.Message = false, placement.RuleJob, "would be chosen, but "+awaited+" has to stop its copy first"
		}
	}
}
