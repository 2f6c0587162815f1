package reconcile

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// retire ends a binding that was deleted or whose template was, after handing its copies to the Withdrawal.
func (s *scope) retire() error {
	if s.last != nil && (s.Binding == nil || s.Binding.UID != s.last.UID) {
		// Someone removed its finalizer.
		if err := s.handOver(s.last); err != nil {
			return err
		}
		s.forgetLast()
	}
	if s.Binding == nil {
		return nil
	}
	if over, err := s.bindingIsOver(); err != nil || !over {
		return err
	}
	if err := s.handOver(s.Binding); err != nil {
		return err
	}
	if slices.Contains(s.Binding.Finalizers, binding.ScopeOf(s.Binding).Finalizer) {
		if err := s.write(ReleaseBinding{}, "releasing the binding"); err != nil {
			return err
		}
	}
	if s.Binding != nil {
		if err := s.write(DeleteBinding{}, "deleting the binding"); err != nil {
			return err
		}
	}
	s.forgetLast()
	return nil
}

// forgetLast drops the previous reconcile's binding, whose copies the Withdrawal now names.
func (s *scope) forgetLast() {
	s.last, s.Memory.Binding, s.Memory.Decision, s.Memory.Released = nil, nil, nil, 0
}

// bindingIsOver reports whether the binding must end. What is unknown ends nothing.
func (s *scope) bindingIsOver() (bool, error) {
	switch {
	case s.Found.State == templates.Unknown:
		return false, nil
	case s.Binding.DeletionTimestamp != nil:
		return true, nil
	case s.HasBinding():
		return s.orphaned(s.Binding), nil
	}
	return s.deleted(s.Binding.Spec.Resource.UID, s.Binding)
}

// handOver writes the Withdrawal for every copy of a binding that is ending.
func (s *scope) handOver(b *binding.Binding) error {
	uid, entries := b.Spec.Resource.UID, s.Entries()
	var last *flotillav1alpha1.LastPlacement
	if s.Found.State == templates.Unknown || s.needsBinding() && s.isTemplate(uid) {
		last = binding.LastPlacement(b)
	}
	deleted, err := s.deleted(uid, b)
	if err != nil {
		return err
	}
	// addEntries takes preserveResourcesOnDeletion into account itself, since a queued copy is an exception.
	model := s.afterDeletion(uid, s.orphaned(b), nil)
	if deleted {
		entries = withdrawal.TemplateDeleted(entries, s.afterDeletion(uid, s.orphaned(b), &b.Spec))
	} else {
		model.Cause = workv1alpha1.CausePlacement
	}
	entries = s.addEntries(entries, b, s.clustersWithCopies(b), func(entry *withdrawal.Entry) {
		entry.Cause, entry.OrphanPods, entry.Preserve = model.Cause, model.OrphanPods, entry.Preserve || model.Preserve
	})
	return s.saveWithdrawal(b.Spec.Resource.APIVersion, entries, last)
}

// afterDeletion returns what the deletion of a template asks for its copies. spec, which may be nil, is its binding's.
func (s *scope) afterDeletion(template types.UID, orphaned bool, spec *workv1alpha2.BindingSpec) withdrawal.Entry {
	model := withdrawal.Entry{TemplateUID: template}
	model.Cause, model.OrphanPods = workv1alpha1.CauseTemplateDeleted, orphaned && deletion.OrphansByDefault(s.Key.GroupKind())
	model.Preserve = orphaned && !model.OrphanPods || spec != nil && ptr.Deref(spec.PreserveResourcesOnDeletion, false)
	return model
}

// deleted reports whether somebody is known to have deleted the template of this UID. b is its binding, or nil.
func (s *scope) deleted(uid types.UID, b *binding.Binding) (bool, error) {
	switch {
	case s.Found.State == templates.Unknown:
		return false, nil
	case s.Found.State == templates.Unserved:
		// Only the deletion of its CRD has deleted the object. A kind can be unserved for other reasons.
		if b == nil || b.Annotations[flotillav1alpha1.DefinitionAnnotation] == "" {
			return false, nil
		}
		return s.hub.DefinitionDeleted(b.Annotations[flotillav1alpha1.DefinitionAnnotation])
	case s.isTemplate(uid):
		return !s.live(), nil
	case s.gone == uid:
		return true, nil
	}
	if exists, err := s.hub.TemplateExists(s.Key, uid); err != nil || exists {
		return false, err
	}
	s.gone = uid
	return true, nil
}

// orphaned reports whether b's template was deleted with the request to leave its dependents.
func (s *scope) orphaned(b *binding.Binding) bool {
	switch uid := b.Spec.Resource.UID; {
	case s.seenOrphaning(uid):
		return true
	case s.isTemplate(uid):
		return OrphansDependents(s.Template) || !s.live() && binding.Orphaned(b)
	}
	return binding.Orphaned(b)
}

func (s *scope) seenOrphaning(template types.UID) bool {
	_, seen := s.ledgers.Orphaning.Get(template)
	return seen
}

// OrphansDependents reports whether a template is being deleted with the request to leave its dependents.
func OrphansDependents(template metav1.Object) bool {
	return template.GetDeletionTimestamp() != nil && slices.Contains(template.GetFinalizers(), metav1.FinalizerOrphanDependents)
}
