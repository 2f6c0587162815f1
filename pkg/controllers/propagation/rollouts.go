package propagation

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/revisions"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/works/rollout"
)

var rolloutsEnded = metrics.NewCounterVec(&metrics.CounterOpts{
	Name: "flotilla_rollouts_total",
	Help: "Staged rollouts that have ended, by outcome: Complete, Failed or RolledBack.",
}, []string{"outcome"})

func init() {
	legacyregistry.MustRegister(rolloutsEnded)
}

// rollouts takes changes to clusters in stages. All that it decides is in the binding's spec, so a pass writes it
// together with the content and the clusters that it is about, and renders only from what is stored.
type rollouts struct {
	c       *Controller
	store   *revisions.Store
	started time.Time
}

func newRollouts(c *Controller) *rollouts {
	return &rollouts{c: c, store: revisions.NewStore(c.Client), started: time.Now()}
}

func (r *rollouts) hooks() hooks {
	return hooks{
		published: func(p *pass) { p.wakeAt(p.staging.wake) },
		reported: func(key object.Key, _, after *workv1alpha1.Work) {
			if after.Annotations[flotillav1alpha1.RevisionAnnotation] == "" {
				return
			}
			if b := r.c.bindings.Get(key); b != nil && rollout.Running(b.Spec.Rollout) {
				r.c.specQueue.AddAfter(key, confirmationDelay)
			}
		},
		// An object may have gone while the hub was down.
		run: func(context.Context) { r.c.specQueue.AddWithOpts(backlog, r.store.Keys()...) },
	}
}

// start learns which revisions are stored.
func (r *rollouts) start(ctx context.Context) error {
	r.started = time.Now()
	return r.store.Load(ctx)
}

// record stores the content of the latest revision, before a binding names it.
func (r *rollouts) record(ctx context.Context, p *pass, next *binding.Binding) error {
	state, taken := next.Spec.Rollout, &p.staging
	if state == nil || taken.snapshot == nil || rollout.Latest(state).Hash != taken.hash {
		return nil
	}
	err := r.store.Put(ctx, p.key, revisions.ID{Template: next.Spec.Resource.UID, Hash: taken.hash}, taken.snapshot)
	if errors.Is(err, revisions.ErrTooLarge) {
		p.problem = err
	}
	return err
}

// dropRevisions deletes the revisions that no stored object names any more.
func (p *pass) dropRevisions(ctx context.Context) error {
	if !p.rollouts.store.Has(p.key) {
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
	if p.binding != nil {
		add(p.binding.Spec.Resource.UID, p.binding.Spec.Rollout)
	}
	if w := p.withdrawal; w != nil && w.Spec.LastPlacement != nil {
		add(w.Spec.LastPlacement.TemplateUID, w.Spec.LastPlacement.Rollout)
	}
	return p.rollouts.store.Prune(ctx, p.key, keep)
}

// written follows up a write of the binding. before is nil if that was its first.
func (r *rollouts) written(p *pass, before *binding.Binding) {
	is := p.binding.Spec.Rollout
	if is == nil || before == nil || before.Spec.Rollout == nil || equality.Semantic.DeepEqual(before.Spec.Rollout, is) {
		return
	}
	// The binding may still ask for what a revision needed that has just left, and a step may change no Work.
	p.specQueue.AddAfter(p.key, confirmationDelay)
	was := before.Spec.Rollout
	if p.shadow || p.template == nil {
		return
	}
	if is.Request != was.Request && is.Refusal != "" {
		p.Recorder.Warning(p.template, "RolloutRequestRefused", is.Request+": "+is.Refusal)
	}
	if is.Phase == was.Phase && is.Stage == was.Stage && rollout.Latest(is).Number == rollout.Latest(was).Number {
		return
	}
	announce := p.Recorder.Notable
	if rollout.Stopped(is) {
		announce = p.Recorder.Warning
	}
	announce(p.template, "Rollout"+string(is.Phase), rollout.Describe(is))
	if !rollout.Running(is) {
		rolloutsEnded.WithLabelValues(string(is.Phase)).Inc()
	}
}
