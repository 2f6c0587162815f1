package propagation

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// followNamespace keeps the finalizer that names the copies of a Namespace with no binding: it is there before the
// first copy is made, and goes only when a Withdrawal names them.
func (p *pass) followNamespace(ctx context.Context) error {
	if p.template == nil || !p.key.IsNamespace() {
		return nil
	}
	finalizers := p.template.GetFinalizers()
	switch has := render.HasNamespaceFinalizer(p.template); {
	case !has && render.ShouldAutoPropagate(p.template):
		finalizers = append(finalizers, flotillav1alpha1.NamespaceFinalizer)
	case has && render.NamespaceEmptied(p.template):
		spec := p.withdrawalSpec(p.template.GetAPIVersion())
		_, orphaned := p.orphaning.Get(p.template.GetUID())
		entry := withdrawal.Entry{TemplateUID: p.template.GetUID(), Preserve: orphaned || render.NamespaceOptedOut(p.template)}
		entry.Cause = workv1alpha1.CauseTemplateDeleted
		spec.Entries = withdrawal.Add(spec.Entries, entry, sets.KeySet(p.view.byName), p.view.byName)
		if err := p.saveWithdrawal(ctx, spec); err != nil {
			return err
		}
		finalizers = slices.DeleteFunc(finalizers, func(name string) bool { return name == flotillav1alpha1.NamespaceFinalizer })
	default:
		return nil
	}
	patched, err := p.templates.PatchMetadata(ctx, p.template, templates.MetadataPatch{Finalizers: finalizers})
	if err != nil {
		return fmt.Errorf("writing the namespace's finalizer: %w", err)
	}
	p.template = patched
	return nil
}
