package propagation

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
)

// retire ends a binding that was deleted or whose template was, after handing its copies to the Withdrawal.
func (p *pass) retire(ctx context.Context) error {
	if p.last != nil && (p.binding == nil || p.binding.UID != p.last.UID) {
		// Someone removed its finalizer.
		if err := p.handOver(ctx, p.last); err != nil {
			return err
		}
		p.forget()
	}
	if p.binding == nil {
		return nil
	}
	if over, err := p.over(ctx); err != nil || !over {
		return err
	}
	if err := p.handOver(ctx, p.binding); err != nil {
		return err
	}
	ending := p.binding.DeepCopy()
	if controllerutil.RemoveFinalizer(ending, binding.ScopeOf(ending).Finalizer) {
		if err := p.Client.Update(ctx, stored(ending)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("releasing the binding: %w", err)
		}
	}
	if ending.DeletionTimestamp == nil {
		if err := p.Client.Delete(ctx, stored(ending), client.Preconditions{UID: &ending.UID}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the binding: %w", err)
		}
	}
	p.bindings.Delete(p.key, p.binding)
	p.binding = nil
	p.forget()
	return nil
}

// over reports whether the binding must end. What is unknown ends nothing.
func (p *pass) over(ctx context.Context) (bool, error) {
	uid := p.binding.Spec.Resource.UID
	switch {
	case p.found.State == templates.Unknown:
		return false, nil
	case p.binding.DeletionTimestamp != nil:
		return true, nil
	case p.template != nil && p.template.GetUID() == uid:
		return p.orphaned(p.binding), nil
	}
	return p.deleted(ctx, uid, p.binding)
}

// handOver writes the Withdrawal for every copy of a binding that is ending.
func (p *pass) handOver(ctx context.Context, b *binding.Binding) error {
	var last *flotillav1alpha1.LastPlacement
	if p.found.State == templates.Unknown || p.needsBinding() && p.template.GetUID() == b.Spec.Resource.UID {
		last = binding.LastPlacement(b)
	}
	deleted, err := p.deleted(ctx, b.Spec.Resource.UID, b)
	if err != nil {
		return err
	}
	spec, model := p.withdrawalSpec(b.Spec.Resource.APIVersion), p.afterDeletion(b.Spec.Resource.UID, p.orphaned(b), nil)
	if deleted {
		spec.Entries = withdrawal.TemplateDeleted(spec.Entries, p.afterDeletion(b.Spec.Resource.UID, p.orphaned(b), &b.Spec))
	} else {
		model.Cause = workv1alpha1.CausePlacement
	}
	spec.LastPlacement = last
	spec.Entries = p.addEntries(spec.Entries, b, p.named(b), func(entry *withdrawal.Entry) {
		entry.Cause, entry.OrphanPods, entry.Preserve = model.Cause, model.OrphanPods, entry.Preserve || model.Preserve
	})
	return p.saveWithdrawal(ctx, spec)
}

// afterDeletion returns what the deletion of a template asks for its copies. spec, which may be nil, is its binding's.
func (p *pass) afterDeletion(template types.UID, orphaned bool, spec *workv1alpha2.BindingSpec) withdrawal.Entry {
	model := withdrawal.Entry{TemplateUID: template}
	model.Cause, model.OrphanPods = workv1alpha1.CauseTemplateDeleted, orphaned && deletion.OrphansByDefault(p.key.GroupKind())
	model.Preserve = orphaned && !model.OrphanPods || spec != nil && ptr.Deref(spec.PreserveResourcesOnDeletion, false)
	return model
}

// deleted reports whether somebody is known to have deleted the template of this UID. b is its binding, or nil.
func (p *pass) deleted(ctx context.Context, uid types.UID, b *binding.Binding) (bool, error) {
	switch {
	case p.found.State == templates.Unknown:
		return false, nil
	case p.found.State == templates.Unserved:
		if b == nil {
			return false, nil
		}
		return p.undefined(ctx, b)
	case p.template != nil && p.template.GetUID() == uid:
		return p.template.GetDeletionTimestamp() != nil, nil
	case p.gone == uid:
		return true, nil
	}
	exists, err := p.templates.Exists(ctx, p.key, uid)
	if err != nil || exists {
		return false, err
	}
	p.gone = uid
	return true, nil
}

// orphaned reports whether b's template was deleted with the request to leave its dependents.
func (p *pass) orphaned(b *binding.Binding) bool {
	if _, seen := p.orphaning.Get(b.Spec.Resource.UID); seen {
		return true
	}
	if p.template != nil && p.template.GetUID() == b.Spec.Resource.UID {
		return orphansDependents(p.template) || p.template.GetDeletionTimestamp() != nil && binding.Orphaned(b)
	}
	return binding.Orphaned(b)
}

// forget drops the previous pass's binding, whose copies the Withdrawal now names.
func (p *pass) forget() {
	p.last = nil
	p.conclude(nil)
}

// released reports whether b only waits for someone else's finalizer.
func released(b *binding.Binding) bool {
	return b.DeletionTimestamp != nil && !slices.Contains(b.Finalizers, binding.ScopeOf(b).Finalizer)
}
