package reconcile

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	resources "k8s.io/apiserver/pkg/quota/v1"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
)

// enforceQuota keeps a binding within its namespace's quotas. baseline is the stored binding, if any, with the shares
// that this reconcile restores. decision is nil if the binding was not scheduled; its template can still have grown.
func (s *scope) enforceQuota(next, baseline *binding.Binding, in binding.ScheduleInput, decision *placement.Decision) {
	baseline = s.setCharge(next, baseline)
	budget, limited := s.budget(baseline)
	if !limited {
		return
	}
	if baseline != nil {
		// This charges restored shares unchecked, and whatever somebody else has written since the last reconcile.
		budget.Ledger.Commit(s.Key, baseline, budget.Usage(baseline))
	}
	held, rejection := budget.ReserveOrRevert(next, s.Content, in, decision)
	if rejection == nil {
		return
	}
	if decision == nil {
		s.Problem = rejection
		return
	}
	if held {
		s.AddEvent(Warning, s.Template, "ApplyPolicyFailed", rejection.Error())
	} else if len(next.Spec.Clusters) < len(budget.Baseline.Spec.Clusters) {
		s.replaceLostShares(next, budget, in)
	}
	*decision = quota.RejectedDecision(*decision, next, rejection)
}

// replaceLostShares places the replicas of clusters that were left, so that a workload which waits to grow still fails over.
func (s *scope) replaceLostShares(next *binding.Binding, budget quota.Budget, in binding.ScheduleInput) {
	trial := budget.AtCurrentSize(next)
	if trial == nil {
		return
	}
	decision, err := s.ledgers.Scheduler.Schedule(s.Key, trial, s.Content, in)
	if err == nil && decision.Scheduled() && budget.Ledger.Reserve(s.Key, budget.Usage(trial)) == nil {
		next.Annotations, next.Spec.Clusters, next.Spec.Retired = trial.Annotations, trial.Spec.Clusters, trial.Spec.Retired
	}
}

// budget returns false if no quota limits the object. baseline is nil if it has no binding yet.
func (s *scope) budget(baseline *binding.Binding) (quota.Budget, bool) {
	if s.Key.Namespace == "" || s.ledgers.Usage.Unlimited(s.Key.Namespace) {
		return quota.Budget{}, false
	}
	if baseline == nil {
		baseline = binding.New(s.Template, s.LastPlacement())
	}
	usage := func(b *binding.Binding) corev1.ResourceList { return s.ledgers.UsageOf(&s.Snapshot, b) }
	return quota.Budget{Ledger: s.ledgers.Usage, Key: s.Key, Baseline: baseline, Usage: usage}, true
}

// Charged reports whether a binding, which may be nil, has pods that request something.
func Charged(b *binding.Binding) bool {
	return b != nil && b.Namespace != "" && (b.Spec.ReplicaRequirements != nil || len(b.Spec.Components) > 0 || b.Annotations[quota.ChargeAnnotation] != "")
}

// UsageOf returns what a binding of an object, which may be nil, counts for in its namespace's quotas.
func (l *Ledgers) UsageOf(in *Snapshot, b *binding.Binding) corev1.ResourceList {
	switch {
	case !Charged(b):
		return nil
	case len(l.Usage.LimitedResources(b.Namespace)) == 0:
		return quota.Usage(b, in.Progress(b))
	}
	nodes := func(cluster string, claim *workv1alpha2.NodeClaim) int64 {
		return l.Scheduler.Capacity.Cluster(cluster).CountNodes(claim)
	}
	return quota.Members{Items: in.Reports(b).Items(), Nodes: nodes}.Usage(b, in.Progress(b))
}

// setCharge gives a binding that has accepted its template the Charge of that. It returns baseline, which may be nil.
func (s *scope) setCharge(next, baseline *binding.Binding) *binding.Binding {
	if len(s.ledgers.Usage.LimitedResources(s.Key.Namespace)) == 0 {
		quota.Charge{}.SetOn(next)
		return baseline
	}
	charge, err := quota.NewCharge(s.Content)
	s.Problem = cmp.Or(s.Problem, err)
	if baseline != nil && baseline.Spec.TemplateHash == next.Spec.TemplateHash && !Charged(baseline) {
		// It ran before there was a quota, so it is no growth.
		baseline = baseline.DeepCopy()
		charge.SetOn(baseline)
	}
	if baseline != nil {
		if lasting := charge.After(baseline, next); lasting.Earlier != nil && !s.podsReplaced(baseline) {
			charge = lasting
		}
	}
	charge.SetOn(next)
	return baseline
}

// podsReplaced reports whether every copy of b runs the template as it is now, and nothing earlier.
func (s *scope) podsReplaced(b *binding.Binding) bool {
	if s.last == nil || s.last.Spec.TemplateHash != s.Content.Hash {
		return false
	}
	reports := s.Reports(b)
	return !slices.ContainsFunc(reports.Items(), func(item workv1alpha2.AggregatedStatusItem) bool {
		work := reports.Works[item.ClusterName]
		if work == nil || !item.Applied {
			return true
		}
		sent, _ := work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
		return !interpreter.Replaced(sent, item.Status)
	})
}

// announceConcurrency tells a CronJob's owner that its copies do not have the concurrencyPolicy that it asks for.
func (s *scope) announceConcurrency() {
	if s.Key.GroupKind() != interpreter.CronJobKind || s.Template == nil || !Charged(s.Binding) ||
		Charged(s.last) && s.last.Generation == s.Binding.Generation {
		return
	}
	policy, _, _ := unstructured.NestedString(s.Template.Object, "spec", "concurrencyPolicy")
	limited := resources.Mask(quota.ChargeOf(s.Binding).Requests, s.ledgers.Usage.LimitedResources(s.Key.Namespace))
	if policy == string(batchv1.AllowConcurrent) && len(limited) > 0 {
		s.AddEvent(Warning, s.Template, "ConcurrencyLimited", "The namespace's FederatedResourceQuota counts one run on each cluster, "+
			"so the copies have the concurrencyPolicy Forbid in place of Allow.")
	}
}
