package propagation

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/works/aggregate"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// errHeld asks for a retry of a pass whose problem the binding and an Event have told.
var errHeld = errors.New("held")

// outcome is what a pass leaves for the next one, and for the status reconciler.
type outcome struct {
	// binding is the one that the Works were rendered from.
	binding *binding.Binding
	// decision is nil if that binding was not scheduled by the pass.
	decision *placement.Decision
	// released is the template's generation if it has lost its policy and is otherwise as the binding accepted it.
	released int64
}

// pass is one reconcile of one object. Its fields follow its writes, so that at any point they can be rendered.
type pass struct {
	*Controller

	key   object.Key
	view  *fleet
	found templates.Lookup
	// last is the binding of the previous pass. It is nil after a restart.
	last *binding.Binding
	// gone is a UID that the API server has said the template does not have.
	gone types.UID

	template   *unstructured.Unstructured
	content    *binding.Content
	policy     *match.Policy
	binding    *binding.Binding
	withdrawal *flotillav1alpha1.Withdrawal
	quota      *policyv1alpha1.FederatedResourceQuota
	decision   *placement.Decision
	// preempts is set if policy takes the template from another. activation is how far it takes effect, and
	// dormant is set if the binding is not to take its settings.
	preempts, dormant bool
	activation        match.Activation
	// problem is why the binding cannot follow its template, such as a failing script. It holds the copies.
	problem error
	// verdict is what the queue's snapshot allows the template.
	queue   queuegate.Snapshot
	verdict queuegate.Verdict
	staging staging
	// scheduledWith is the progress that the scheduler saw, and so retired.
	scheduledWith map[string]interpreter.Progress
}

func (c *Controller) reconcile(ctx context.Context, key object.Key) error {
	p := c.begin(key)
	defer p.end()
	p.choose()
	p.checkAdmission()
	err := p.write(ctx)
	if failure := cmp.Or(err, p.problem); failure != nil && !raced(failure) && p.template != nil && !p.frozen() {
		c.Recorder.Warning(p.template, "ApplyPolicyFailed", failure.Error())
	}
	if raced(err) && p.last != nil {
		// The Works as they are stay right for the moment that the retry takes.
		return err
	}
	// After a failed write, the previous binding may be the only record of a cluster that someone else took out.
	p.publish(err == nil || binding.WantedClusters(p.binding).IsSuperset(binding.WantedClusters(p.last)))
	if err == nil && p.problem != nil {
		return errHeld
	}
	return err
}

// write makes the stored objects right. The order keeps every copy named by one of them, wherever it stops.
func (p *pass) write(ctx context.Context) error {
	for _, step := range []func(context.Context) error{p.awaitClaimant, p.confirmNamespace, p.retire, p.followNamespace, p.followQuota, p.claim, p.followAutoscalers, p.countRuns, p.bind, p.nameLeftovers, p.prune, p.dropRevisions} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) begin(key object.Key) *pass {
	p := &pass{Controller: c, key: key}
	c.mu.Lock()
	p.view = c.fleet.Load()
	c.passes[key] = p.view
	if previous := c.outcomes[key]; previous != nil {
		p.last = previous.binding
	}
	c.mu.Unlock()
	p.binding, p.withdrawal, p.quota = c.bindings.Get(key), c.withdrawals.Get(key), c.quotas.source(key)
	if followsTemplate(p.withdrawal) {
		c.templates.Want(kindOf(p.withdrawal.Spec.Resource))
	}
	p.found = c.templates.Get(key)
	return p
}

func (p *pass) end() {
	p.bound(p.key, p.binding)
	if p.Queue != nil {
		defer func() { p.Enqueue(p.Queue.Reconciled(p.key, p.template)...) }()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.passes, p.key)
	if p.unrendered.Has(p.key) && p.unrendered.Delete(p.key).Len() == 0 {
		p.Works.Open()
	}
}

// urgency puts what the first listings find behind any later edit.
func (c *Controller) urgency() priorityqueue.AddOpts {
	if c.Works.IsOpen() {
		return priorityqueue.AddOpts{}
	}
	return backlog
}

// read returns the template's content, or nil if there is no template or it cannot be read.
func (p *pass) read() *binding.Content {
	if p.template == nil || p.content == nil && p.problem != nil || p.content != nil && p.content.Template == p.template {
		return p.content
	}
	var err error
	p.content, err = binding.Read(p.template, p.kinds.rules(p.template.GroupVersionKind()))
	p.problem = cmp.Or(p.problem, err)
	return p.content
}

// input returns the pass as the renderer sees it, but for progress and overrides.
func (p *pass) input() render.Input {
	in := render.Input{
		Key: p.key, HubID: p.HubID, Binding: p.binding, Withdrawal: p.withdrawal, Clusters: p.view.byName, Quota: p.quota,
		Hold: p.restored.scope(), RestoredAt: time.Unix(p.restored.at.Load(), 0),
	}
	switch {
	case p.binding != nil:
	case p.needsBinding():
		in.Returning = p.template.GetUID()
	case p.found.State == templates.Unknown && p.withdrawal != nil && p.withdrawal.Spec.LastPlacement != nil:
		in.Returning = p.withdrawal.Spec.LastPlacement.TemplateUID
	}
	if p.binding != nil || p.key.IsNamespace() {
		in.Content, in.Revisions = p.read(), p.rollouts.revisions(p)
	}
	in.Problem, in.Queued = p.problem, p.verdict.State != queuegate.Unqueued
	if p.blockedByQueue() {
		// This also covers a cluster that someone has written into the binding, until the next write takes it out.
		in.Problem = cmp.Or(p.problem, errors.New(p.verdict.Message))
	}
	return in
}

// standing returns the stored binding or else, for a template that exists, the one that is to come back or an empty one.
func (p *pass) standing() *binding.Binding {
	switch {
	case p.binding != nil:
		return p.binding
	case p.withdrawal != nil:
		return binding.New(p.template, p.withdrawal.Spec.LastPlacement)
	}
	return binding.New(p.template, nil)
}

// needsBinding reports whether the template should have a binding: a policy selects it, or another object depends on it.
// In a namespace that is being deleted, its copies wait for its own deletion.
func (p *pass) needsBinding() bool {
	return p.frozen() || p.policy != nil && p.activation != match.Dormant ||
		p.template != nil && p.template.GetDeletionTimestamp() == nil && p.dependencies.required(p)
}

// publish renders the Works from what is stored now, and leaves an outcome if asked to.
func (p *pass) publish(conclude bool) {
	in := p.input()
	if in.Content != nil {
		in.Overrides = p.overrides.candidates(p.key)
	}
	defer p.confine(&in)()
	if p.binding != nil {
		in.Progress = p.progress(p.key, p.binding, p.view)
	}
	p.Works.Publish(p.key, render.Works(in))

	if conclude {
		p.conclude(p.binding)
	}
	p.enqueueStatus(p.key)
	for _, feature := range p.features {
		if feature.published != nil {
			feature.published(p)
		}
	}
}

// conclude leaves the pass's outcome, or none if there is no binding.
func (p *pass) conclude(b *binding.Binding) {
	left := &outcome{binding: b, decision: p.decision.Compact(), released: p.released(b)}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.outcomes[p.key] = left; b == nil {
		delete(p.outcomes, p.key)
	}
}

// reports returns what is known of the copies of an object.
func (c *Controller) reports(key object.Key, b *binding.Binding, view *fleet) aggregate.Reports {
	all := c.Works.Of(key)
	reports := aggregate.Reports{Binding: b, Clusters: view.byName, Works: make(map[string]*workv1alpha1.Work, len(all))}
	for _, work := range all {
		reports.Works[workstore.ClusterOf(work)] = work
	}
	return reports
}

// progress returns how far each copy has run, without gathering the reports of a kind that has no end.
func (c *Controller) progress(key object.Key, b *binding.Binding, view *fleet) map[string]interpreter.Progress {
	if !interpreter.Ends(key.GroupKind()) || interpreter.LongRunning(c.templates.Get(key).Newest) {
		return nil
	}
	return c.reports(key, b, view).Progress()
}
