package reconcile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// finish sets what the Works are rendered from, and what the next reconcile remembers.
func (s *scope) finish() {
	if failure := cmp.Or(s.Err, s.Problem); failure != nil && !Raced(failure) && s.Template != nil && !s.namespaceTerminating() {
		s.AddEvent(Warning, s.Template, "ApplyPolicyFailed", failure.Error())
	}
	if s.Binding == nil {
		s.forgetEvictions()
		s.Memory.scaled = nil
	}
	if Raced(s.Err) && s.last != nil {
		// The Works as they are stay right for the moment that the retry takes.
		return
	}
	s.Render = new(s.renderInput())
	s.announceConflict()
	if s.Binding != nil {
		s.Render.Revisions, s.Render.Progress = s.revisionsInUse(), s.Progress(s.Binding)
		s.announceEvictions()
		s.announceConcurrency()
	}
	// After a failed write, the previous binding may be the only record of a cluster that someone else took out.
	if s.Err == nil || binding.WantedClusters(s.Binding).IsSuperset(binding.WantedClusters(s.last)) {
		s.Memory.Binding, s.Memory.Decision, s.Memory.Released = s.Binding, s.Decision.Compact(), s.releasedGeneration()
	}
	if s.Err == nil && s.Problem != nil {
		s.Err = ErrHeld
	}
}

// renderInput returns the stored objects as the renderer sees them.
func (s *scope) renderInput() render.Input {
	in := render.Input{Key: s.Key, Binding: s.Binding, Withdrawal: s.Withdrawal, Clusters: s.Clusters.ByName, Queued: s.Queued}
	switch {
	case s.Binding != nil:
		in.Content = s.read()
	case s.needsBinding():
		in.Returning = s.Template.GetUID()
	case s.Found.State == templates.Unknown && s.LastPlacement() != nil:
		in.Returning = s.LastPlacement().TemplateUID
	}
	for _, kind := range unboundKinds {
		kind.addTo(s, &in)
	}
	if in.Problem = s.Problem; s.Verdict.Blocked() {
		// This also covers a cluster that someone has written into the binding, until the next write takes it out.
		in.Problem = cmp.Or(s.Problem, errors.New(s.Verdict.Message))
	}
	return in
}

// revisionsInUse returns what the stored binding's clusters are rendered from, or nil if it has no rollout.
func (s *scope) revisionsInUse() map[int64]render.Revision {
	spec := &s.Binding.Spec
	if spec.Rollout == nil || s.read() == nil || !s.HasBinding() {
		return nil
	}
	latest := render.Revision{Err: s.readLatest()}
	if latest.Err == nil {
		latest.Content, latest.Overrides = s.Content, s.revision.latest.Overrides
		if s.revision.hash != rollout.Latest(spec.Rollout).Hash || !rollout.CoversRequests(spec, s.Content.Workload) {
			latest.Err = errors.New("the binding has not yet accepted this version of the object and its overrides")
		}
	}
	all := map[int64]render.Revision{rollout.Latest(spec.Rollout).Number: latest}
	for _, revision := range rollout.EarlierRevisions(spec.Rollout) {
		earlier := s.earlierRevision(revision)
		if earlier.Err == nil && !rollout.CoversRequests(spec, earlier.Content.Workload) {
			// Only a binding that someone else wrote, and that a quota keeps the hub from correcting, gets this far.
			earlier = render.Revision{Err: fmt.Errorf("revision %d requests more than the binding is counted for", revision.Number)}
		}
		all[revision.Number] = earlier
	}
	return all
}

// releasedGeneration returns the generation of a template that has only lost its claim since the binding accepted it, or 0.
func (s *scope) releasedGeneration() int64 {
	if b := s.Binding; b == nil || s.Policy != nil || s.Content == nil || len(b.Spec.RequiredBy) > 0 ||
		s.Content.Hash != b.Spec.TemplateHash || match.ClaimOn(s.Content.Template) != (match.Claim{}) {
		return 0
	}
	return s.Content.Template.GetGeneration()
}
