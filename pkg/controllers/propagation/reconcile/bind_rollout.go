package reconcile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// revision is what a reconcile knows of its object's rollout. It stays zero for an object that has none. All that is
// decided is in the binding's spec, so it is written together with the content and the clusters that it is about.
type revision struct {
	// latest and hash are those of content. The overrides are read once, so that what is rendered is what was recorded.
	content *binding.Content
	latest  *rollout.Snapshot
	hash    string
	// revised is the state that the binding was given before it was scheduled.
	revised *rollout.State
	// needs are the dependencies of the earlier revisions that are in use.
	needs []interpreter.Dependency
	// stableLost is set if the stable revision is one of those, and its content is gone.
	stableLost bool
}

// readLatest reads the template and its overrides as a revision.
func (s *scope) readLatest() (err error) {
	if r := &s.revision; r.content != s.Content {
		if r.latest, r.hash, err = rollout.NewSnapshot(s.Content, s.ledgers.Overrides.Candidates(s.Key)); err == nil {
			r.content = s.Content
		}
	}
	return err
}

// revise records a change, and answers a request, on a binding that has just accepted its template. It makes the
// binding ask for what every revision in use needs, so it comes before dependencies, scheduling and quotas.
func (s *scope) revise(next *binding.Binding) error {
	before, staged := next.Spec.Rollout, s.Policy != nil && s.Policy.Spec.Rollout != nil
	if before == nil && !staged {
		return nil
	}
	if s.Queued || !rollout.Stageable(s.Content) {
		next.Spec.Rollout = nil
		return nil
	}
	if before == nil && s.last != nil && s.last.UID == next.UID {
		// A client that does not know the field has dropped it.
		before = s.last.Spec.Rollout
	}
	if err := s.readLatest(); err != nil {
		return err
	}
	obj := rollout.Object{
		Hash: s.revision.hash, Generation: s.Template.GetGeneration(), Request: s.Template.GetLabels()[flotillav1alpha1.RolloutRequestLabel],
		Staged: staged, Placed: binding.WantedClusters(next).Len() > 0, Unrecorded: s.Binding != nil && s.Binding.Spec.TemplateHash != s.Content.Hash,
	}
	var unread error
	read := func(revision workv1alpha2.Revision) *rollout.Snapshot {
		stored, err := s.storedRevision(revision)
		if !errors.Is(err, revisions.ErrLost) {
			unread = cmp.Or(unread, err)
		}
		return stored
	}
	if before != nil {
		if template, overrides := rollout.Changed(rollout.Latest(before).Hash, obj.Hash); overrides && !template {
			last := read(*rollout.Latest(before))
			obj.Equivalent = last != nil && last.EquivalentOverrides(s.revision.latest.Overrides, s.overrideTargets(next))
		}
	}
	state := rollout.HandleRequest(rollout.Revise(before, obj, s.Now), obj, func(revision workv1alpha2.Revision) bool { return read(revision) != nil })
	if unread != nil {
		return unread
	}
	if next.Spec.Rollout, s.revision.revised = state, state; state == nil || len(rollout.EarlierRevisions(state)) == 0 {
		return nil
	}
	return s.coverEarlierRevisions(next)
}

// overrideTargets returns the copies that a binding wants.
func (s *scope) overrideTargets(b *binding.Binding) (targets []override.Target) {
	for name := range binding.WantedClusters(b) {
		if cluster := s.Clusters.ByName[name]; cluster != nil {
			targets = append(targets, override.Target{Cluster: cluster, Divided: binding.Divided(b)})
		}
	}
	return targets
}

// coverEarlierRevisions makes a binding count, and depend on, what its earlier revisions do.
func (s *scope) coverEarlierRevisions(next *binding.Binding) error {
	var workloads []*interpreter.Workload
	if rollout.LatestInUse(next.Spec.Rollout) {
		workloads = append(workloads, s.Content.Workload)
	}
	for _, revision := range rollout.EarlierRevisions(next.Spec.Rollout) {
		earlier := s.earlierRevision(revision)
		if errors.Is(earlier.Err, revisions.ErrLost) {
			// Its copies are held, with their dependencies, and cannot grow.
			workloads = append(workloads, s.Content.Workload)
			s.revision.stableLost = s.revision.stableLost || revision.Number == next.Spec.Rollout.Stable
			continue
		}
		if earlier.Err != nil {
			return earlier.Err
		}
		workloads = append(workloads, earlier.Content.Workload)
		if next.Spec.PropagateDeps {
			needs, err := earlier.Content.Rules.Dependencies(earlier.Content.Template)
			if err != nil {
				return fmt.Errorf("reading the dependencies of revision %d: %w", revision.Number, err)
			}
			s.revision.needs = append(s.revision.needs, needs...)
		}
	}
	rollout.SetMaxRequests(&next.Spec, workloads)
	return nil
}

func (s *scope) storedRevision(revision workv1alpha2.Revision) (*rollout.Snapshot, error) {
	if revision.Hash == "" {
		return nil, revisions.ErrLost
	}
	return s.hub.Revision(s.Key, revisions.ID{Template: s.Template.GetUID(), Hash: revision.Hash})
}

// earlierRevision returns a stored revision at today's scale.
func (s *scope) earlierRevision(revision workv1alpha2.Revision) render.Revision {
	stored, err := s.storedRevision(revision)
	if err == nil {
		var content *binding.Content
		if content, err = stored.Content(s.Content, revision.TemplateGeneration, s.ledgers.Kinds.Rules(stored.Manifest.GroupVersionKind())); err == nil {
			return render.Revision{Content: content, Overrides: stored.Overrides}
		}
	}
	return render.Revision{Err: fmt.Errorf("the cluster waits at revision %d: %w", revision.Number, err)}
}

// advanceRollout moves the rollout of a binding that has its clusters.
func (s *scope) advanceRollout(next *binding.Binding) {
	switch state, revised := next.Spec.Rollout, s.revision.revised; {
	case state == nil || revised == nil || next == s.Binding:
	case state != revised:
		// A quota has taken the change back. A request that waited for quota would be carried out when nobody expects it.
		if revised.Request != state.Request {
			next.Spec.Rollout = rollout.Reject(state, revised.Request, "the namespace's FederatedResourceQuota has no room for the object")
		}
	case s.Problem == nil && s.Policy != nil && s.Policy.Spec.Rollout != nil && state.Phase != workv1alpha2.RolloutComplete:
		var later time.Time
		next.Spec.Rollout, later = rollout.Advance(state, s.rolloutInput(next))
		s.requeueAt(later)
	}
}

func (s *scope) rolloutInput(next *binding.Binding) rollout.Input {
	in := rollout.Input{
		Policy: s.Policy.Spec.Rollout, Clusters: s.Clusters.List, Copies: map[string]rollout.Copy{}, Leaving: map[string]string{}, Started: s.Started, Now: s.Now,
		StableLost: s.revision.stableLost, Unsent: s.last == nil && s.Binding != nil && !binding.StatusCurrent(s.Binding),
	}
	// The reports are about the Works of the previous reconcile.
	rendered, rescaled := cmp.Or(s.last, s.Binding, next), map[string]bool{}
	edited := rendered.Spec.Rollout != nil && rendered.Spec.TemplateHash != "" && (rendered.Spec.TemplateHash != next.Spec.TemplateHash ||
		rollout.Latest(rendered.Spec.Rollout).TemplateGeneration != rollout.Latest(next.Spec.Rollout).TemplateGeneration)
	shares, idle := map[string]int32{}, map[string]bool{}
	for _, share := range rendered.Spec.Clusters {
		shares[share.Name] = share.Replicas
	}
	for _, share := range next.Spec.Clusters {
		rescaled[share.Name], idle[share.Name] = shares[share.Name] != share.Replicas, share.Replicas == 0 && s.Content.HasReplicas()
	}
	reports := s.Reports(next)
	for name := range binding.ActiveClusters(next) {
		if s.Clusters.ByName[name] != nil {
			known := reports.RolloutCopy(name)
			known.Rescaled, known.Suspended, known.Idle = edited || rescaled[name], s.Hold == restore.Everything || binding.Suspended(next, name), idle[name]
			in.Copies[name] = known
		}
	}
	for _, task := range next.Spec.GracefulEvictionTasks {
		cluster := s.Clusters.ByName[task.FromCluster]
		if _, stays := in.Copies[task.FromCluster]; stays {
			continue
		}
		switch in.Leaving[task.FromCluster] = ""; {
		case task.Reason == failover.ReasonApplication:
			in.Leaving[task.FromCluster] = "its copy was not healthy"
		case cluster != nil && !cluster.IsReady() && !binding.IsMove(task):
			in.Leaving[task.FromCluster] = "the cluster is not ready"
		}
	}
	for name := range binding.ActiveClusters(rendered) {
		if _, stays := in.Copies[name]; stays && (!idle[name] || !rescaled[name]) || in.Leaving[name] != "" {
			continue
		}
		last := reports.RolloutCopy(name)
		if last.Health == rollout.Unhealthy && last.Revision == rollout.Latest(next.Spec.Rollout).Number && last.Cluster != nil && last.Cluster.IsReady() {
			in.Abandoned = append(in.Abandoned, name)
		}
	}
	slices.Sort(in.Abandoned)
	return in
}

// saveRevision stores the content of the latest revision, before a binding names it.
func (s *scope) saveRevision(next *binding.Binding) error {
	r := &s.revision
	if next.Spec.Rollout == nil || r.latest == nil || rollout.Latest(next.Spec.Rollout).Hash != r.hash {
		return nil
	}
	err := s.hub.Apply(s.Key, SaveRevision{revisions.ID{Template: next.Spec.Resource.UID, Hash: r.hash}, r.latest}, &s.Objects)
	if errors.Is(err, revisions.ErrTooLarge) {
		s.Problem = err
	}
	return err
}

// announceRollout follows up a write of the binding. before is nil if that was its first.
func (s *scope) announceRollout(before *binding.Binding) {
	is := s.Binding.Spec.Rollout
	if is == nil || before == nil || before.Spec.Rollout == nil || equality.Semantic.DeepEqual(before.Spec.Rollout, is) {
		return
	}
	// The binding may still ask for what a revision needed that has just left, and a step may change no Work.
	s.requeueAt(s.Now.Add(ReportDelay))
	if s.Template == nil {
		return
	}
	was, level := before.Spec.Rollout, Notable
	if is.Request != was.Request && is.Refusal != "" {
		s.AddEvent(Warning, s.Template, "RolloutRequestRefused", is.Request+": "+is.Refusal)
	}
	if is.Phase == was.Phase && is.Stage == was.Stage && rollout.Latest(is).Number == rollout.Latest(was).Number {
		return
	}
	if rollout.Stopped(is) {
		level = Warning
	}
	s.AddEvent(level, s.Template, "Rollout"+string(is.Phase), rollout.Describe(is))
	if !rollout.Running(is) {
		s.RolloutEnded = is.Phase
	}
}
