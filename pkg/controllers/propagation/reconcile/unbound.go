package reconcile

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// unbound is a kind of object that has Works and no binding, and so names its copies itself. Its record is there
// before the first copy is made, and loses a cluster only once the Withdrawal names it.
type unbound interface {
	// keys returns the objects that may have such Works.
	keys(*Ledgers) []object.Key
	// dropped returns the clusters that the record is about to lose, and the entry that each of them gets.
	dropped(*scope) (apiVersion string, entry withdrawal.Entry, clusters sets.Set[string])
	// record brings the record up to date.
	record(*scope) error
	// addTo gives the renderer the object.
	addTo(*scope, *render.Input)
}

var unboundKinds = []unbound{namespaces{}, quotas{}}

// Unbound returns the objects that can have Works with no binding.
func (l *Ledgers) Unbound() (keys []object.Key) {
	for _, kind := range unboundKinds {
		keys = append(keys, kind.keys(l)...)
	}
	return keys
}

func (s *scope) recordUnbound() error {
	// This comes before any write, since the Works are rendered even if that fails.
	s.holdQuotaNamesake()
	for _, kind := range unboundKinds {
		if apiVersion, entry, clusters := kind.dropped(s); len(clusters) > 0 {
			if err := s.saveWithdrawal(apiVersion, withdrawal.Add(s.Entries(), entry, clusters, s.Clusters.ByName), s.LastPlacement()); err != nil {
				return err
			}
		}
		if err := kind.record(s); err != nil {
			return err
		}
	}
	return nil
}

// namespaces go to every cluster. Their record is a finalizer.
type namespaces struct{}

func (namespaces) keys(l *Ledgers) []object.Key {
	// Each cluster has a reserved namespace, so with those the work of a fleet's changes would grow as its square.
	return slices.DeleteFunc(l.Templates.Keys(schema.GroupKind{Kind: "Namespace"}), func(key object.Key) bool { return object.Reserved(key, nil) })
}

func (namespaces) ending(s *scope) bool {
	return s.Key.IsNamespace() && s.Template != nil && render.HasNamespaceFinalizer(s.Template) && render.NamespaceEmptied(s.Template)
}

func (n namespaces) dropped(s *scope) (apiVersion string, entry withdrawal.Entry, clusters sets.Set[string]) {
	if !n.ending(s) {
		return "", entry, nil
	}
	entry.TemplateUID, entry.Cause = s.Template.GetUID(), workv1alpha1.CauseTemplateDeleted
	entry.Preserve = s.seenOrphaning(entry.TemplateUID) || render.NamespaceOptedOut(s.Template)
	return s.Template.GetAPIVersion(), entry, sets.KeySet(s.Clusters.ByName)
}

func (n namespaces) record(s *scope) error {
	var finalizers []string
	switch {
	case n.ending(s):
		finalizers = slices.DeleteFunc(s.Template.GetFinalizers(), func(name string) bool { return name == flotillav1alpha1.NamespaceFinalizer })
	case s.Key.IsNamespace() && s.Template != nil && !render.HasNamespaceFinalizer(s.Template) && render.ShouldAutoPropagate(s.Template):
		finalizers = append(s.Template.GetFinalizers(), flotillav1alpha1.NamespaceFinalizer)
	default:
		return nil
	}
	return s.write(PatchTemplate{Finalizers: finalizers}, "writing the namespace's finalizer")
}

func (namespaces) addTo(s *scope, in *render.Input) {
	if s.Key.IsNamespace() {
		in.Content = s.read()
	}
}

// quotas send a ResourceQuota to each cluster that has an assignment. Their record is their status, which a finalizer keeps.
type quotas struct{}

func (quotas) keys(l *Ledgers) []object.Key { return l.Quotas.Keys() }

func (quotas) dropped(s *scope) (apiVersion string, entry withdrawal.Entry, clusters sets.Set[string]) {
	if s.Quota == nil {
		return "", entry, nil
	}
	// The generation keeps the confirmation of an earlier removal from passing for this one.
	entry.TemplateUID, entry.BindingGeneration = s.Quota.UID, s.Quota.Generation
	if entry.Cause = workv1alpha1.CausePlacement; s.Quota.DeletionTimestamp != nil {
		entry.Cause = workv1alpha1.CauseTemplateDeleted
	}
	return quota.CopyKind.GroupVersion().String(), entry, quota.RecordedClusters(s.Quota).Difference(sets.KeySet(quota.Assignments(s.Quota)))
}

func (quotas) record(s *scope) error {
	before := s.Quota
	if before == nil {
		return nil
	}
	if before.DeletionTimestamp != nil {
		return s.write(ReleaseQuota{}, "releasing the quota")
	}
	status := quota.Status(before, s.ledgers.Usage.Used(s.Key.Namespace), s.Reports(nil).Works, s.Clusters.ByName)
	if equality.Semantic.DeepEqual(before.Status, status) {
		return nil
	}
	next := before.DeepCopy()
	next.Status = *status.DeepCopy()
	if err := s.write(SaveQuotaStatus{next}, "writing the quota's status"); err != nil {
		if !Raced(err) {
			s.AddEvent(Warning, before, "AggregateStatusFailed", errors.Unwrap(err).Error())
		}
		return err
	}
	if !quota.RecordedClusters(before).Equal(quota.RecordedClusters(next)) || !equality.Semantic.DeepEqual(before.Status.Overall, status.Overall) {
		s.AddEvent(Routine, next, "SyncWorkSucceed", "Rendered a Work for each assignment.")
	}
	s.AddEvent(Routine, next, "AggregateStatusSucceed", "Gathered the clusters' reports.")
	s.AddEvent(Routine, next, "CollectOverallStatusSucceed", "Summed the namespace's usage.")
	return nil
}

// holdQuotaNamesake stops a propagated ResourceQuota that has the quota's name. Its copies stay, and it gets no more.
func (s *scope) holdQuotaNamesake() {
	if s.Quota == nil {
		return
	}
	assigned := sets.KeySet(quota.Assignments(s.Quota))
	if len(assigned) == 0 || s.Binding == nil && !s.needsBinding() {
		return
	}
	s.Problem = fmt.Errorf("the FederatedResourceQuota %s assigns ResourceQuotas of the same name; rename one of the two", s.Key.Name)
	if taken := assigned.Intersection(binding.WantedClusters(s.Binding)); len(taken) > 0 {
		s.AddEvent(Warning, s.Quota, "SyncWorkFailed", fmt.Sprintf("A policy has placed a ResourceQuota of the same name on %v; rename one of the two.", sets.List(taken)))
	}
}

func (quotas) addTo(s *scope, in *render.Input) { in.Quota = s.Quota }
