package propagation

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// withdraw records that b is about to become next, and so to stop wanting some clusters.
func (p *pass) withdraw(ctx context.Context, b, next *binding.Binding) error {
	clusters := p.named(b).Difference(binding.WantedClusters(next))
	if clusters.Len() == 0 {
		return nil
	}
	spec := p.withdrawalSpec(b.Spec.Resource.APIVersion)
	spec.Entries = p.addEntries(spec.Entries, b, clusters, func(entry *withdrawal.Entry) {
		entry.Cause = withdrawal.CauseOf(b, next, p.view.byName[entry.Cluster], p.blockedByQueue())
	})
	return p.saveWithdrawal(ctx, spec)
}

// addEntries adds one for each of b's copies on these clusters, after complete has given it its cause.
func (p *pass) addEntries(entries []withdrawal.Entry, b *binding.Binding, clusters sets.Set[string], complete func(*withdrawal.Entry)) []withdrawal.Entry {
	model := withdrawal.Entry{TemplateUID: b.Spec.Resource.UID, BindingUID: b.UID, BindingGeneration: b.Generation}
	model.Protected = p.template != nil && deletion.Protected(p.template)
	entries = withdrawal.Add(entries, model, clusters, p.view.byName)
	needed, gated := p.dependencies.releaseOn(p, b), p.gated(b)
	for i := range entries {
		if entry := &entries[i]; entry.TemplateUID == model.TemplateUID && clusters.Has(entry.Cluster) {
			// A queued copy would run on, on quota that has gone to another.
			entry.Preserve = !gated && (needed.Has(entry.Cluster) || ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false))
			complete(entry)
		}
	}
	return entries
}

// prune removes the entries that are confirmed or overtaken, and the Withdrawal with the last of them. It keeps those
// whose copies are retained.
func (p *pass) prune(ctx context.Context) error {
	if p.withdrawal == nil {
		return nil
	}
	in, before := p.input(), p.withdrawal
	reports := map[string]workv1alpha1.WorkStatus{}
	for _, work := range p.Works.Of(p.key) {
		// The confirmation may carry a last status, which countRuns has to store first.
		if confirmed(work) && !p.uncounted(work) {
			reports[workstore.ClusterOf(work)] = work.Status
		} else if work.DeletionTimestamp == nil {
			reports[workstore.ClusterOf(work)] = workv1alpha1.WorkStatus{Conditions: work.Status.Conditions}
		}
	}
	spec := before.Spec
	// A release stays on record until the object's dependencies have it on theirs.
	unrecorded := p.dependencies.index.UnrecordedReleases(p.key)
	for _, entry := range spec.Entries {
		if entry.Preserve && unrecorded.Has(entry.Cluster) && reports[entry.Cluster].Withdrawn == withdrawal.Token(entry) {
			delete(reports, entry.Cluster)
		}
	}
	err := p.listOnUnjoining(ctx, reports)
	if err != nil {
		return err
	}
	if spec.Entries, err = p.followTemplate(ctx); err != nil {
		return err
	}
	spec.Entries = withdrawal.Prune(spec.Entries, in.Desired(), p.view.byName, reports)
	if in.Returning == "" {
		spec.LastPlacement = nil
	}
	if err := p.saveWithdrawal(ctx, spec); err != nil {
		return err
	}
	p.announceRetained(before)
	return nil
}

// withdrawalSpec returns the stored entries under the object's reference.
func (p *pass) withdrawalSpec(apiVersion string) flotillav1alpha1.WithdrawalSpec {
	return flotillav1alpha1.WithdrawalSpec{
		Resource: workv1alpha2.ObjectReference{APIVersion: apiVersion, Kind: p.key.Kind, Namespace: p.key.Namespace, Name: p.key.Name},
		Entries:  p.entries(),
	}
}

func (p *pass) entries() []withdrawal.Entry {
	if p.withdrawal == nil {
		return nil
	}
	return p.withdrawal.Spec.Entries
}

func (p *pass) saveWithdrawal(ctx context.Context, spec flotillav1alpha1.WithdrawalSpec) error {
	current, empty := p.withdrawal, len(spec.Entries) == 0 && spec.LastPlacement == nil
	if empty && current == nil || !empty && current != nil && equality.Semantic.DeepEqual(current.Spec, spec) {
		return nil
	}
	if empty {
		err := p.Client.Delete(ctx, current.DeepCopy(), client.Preconditions{ResourceVersion: &current.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the Withdrawal: %w", err)
		}
		p.withdrawals.Delete(p.key, current)
		p.withdrawal = nil
		return nil
	}
	next := &flotillav1alpha1.Withdrawal{ObjectMeta: metav1.ObjectMeta{Name: p.key.UniqueName()}, Spec: *spec.DeepCopy()}
	var err error
	if current == nil {
		err = p.Client.Create(ctx, next)
	} else {
		next.ObjectMeta = *current.ObjectMeta.DeepCopy()
		err = p.Client.Update(ctx, next)
	}
	if err != nil {
		return fmt.Errorf("writing the Withdrawal: %w", err)
	}
	p.withdrawals.Put(p.key, next)
	p.withdrawal = next
	return nil
}

// confirmed reports whether an agent has carried out the very removal that a Work asks for.
func confirmed(work *workv1alpha1.Work) bool {
	return work.DeletionTimestamp != nil && work.Status.Withdrawn == work.Annotations[flotillav1alpha1.WithdrawalAnnotation]
}
