package explain

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// The rules for copies that the scheduler has no part in.
const (
	ruleDependency = "dependency"
	ruleNamespace  = "namespace"
	ruleAssignment = "assignment"
)

func clusterReference(name string) Reference {
	return Reference{APIVersion: clusterv1alpha1.GroupVersion.String(), Kind: "Cluster", Name: name}
}

// currentPlacement returns what the scheduler decides now, if that is what the binding has. It is not while a quota rejects the
// result, capacity is unknown, or the write is still to come.
func (s *builder) currentPlacement() *placement.Explanation {
	if s.Placement == nil || s.Placement.Deferred {
		return nil
	}
	stored := meta.FindStatusCondition(s.Binding.Status.Conditions, workv1alpha2.ConditionScheduled)
	shares := sharesOf(s.Binding)
	differs := func(target workv1alpha2.TargetCluster) bool {
		share := shares[target.Name]
		return share == nil || share.Replicas != target.Replicas
	}
	if stored != nil && stored.Reason == workv1alpha2.ReasonQuotaExceeded ||
		len(shares) != len(s.Placement.Clusters) || slices.ContainsFunc(s.Placement.Clusters, differs) {
		return nil
	}
	return s.Placement
}

func sharesOf(b *binding.Binding) map[string]*workv1alpha2.TargetCluster {
	shares := map[string]*workv1alpha2.TargetCluster{}
	if b != nil {
		for i, share := range b.Spec.Clusters {
			shares[share.Name] = &b.Spec.Clusters[i]
		}
	}
	return shares
}

// verdicts returns the scheduler's, by cluster: those of now, or else those that the binding has stored.
func (s *builder) verdicts() map[string]placement.Verdict {
	verdicts := map[string]placement.Verdict{}
	switch live, b := s.currentPlacement(), s.Binding; {
	case live != nil:
		s.Term = live.AffinityName
		for _, term := range live.SkippedTerms {
			s.PassedOver = append(s.PassedOver, reviewv1alpha1.PassedTerm(term))
		}
		for _, verdict := range live.Verdicts {
			verdicts[verdict.Cluster] = verdict
		}
	case b != nil && len(s.Standings) > 0 && binding.ScheduledByHub(b):
		s.Term = b.Status.SchedulerObservingAffinityName
		for _, group := range b.Status.Verdicts {
			for _, name := range group.Clusters {
				if s.Fleet[name] != nil {
					verdicts[name] = placement.Verdict{Cluster: name, Chosen: group.Chosen, Rule: group.Rule, Message: group.Message}
				}
			}
		}
	}
	return verdicts
}

// addClusters shows every cluster to a reader of the binding, whose status names them all. What is read from a
// Cluster itself needs the right to that one.
func (s *builder) addClusters() {
	verdicts, copies, shares, live := s.verdicts(), s.copies(), sharesOf(s.Binding), s.currentPlacement()
	required := binding.RequiredClusters(cmp.Or(s.Binding, &binding.Binding{}))
	for _, name := range sets.List(sets.KeySet(verdicts).Union(sets.KeySet(copies))) {
		// Each denial costs the authorizer a scan of its bindings, so it is asked only where the answer matters.
		readable := func() bool { return s.mayRead(clusterReference(name)) }
		if s.Binding == nil && !s.wasBound(copies[name]) && !readable() {
			s.Withheld.Clusters++
			continue
		}
		item, share := reviewv1alpha1.ClusterStanding{Name: name, Copy: copies[name]}, shares[name]
		verdict, judged := verdicts[name]
		if judged = judged && verdict.Chosen == (share != nil); !judged || !verdict.Chosen {
			verdict = s.fallbackVerdict(name, verdict, judged, share != nil, required.Has(name))
		}
		item.Chosen, item.Rule, item.Message = verdict.Chosen, verdict.Rule, verdict.Message
		if share != nil && s.Counted {
			item.Replicas, item.Completions = new(share.Replicas), share.Completions
		}
		if live != nil {
			detail := live.Details[name]
			if item.Weight = detail.Weight; detail.AvailableReplicas != nil && readable() {
				item.Room = detail.AvailableReplicas
			}
			if !item.Chosen && detail.Unmet != "" && readable() {
				item.Message += ": " + detail.Unmet
			}
		}
		if item.Copy != nil && item.Copy.State == reviewv1alpha1.CopyUnreachable && s.Fleet[name] != nil && readable() {
			if ready := meta.FindStatusCondition(s.Fleet[name].Status.Conditions, clusterv1alpha1.ConditionReady); ready != nil {
				item.Copy.Message += ": " + ready.Message
			}
		}
		s.Clusters = append(s.Clusters, item)
	}
}

// wasBound reports whether a copy is retained, and the reader could read the binding that used to name its cluster.
func (s *builder) wasBound(report *reviewv1alpha1.CopyReport) bool {
	key := s.Subject.Key
	return report != nil && report.State == reviewv1alpha1.CopyRetained &&
		s.mayRead(scoped(workv1alpha2.GroupVersion, "ResourceBinding", key.Namespace, key.BindingName()))
}

// fallbackVerdict returns the verdict on a cluster that the scheduler has rejected, or has not judged as it now is.
func (s *builder) fallbackVerdict(name string, verdict placement.Verdict, judged, hasShare, required bool) placement.Verdict {
	work := s.Works[name]
	staying := work != nil && work.DeletionTimestamp == nil
	switch {
	case hasShare:
		return placement.Verdict{Chosen: true, Rule: placement.RuleKept, Message: "keeps its copy, as the object is not being scheduled"}
	case required:
		return placement.Verdict{Chosen: true, Rule: ruleDependency, Message: "has an object that needs this one"}
	case staying && s.Assigned:
		return placement.Verdict{Chosen: true, Rule: ruleAssignment, Message: "named in staticAssignments"}
	case staying && s.Template != nil && render.IsAutoPropagated(s.Template):
		return placement.Verdict{Chosen: true, Rule: ruleNamespace, Message: "every cluster gets a Namespace"}
	case judged:
		return verdict
	case staying && s.Binding != nil:
		return placement.Verdict{Rule: placement.RuleEviction, Message: "the object is being evicted from it"}
	}
	return placement.Verdict{Rule: placement.RuleLifecycle, Message: "no longer meant to have a copy"}
}
