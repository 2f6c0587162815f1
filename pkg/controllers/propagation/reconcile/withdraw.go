package reconcile

import (
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/dependency"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/leftover"
)

// withdrawDropped records that the stored binding is about to become next, and so to stop wanting some clusters.
func (s *scope) withdrawDropped(next *binding.Binding) error {
	b := s.Binding
	clusters := s.clustersWithCopies(b).Difference(binding.WantedClusters(next))
	if clusters.Len() == 0 {
		return nil
	}
	entries := s.addEntries(s.Entries(), b, clusters, func(entry *withdrawal.Entry) {
		entry.Cause = withdrawal.CauseOf(b, next, s.Clusters.ByName[entry.Cluster], s.Verdict.Blocked())
	})
	return s.saveWithdrawal(b.Spec.Resource.APIVersion, entries, nil)
}

// clustersWithCopies returns the clusters that may have a copy on account of b. Besides those it wants, they are those
// that someone else took out of its spec: noticed against the previous reconcile or, after a restart, the stored status.
func (s *scope) clustersWithCopies(b *binding.Binding) sets.Set[string] {
	before := binding.ReportedClusters(b)
	if s.last != nil && s.last.UID == b.UID {
		before = binding.WantedClusters(s.last)
	}
	return binding.WantedClusters(b).Union(before.Difference(withdrawal.ClustersOf(s.Entries(), b.Spec.Resource.UID)))
}

// addEntries adds one for each of b's copies on these clusters, after complete has given it its cause.
func (s *scope) addEntries(entries []withdrawal.Entry, b *binding.Binding, clusters sets.Set[string], complete func(*withdrawal.Entry)) []withdrawal.Entry {
	model := withdrawal.Entry{TemplateUID: b.Spec.Resource.UID, BindingUID: b.UID, BindingGeneration: b.Generation}
	model.Protected = s.Template != nil && deletion.Protected(s.Template)
	entries = withdrawal.Add(entries, model, clusters, s.Clusters.ByName)
	// A released parent needs the copy on these, whether or not b has recorded that yet.
	needed := dependency.ReleaseOn(b).Union(s.requirement(b).ReleaseOn)
	for i := range entries {
		if entry := &entries[i]; entry.TemplateUID == model.TemplateUID && clusters.Has(entry.Cluster) {
			// A queued copy would run on, on quota that has gone to another.
			entry.Preserve = !s.queued(b) && (needed.Has(entry.Cluster) || ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false))
			complete(entry)
		}
	}
	return entries
}

// withdrawLeftovers adds an entry for each copy with no Work that is not to stay.
func (s *scope) withdrawLeftovers() error {
	if s.deferred {
		// The binding may yet want the cluster, once its capacity is known.
		return nil
	}
	for name, found := range s.Leftovers {
		step := leftover.Nothing
		if cluster := s.Clusters.ByName[name]; cluster != nil && cluster.UID == found.ClusterUID {
			step = leftover.Decide(found.Copy, found.Outcome, s.placementOf(found.Copy, cluster))
		}
		switch step {
		case leftover.Wait:
			continue
		case leftover.Withdraw, leftover.Release:
			if err := s.withdrawLeftover(name, found.Copy, step == leftover.Release); err != nil {
				return err
			}
		}
		s.Resolved = append(s.Resolved, name)
	}
	return nil
}

func (s *scope) placementOf(found leftover.Copy, cluster *clusterv1alpha1.Cluster) leftover.Placement {
	b := s.Binding
	now := leftover.Placement{
		Named: binding.WantedClusters(b).Has(cluster.Name) || s.renderInput().Desired().SourceClusters.Has(cluster.Name) ||
			withdrawal.ClustersOf(s.Entries(), found.TemplateUID).Has(cluster.Name),
		Bound: b != nil && b.Spec.Resource.UID == found.TemplateUID,
	}
	if now.Bound {
		now.Selects = b.Spec.Placement != nil && cluster.DeletionTimestamp == nil && placement.MaySelect(b.Spec.Placement, cluster)
		now.Preserves = ptr.Deref(b.Spec.PreserveResourcesOnDeletion, false)
	}
	return now
}

// withdrawLeftover never gives the cause TemplateDeleted: whoever deleted the template did not know of this copy, so
// its data is retained.
func (s *scope) withdrawLeftover(cluster string, found leftover.Copy, release bool) error {
	complete := func(entry *withdrawal.Entry) {
		entry.Cause, entry.Preserve = workv1alpha1.CausePlacement, entry.Preserve || release
	}
	if b := s.Binding; b != nil && b.Spec.Resource.UID == found.TemplateUID {
		return s.saveWithdrawal(b.Spec.Resource.APIVersion, s.addEntries(s.Entries(), b, sets.New(cluster), complete), s.LastPlacement())
	}
	entry := withdrawal.Entry{TemplateUID: found.TemplateUID}
	complete(&entry)
	return s.saveWithdrawal(found.APIVersion, withdrawal.Add(s.Entries(), entry, sets.New(cluster), s.Clusters.ByName), s.LastPlacement())
}

// saveWithdrawal stores these entries and this last placement, which may be nil. With neither it deletes the Withdrawal.
func (s *scope) saveWithdrawal(apiVersion string, entries []withdrawal.Entry, last *flotillav1alpha1.LastPlacement) error {
	spec := flotillav1alpha1.WithdrawalSpec{
		Resource: workv1alpha2.ObjectReference{APIVersion: apiVersion, Kind: s.Key.Kind, Namespace: s.Key.Namespace, Name: s.Key.Name},
		Entries:  entries, LastPlacement: last,
	}
	current, empty := s.Withdrawal, len(entries) == 0 && last == nil
	switch {
	case empty && current == nil, !empty && current != nil && equality.Semantic.DeepEqual(current.Spec, spec):
		return nil
	case empty:
		return s.write(DeleteWithdrawal{}, "deleting the Withdrawal")
	}
	next := &flotillav1alpha1.Withdrawal{ObjectMeta: metav1.ObjectMeta{Name: s.Key.UniqueName()}, Spec: *spec.DeepCopy()}
	if current != nil {
		next.ObjectMeta = *current.ObjectMeta.DeepCopy()
	}
	return s.write(SaveWithdrawal{next}, "writing the Withdrawal")
}
