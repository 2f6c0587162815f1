package reconcile

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/customkind"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// countRuns stores what the copies that are stopping have done, before the rest of the job is placed. Their agents
// delete them only once it is stored, so no crash loses it.
func (s *scope) countRuns() error {
	b := s.Binding
	if b == nil || len(b.Spec.Runs) == 0 {
		return nil
	}
	next, works := b.DeepCopy(), s.Reports(b).Works
	present := binding.WantedClusters(b).Union(withdrawal.PendingClusters(s.Entries(), b.Spec.Resource.UID))
	binding.CountRuns(next, func(name string) binding.LastStatus {
		last := binding.LastStatus{Final: s.Clusters.ByName[name] == nil || !present.Has(name)}
		if work := works[name]; work != nil && s.ofBinding(work) {
			if copies := work.Status.ManifestStatuses; len(copies) > 0 {
				last.Report = copies[0]
			}
			last.Final = last.Final || deletion.Confirmed(work) || deleting(work)
		}
		return last
	})
	if interpreter.LongRunning(s.Template) {
		next.Spec.Runs = nil
	}
	if s.summarizeRuns(next); equality.Semantic.DeepEqual(b.Spec, next.Spec) {
		return nil
	}
	return s.write(SaveBinding{next}, "writing the last status of a copy")
}

// uncounted reports whether the binding has yet to store the last status of a Work's copy.
func (s *scope) uncounted(work *workv1alpha1.Work) bool {
	return binding.Stopping(s.Binding, workstore.ClusterOf(work)) && s.ofBinding(work)
}

// ofBinding tells the Works of the binding's template from those of an earlier object of its name.
func (s *scope) ofBinding(work *workv1alpha1.Work) bool {
	cluster := s.Clusters.ByName[workstore.ClusterOf(work)]
	return cluster != nil && work.UID == binding.DerivedID(s.Binding.Spec.Resource.UID, cluster.UID)
}

// deleting reports whether an agent has begun the deletion that a Work asks for.
func deleting(work *workv1alpha1.Work) bool {
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1alpha1.ConditionApplied)
	return applied != nil && applied.Reason == workv1alpha1.ReasonDeleting && applied.ObservedGeneration == work.Generation
}

// recordRuns notes the copies that next leaves, and has a job stop on one member before it goes on on another.
// decision may be nil.
func (s *scope) recordRuns(next *binding.Binding, decision *placement.Decision) {
	if next == s.Binding || !interpreter.Ends(s.Key.GroupKind()) || s.Content.Retriable() {
		return
	}
	before := s.currentBinding()
	var items []workv1alpha2.AggregatedStatusItem
	if len(s.scheduledWith) > 0 && !binding.ActiveClusters(next).IsSuperset(binding.ActiveClusters(before)) {
		items = s.Reports(before).Items()
	}
	binding.RecordRemovedCopies(next, before, s.Content, s.scheduledWith, items, s.Content.RunsToCompletion() || s.queued(next))
	awaited := binding.AwaitLastStatus(next, before, s.Clusters.ByName, failover.ClusterLost)
	s.summarizeRuns(next)
	s.pruneResumeOn(next)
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

// summarizeRuns cuts down the statuses in the spec of a binding that is about to be stored.
func (s *scope) summarizeRuns(next *binding.Binding) {
	for i, run := range next.Spec.Runs {
		next.Spec.Runs[i].Status = s.ledgers.SummaryOf(next).Of(run.Status)
	}
}

// SummaryOf returns how much of its copies' status a binding may show, or nil for all of it.
func (l *Ledgers) SummaryOf(b *binding.Binding) *customkind.Summary {
	return l.Kinds.Summary(KindOf(b.Spec.Resource), failover.PreservedPaths(b.Spec.Failover))
}
