package propagation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/restore"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

// staging is what a pass knows of its object's rollout. It stays zero for an object that has none.
type staging struct {
	// snapshot and hash are those of content. The overrides are read once, so that what is rendered is what was recorded.
	content  *binding.Content
	snapshot *rollout.Snapshot
	hash     string
	// revised is the state that the binding was given before it was scheduled.
	revised *rollout.State
	// needs are the dependencies of the earlier revisions that are in use.
	needs []interpreter.Dependency
	// stableLost is set if the stable revision is one of those, and its content is gone.
	stableLost bool
	wake       time.Time
}

// take reads the template and its overrides as a revision.
func (r *rollouts) take(p *pass) (err error) {
	if taken := &p.staging; taken.content != p.content {
		if taken.snapshot, taken.hash, err = rollout.NewSnapshot(p.content, p.overrides.candidates(p.key)); err == nil {
			taken.content = p.content
		}
	}
	return err
}

// revise records a change, and answers a request, on a binding that has just accepted its template. It makes the
// binding ask for what every revision in use needs, so it comes before dependencies, scheduling and quotas.
func (r *rollouts) revise(p *pass, next *binding.Binding) error {
	before, staged := next.Spec.Rollout, p.policy != nil && p.policy.Spec.Rollout != nil
	if before == nil && !staged {
		return nil
	}
	if p.verdict.State != queuegate.Unqueued || !rollout.Stageable(p.content) {
		next.Spec.Rollout = nil
		return nil
	}
	if before == nil && p.last != nil && p.last.UID == next.UID {
		// A client that does not know the field has dropped it.
		before = p.last.Spec.Rollout
	}
	if err := r.take(p); err != nil {
		return err
	}
	obj := rollout.Object{
		Hash: p.staging.hash, Generation: p.template.GetGeneration(), Request: p.template.GetLabels()[flotillav1alpha1.RolloutRequestLabel],
		Staged: staged, Placed: binding.WantedClusters(next).Len() > 0, Unrecorded: p.binding != nil && p.binding.Spec.TemplateHash != p.content.Hash,
	}
	var unread error
	read := func(revision workv1alpha2.Revision) *rollout.Snapshot {
		snapshot, err := r.snapshot(p, revision)
		if !errors.Is(err, revisions.ErrLost) {
			unread = cmp.Or(unread, err)
		}
		return snapshot
	}
	if before != nil {
		if template, overrides := rollout.Changed(rollout.Latest(before).Hash, obj.Hash); overrides && !template {
			last := read(*rollout.Latest(before))
			obj.Equivalent = last != nil && last.EquivalentOverrides(p.staging.snapshot.Overrides, p.targets(next))
		}
	}
	state := rollout.HandleRequest(rollout.Revise(before, obj, time.Now()), obj, func(revision workv1alpha2.Revision) bool { return read(revision) != nil })
	if unread != nil {
		return unread
	}
	if next.Spec.Rollout, p.staging.revised = state, state; state == nil || len(rollout.EarlierRevisions(state)) == 0 {
		return nil
	}
	return r.demand(p, next)
}

// targets returns the copies that a binding wants.
func (p *pass) targets(b *binding.Binding) []override.Target {
	var targets []override.Target
	for name := range binding.WantedClusters(b) {
		if cluster := p.view.byName[name]; cluster != nil {
			targets = append(targets, override.Target{Cluster: cluster, Divided: binding.Divided(b)})
		}
	}
	return targets
}

// demand makes a binding count, and depend on, what its earlier revisions do.
func (r *rollouts) demand(p *pass, next *binding.Binding) error {
	var workloads []*interpreter.Workload
	if rollout.LatestInUse(next.Spec.Rollout) {
		workloads = append(workloads, p.content.Workload)
	}
	for _, revision := range rollout.EarlierRevisions(next.Spec.Rollout) {
		earlier := r.earlier(p, revision)
		if errors.Is(earlier.Err, revisions.ErrLost) {
			// Its copies are held, with their dependencies, and cannot grow.
			workloads = append(workloads, p.content.Workload)
			p.staging.stableLost = p.staging.stableLost || revision.Number == next.Spec.Rollout.Stable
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
			p.staging.needs = append(p.staging.needs, needs...)
		}
	}
	rollout.SetMaxRequests(&next.Spec, workloads)
	return nil
}

func (r *rollouts) snapshot(p *pass, revision workv1alpha2.Revision) (*rollout.Snapshot, error) {
	if revision.Hash == "" {
		return nil, revisions.ErrLost
	}
	return r.store.Get(p.key, revisions.ID{Template: p.template.GetUID(), Hash: revision.Hash})
}

// earlier returns a stored revision at today's scale.
func (r *rollouts) earlier(p *pass, revision workv1alpha2.Revision) render.Revision {
	snapshot, err := r.snapshot(p, revision)
	if err == nil {
		var content *binding.Content
		if content, err = snapshot.Content(p.content, revision.TemplateGeneration, p.kinds.rules(snapshot.Manifest.GroupVersionKind())); err == nil {
			return render.Revision{Content: content, Overrides: snapshot.Overrides}
		}
	}
	return render.Revision{Err: fmt.Errorf("the cluster waits at revision %d: %w", revision.Number, err)}
}

// advance moves the rollout of a binding that has its clusters.
func (r *rollouts) advance(p *pass, next *binding.Binding) {
	state, revised := next.Spec.Rollout, p.staging.revised
	switch {
	case state == nil || revised == nil || next == p.binding:
	case state != revised:
		// A quota has taken the change back. A request that waited for room would be carried out when nobody expects it.
		if revised.Request != state.Request {
			next.Spec.Rollout = rollout.Reject(state, revised.Request, "the namespace's FederatedResourceQuota has no room for the object")
		}
	case p.problem == nil && p.policy != nil && p.policy.Spec.Rollout != nil && state.Phase != workv1alpha2.RolloutComplete:
		next.Spec.Rollout, p.staging.wake = rollout.Advance(state, r.situation(p, next))
	}
}

func (r *rollouts) situation(p *pass, next *binding.Binding) rollout.Input {
	in := rollout.Input{
		Policy: p.policy.Spec.Rollout, Clusters: p.view.list, Copies: map[string]rollout.Copy{}, Leaving: map[string]string{}, Started: r.started, Now: time.Now(),
		StableLost: p.staging.stableLost, Unsent: p.last == nil && p.binding != nil && !binding.StatusCurrent(p.binding),
	}
	// The reports are about the Works of the previous pass.
	rendered, rescaled := cmp.Or(p.last, p.binding, next), map[string]bool{}
	edited := rendered.Spec.Rollout != nil && rendered.Spec.TemplateHash != "" && (rendered.Spec.TemplateHash != next.Spec.TemplateHash ||
		rollout.Latest(rendered.Spec.Rollout).TemplateGeneration != rollout.Latest(next.Spec.Rollout).TemplateGeneration)
	shares, idle := map[string]int32{}, map[string]bool{}
	for _, share := range rendered.Spec.Clusters {
		shares[share.Name] = share.Replicas
	}
	for _, share := range next.Spec.Clusters {
		rescaled[share.Name], idle[share.Name] = shares[share.Name] != share.Replicas, share.Replicas == 0 && p.content.HasReplicas()
	}
	reports, frozen := p.reports(p.key, next, p.view), p.restored.scope() == restore.Everything
	for name := range binding.ActiveClusters(next) {
		if p.view.byName[name] != nil {
			known := reports.RolloutCopy(name)
			known.Rescaled, known.Suspended, known.Idle = edited || rescaled[name], frozen || binding.Suspended(next, name), idle[name]
			in.Copies[name] = known
		}
	}
	for _, task := range next.Spec.GracefulEvictionTasks {
		cluster := p.view.byName[task.FromCluster]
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

// revisions returns what the stored binding's clusters are rendered from, or nil if it has no rollout.
func (r *rollouts) revisions(p *pass) map[int64]render.Revision {
	if p.binding == nil || p.binding.Spec.Rollout == nil || p.read() == nil || p.binding.Spec.Resource.UID != p.template.GetUID() {
		return nil
	}
	state := p.binding.Spec.Rollout
	latest := render.Revision{Err: r.take(p)}
	if latest.Err == nil {
		latest.Content, latest.Overrides = p.content, p.staging.snapshot.Overrides
		if p.staging.hash != rollout.Latest(state).Hash || !rollout.CoversRequests(&p.binding.Spec, p.content.Workload) {
			latest.Err = errors.New("the binding has not yet accepted this version of the object and its overrides")
		}
	}
	all := map[int64]render.Revision{rollout.Latest(state).Number: latest}
	for _, revision := range rollout.EarlierRevisions(state) {
		earlier := r.earlier(p, revision)
		if earlier.Err == nil && !rollout.CoversRequests(&p.binding.Spec, earlier.Content.Workload) {
			// Only a binding that someone else wrote, and that a quota keeps the hub from correcting, gets this far.
			earlier = render.Revision{Err: fmt.Errorf("revision %d requests more than the binding is counted for", revision.Number)}
		}
		all[revision.Number] = earlier
	}
	return all
}
