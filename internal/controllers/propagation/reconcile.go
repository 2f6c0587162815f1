package propagation

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/internal/aggregate"
	"github.com/flotilla-federation/flotilla/internal/binding"
	"github.com/flotilla-federation/flotilla/internal/match"
	"github.com/flotilla-federation/flotilla/internal/object"
	"github.com/flotilla-federation/flotilla/internal/placement"
	"github.com/flotilla-federation/flotilla/internal/render"
	"github.com/flotilla-federation/flotilla/internal/templates"
	"github.com/flotilla-federation/flotilla/internal/works"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// outcome is what a pass leaves for the next one, and for the status reconciler.
type outcome struct {
	// binding is the one that the Works were rendered from.
	binding *binding.Binding
	// decision is nil if that binding was not scheduled by the pass.
	decision *placement.Decision
}

// pass is one reconcile of one object. Its fields follow its writes, so that at any point they can be rendered.
type pass struct {
	*Controller

	key   object.Key
	view  *fleet
	found templates.Lookup
	// last is the binding of the previous pass. It is nil after a restart.
	last *binding.Binding

	template   *unstructured.Unstructured
	content    *binding.Content
	policy     *match.Policy
	binding    *binding.Binding
	withdrawal *flotillav1alpha1.Withdrawal
	decision   *placement.Decision
}

func (c *Controller) reconcile(ctx context.Context, key object.Key) error {
	p := c.begin(key)
	defer p.end()
	p.choose()
	err := p.write(ctx)
	if err != nil && !raced(err) && p.template != nil {
		c.Recorder.Warning(p.template, "ApplyPolicyFailed", err.Error())
	}
	if raced(err) && p.last != nil {
		// The Works as they are stay right for the moment that the retry takes.
		return err
	}
	return errors.Join(err, p.publish())
}

// write makes the stored objects right. The order keeps every copy named by one of them, wherever it stops.
func (p *pass) write(ctx context.Context) error {
	for _, step := range []func(context.Context) error{p.retire, p.followNamespace, p.claim, p.bind, p.prune} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) begin(key object.Key) *pass {
	p := &pass{Controller: c, key: key, binding: c.bindings.Get(key), withdrawal: c.withdrawals.Get(key)}
	if p.withdrawal != nil && p.withdrawal.Spec.LastPlacement != nil {
		c.templates.Want(kindOf(p.withdrawal.Spec.Resource))
	}
	p.found = c.templates.Get(key)
	c.mu.Lock()
	defer c.mu.Unlock()
	p.view = c.fleet.Load()
	c.passes[key] = p.view
	if previous := c.outcomes[key]; previous != nil {
		p.last = previous.binding
	}
	return p
}

func (p *pass) end() {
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

// read returns the template's content, or nil if there is no template.
func (p *pass) read() (*binding.Content, error) {
	if p.template == nil || p.content != nil && p.content.Template == p.template {
		return p.content, nil
	}
	var err error
	if p.content, err = binding.Read(p.template); err != nil {
		return nil, fmt.Errorf("reading %s: %w", p.key, err)
	}
	return p.content, nil
}

// input returns the pass as the renderer sees it, but for progress.
func (p *pass) input() (render.Input, error) {
	in := render.Input{Key: p.key, HubID: p.HubID, Binding: p.binding, Withdrawal: p.withdrawal, Clusters: p.view.byName}
	switch {
	case p.binding != nil:
	case p.policy != nil:
		in.Returning = p.template.GetUID()
	case p.found.State == templates.Unknown && p.withdrawal != nil && p.withdrawal.Spec.LastPlacement != nil:
		in.Returning = p.withdrawal.Spec.LastPlacement.TemplateUID
	}
	var err error
	if p.binding != nil || p.key.IsNamespace() {
		in.Content, err = p.read()
	}
	return in, err
}

// publish renders the Works from what is stored now. A template that cannot be read holds them.
func (p *pass) publish() error {
	in, err := p.input()
	if p.binding != nil {
		in.Progress = p.reports(p.key, p.binding, p.view).Progress()
	}
	p.Works.Publish(p.key, render.Works(in))

	p.mu.Lock()
	if p.outcomes[p.key] = (&outcome{binding: p.binding, decision: p.decision}); p.binding == nil {
		delete(p.outcomes, p.key)
	}
	p.mu.Unlock()
	p.enqueueStatus(p.key)
	return err
}

// reports returns what is known of the copies of an object.
func (c *Controller) reports(key object.Key, b *binding.Binding, view *fleet) aggregate.Reports {
	reports := aggregate.Reports{Binding: b, Clusters: view.byName, Works: map[string]*workv1alpha1.Work{}}
	for _, work := range c.Works.Of(key) {
		reports.Works[works.ClusterOf(work)] = work
	}
	return reports
}
