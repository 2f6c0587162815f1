package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

var errUncounted = errors.New("the object's replicas are divided, but the hub can no longer count them; " +
	"restore its replica script, scale subresource or count, or make its policy Duplicated")

// bind makes the binding follow the template, the policy and the clusters, in one write.
func (s *scope) bind() error {
	if s.Binding == nil && !s.needsBinding() {
		return nil
	}
	next, decision := s.desiredBinding()
	if next == nil {
		return nil
	}
	s.recordRuns(next, decision)
	s.advanceRollout(next)

	if err := s.confirmAdmission(next); err != nil {
		return err
	}
	if err := s.saveRevision(next); err != nil {
		return err
	}
	before := s.Binding
	if before != nil {
		if err := s.withdrawDropped(next); err != nil {
			return err
		}
		if equality.Semantic.DeepEqual(before.Spec, next.Spec) && equality.Semantic.DeepEqual(before.ObjectMeta, next.ObjectMeta) {
			s.Decision = decision
			return nil
		}
	}
	if err := s.write(SaveBinding{next}, "writing the binding"); err != nil {
		if apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err) {
			// No retry will mend that, so the binding must say it.
			s.Problem = err
		}
		return err
	}
	s.Decision = decision
	s.announcePlacement(before)
	s.announceRollout(before)
	return nil
}

// needsBinding reports whether the template should have a binding: a policy selects it, or another object depends on it.
// In a namespace that is being deleted, its copies wait for its own deletion.
func (s *scope) needsBinding() bool {
	return s.namespaceTerminating() || s.Policy != nil && s.activation != match.Dormant || s.live() && s.required()
}

// currentBinding returns the stored binding or else, for a template that exists, the one that is to come back or an empty one.
func (s *scope) currentBinding() *binding.Binding {
	if s.Binding != nil {
		return s.Binding
	}
	return binding.New(s.Template, s.LastPlacement())
}

// accept returns a copy of the binding, or a new one, and whether it now stands for the template as it is.
func (s *scope) accept() (*binding.Binding, bool) {
	content, b := s.read(), s.Binding
	// Another UID here is a cache that lags, as retire has found. Its event will follow.
	current := b == nil || b.DeletionTimestamp == nil && s.HasBinding()
	if current && s.needsBinding() && s.Problem == nil {
		next := b.DeepCopy()
		if next == nil {
			next = s.currentBinding()
		}
		binding.Accept(next, content)
		if name := s.ledgers.Kinds.Definition(s.Key.GroupKind()); name != "" {
			// This lets the binding of a custom resource outlive the hub's knowledge of its kind.
			metav1.SetMetaDataAnnotation(&next.ObjectMeta, flotillav1alpha1.DefinitionAnnotation, name)
		}
		binding.SetClaim(next, s.Claim())
		if s.Policy != nil && !s.Dormant {
			// The client decodes its answer into the binding, which must share nothing with the caches.
			binding.ApplyPolicy(next, s.Policy.DeepCopy())
		}
		next.Spec.WorkloadAffinityGroups = binding.AffinityGroups(next, s.Template)
		if s.Problem = cmp.Or(s.checkCounted(next), s.revise(next), s.setPriority(next), s.declareDependencies(next)); s.Problem == nil {
			return next, true
		}
		s.revision.revised = nil
	}
	next := b.DeepCopy()
	if next != nil && !s.namespaceTerminating() && (current && s.live() || !s.ledgers.Policies.Has(match.ClaimOn(next))) {
		binding.SetClaim(next, s.Claim())
	}
	return next, false
}

// checkCounted keeps the shares of a divided workload from turning into whole copies, unless its policy asks for that.
func (s *scope) checkCounted(next *binding.Binding) error {
	if b := s.Binding; b != nil && b.Spec.Replicas > 0 && binding.Divided(b) && binding.Divided(next) && !s.Content.HasReplicas() {
		return errUncounted
	}
	return nil
}

func (s *scope) setPriority(next *binding.Binding) error {
	if s.Policy == nil || s.Dormant {
		return nil
	}
	wanted := s.Policy.Spec.SchedulePriority
	if next.Spec.SchedulePriority = nil; wanted == nil {
		return nil
	}
	class := s.ledgers.PriorityClasses.Get(object.Key{Name: wanted.PriorityClassName})
	if class == nil {
		return fmt.Errorf("the PriorityClass %q of the policy's schedulePriority does not exist on the hub", wanted.PriorityClassName)
	}
	next.Spec.SchedulePriority = &workv1alpha2.SchedulePriority{Priority: class.Value}
	return nil
}

// desiredBinding returns the binding as it should be, or nil if there cannot be one yet, and the scheduler's reasons if it ran.
func (s *scope) desiredBinding() (*binding.Binding, *placement.Decision) {
	next, accepted := s.accept()
	if next == nil {
		return nil, nil
	}
	if s.queued(next) {
		// Its quota covers no copies for the sake of other objects.
		next.Spec.RequiredBy = nil
	} else if !s.namespaceTerminating() {
		s.setRequiredBy(next)
	}
	in := s.scheduleInput(next)
	if !accepted || !s.schedulable(next) {
		binding.KeepClusters(next, s.read(), in)
		if accepted {
			s.enforceQuota(next, s.Binding, in, nil)
		}
		s.finishEvictions(next, nil)
		if s.queued(next) {
			return next, s.Queue.QueuedCondition(s.Verdict, next)
		}
		return next, nil
	}
	s.adoptCounts(next)
	before := next.Spec.Clusters
	baseline := s.startEvictions(next, in)
	result, err := s.ledgers.Scheduler.Schedule(s.Key, next, s.Content, in)
	if err != nil {
		s.Problem = err
		return s.Binding, nil
	}
	decision := &result
	if s.deferred = decision.Deferred; s.deferred {
		// The stored Scheduled condition stands until the clusters' capacity is known.
		decision = nil
	}
	s.enforceQuota(next, baseline, in, decision)
	s.startMoves(next, before, decision)
	s.finishEvictions(next, decision)
	return next, decision
}

// schedulable reports whether the hub is to choose the clusters of a binding that stands for its template.
func (s *scope) schedulable(b *binding.Binding) bool {
	return s.Policy != nil && !s.Verdict.Blocked() && b.Spec.Placement != nil && binding.ScheduledByHub(b)
}

// scheduleInput returns the clusters as the scheduler is to see them for b. If b is queued, its admission narrows both.
func (s *scope) scheduleInput(b *binding.Binding) binding.ScheduleInput {
	s.scheduledWith = s.Progress(b)
	in := binding.ScheduleInput{
		Clusters: s.Clusters.List, Progress: s.scheduledWith,
		Draining: binding.ReportedClusters(b).Union(withdrawal.DrainingClusters(s.Entries(), b)).Difference(binding.ActiveClusters(b)),
	}
	if s.queued(b) {
		s.applyAdmission(b, &in)
	}
	return in
}

// announcePlacement adds the Events of a binding that was written. before is nil if that was its first write.
func (s *scope) announcePlacement(before *binding.Binding) {
	if s.Decision == nil || !s.Decision.Scheduled() {
		return
	}
	spec := &s.Binding.Spec
	if s.Content.HasReplicas() {
		s.AddEvent(Routine, s.Template, "GetReplicasSucceed", fmt.Sprintf("The object asks for %d replicas.", spec.Replicas))
	}
	s.routine("SyncWorkSucceed", "Rendered a Work for each cluster.")
	if s.Placed = before == nil || !equality.Semantic.DeepEqual(before.Spec.Clusters, spec.Clusters); s.Placed {
		message := "Placed on " + describe(spec.Clusters, s.Content.HasReplicas())
		s.AddEvent(Notable, s.Template, "ScheduleBindingSucceed", message)
		s.AddEvent(Routine, binding.AsObject(s.Binding), "ScheduleBindingSucceed", message)
	}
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
