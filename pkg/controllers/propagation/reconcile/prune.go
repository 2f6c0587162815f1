package reconcile

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// pruneWithdrawal removes the entries that are confirmed or overtaken, and the Withdrawal with the last of them. It
// keeps those whose copies are retained.
func (s *scope) pruneWithdrawal() error {
	before := s.Withdrawal
	if before == nil {
		return nil
	}
	desired, reports := s.renderInput().Desired(), s.confirmations()
	for _, entry := range before.Spec.Entries {
		// Unjoin reads on the Cluster which copies it has released for their data.
		if report := reports[entry.Cluster]; entry.Cause == workv1alpha1.CauseUnjoin && report.Retained != "" && report.Withdrawn == withdrawal.Token(entry) {
			if err := s.write(ListRetained{entry, report.Retained}, "listing a retained copy on its Cluster"); err != nil {
				return err
			}
		}
	}
	entries, err := s.markDeletedTemplates()
	if err != nil {
		return err
	}
	last := before.Spec.LastPlacement
	if desired.Returning == "" {
		last = nil
	}
	if err := s.saveWithdrawal(before.Spec.Resource.APIVersion, withdrawal.Prune(entries, desired, s.Clusters.ByName, reports), last); err != nil {
		return err
	}
	s.announceRetained(before)
	return nil
}

// confirmations returns, by cluster, the reports that may end an entry.
func (s *scope) confirmations() map[string]workv1alpha1.WorkStatus {
	reports := map[string]workv1alpha1.WorkStatus{}
	for _, work := range s.Works {
		// The confirmation may carry a last status, which countRuns has to store first.
		if deletion.Confirmed(work) && !s.uncounted(work) {
			reports[workstore.ClusterOf(work)] = work.Status
		} else if work.DeletionTimestamp == nil {
			reports[workstore.ClusterOf(work)] = workv1alpha1.WorkStatus{Conditions: work.Status.Conditions}
		}
	}
	// A release stays on record until the object's dependencies have it on theirs.
	unrecorded := s.ledgers.Dependencies.UnrecordedReleases(s.Key)
	for _, entry := range s.Entries() {
		if entry.Preserve && unrecorded.Has(entry.Cluster) && reports[entry.Cluster].Withdrawn == withdrawal.Token(entry) {
			delete(reports, entry.Cluster)
		}
	}
	return reports
}

// FollowsTemplate reports whether a Withdrawal, which may be nil, has to know what becomes of its template.
func FollowsTemplate(w *flotillav1alpha1.Withdrawal) bool {
	return w != nil && (w.Spec.LastPlacement != nil || slices.ContainsFunc(w.Spec.Entries, withdrawal.OutlivesTemplate))
}

// markDeletedTemplates returns the entries with the cause TemplateDeleted on those whose template has been deleted since.
// It is for a template with no binding; the end of a binding does the same.
func (s *scope) markDeletedTemplates() ([]withdrawal.Entry, error) {
	entries := s.Entries()
	for _, entry := range s.Entries() {
		// A template that waits for its finalizers may yet ask to orphan its copies.
		if !withdrawal.OutlivesTemplate(entry) || s.isTemplate(entry.TemplateUID) {
			continue
		}
		deleted, err := s.deleted(entry.TemplateUID, nil)
		if err != nil {
			return nil, err
		}
		if deleted {
			var spec *workv1alpha2.BindingSpec
			if last := s.LastPlacement(); last != nil && last.TemplateUID == entry.TemplateUID {
				spec = last.Spec
			}
			entries = withdrawal.TemplateDeleted(entries, s.afterDeletion(entry.TemplateUID, s.seenOrphaning(entry.TemplateUID), spec))
		}
	}
	return entries, nil
}

// announceRetained adds an Event for each copy that has been retained since before.
func (s *scope) announceRetained(before *flotillav1alpha1.Withdrawal) {
	for _, entry := range s.Entries() {
		known := func(was withdrawal.Entry) bool { return was.Cluster == entry.Cluster && withdrawal.Retained(was) }
		if !withdrawal.Retained(entry) || slices.ContainsFunc(before.Spec.Entries, known) {
			continue
		}
		var about runtime.Object = s.Withdrawal
		if s.Template != nil {
			about = s.Template
		}
		s.AddEvent(Warning, about, "CopyRetained", fmt.Sprintf("%s is no longer wanted on %s (%s), and is retained there: %s. karmadactl prune deletes it.",
			s.Key, entry.Cluster, entry.Cause, entry.Retained))
	}
}

// pruneRevisions deletes the revisions that no stored object names any more.
func (s *scope) pruneRevisions() error {
	if !s.hub.HasRevisions(s.Key) {
		return nil
	}
	keep := map[revisions.ID]bool{}
	add := func(template types.UID, state *rollout.State) {
		if state == nil {
			return
		}
		for _, revision := range state.Revisions {
			id := revisions.ID{Template: template, Hash: revision.Hash}
			keep[id] = keep[id] || len(revision.Clusters) > 0 || revision.Number == state.Stable && state.Phase != workv1alpha2.RolloutComplete
		}
	}
	if s.Binding != nil {
		add(s.Binding.Spec.Resource.UID, s.Binding.Spec.Rollout)
	}
	if last := s.LastPlacement(); last != nil {
		add(last.TemplateUID, last.Rollout)
	}
	return s.hub.Apply(s.Key, PruneRevisions{keep}, &s.Objects)
}
