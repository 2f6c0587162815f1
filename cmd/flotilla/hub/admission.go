package hub

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"sigs.k8s.io/controller-runtime/pkg/client"

	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	federation "github.com/flotilla-federation/flotilla/pkg/server/admission"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/onhub"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/queueapi"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/queuedjob"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/queuedpod"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/training"
)

// admission returns the hub's plugins, in the order in which they run.
func (r *replica) admission() admission.Interface {
	return admission.NewChainHandler(
		featureAdmission{admission.NewHandler(admission.Create, admission.Update), r},
		r.agentFilter.Admission(),
		federation.New(federation.Hub{Quotas: r.quotas, Served: r.serves, Client: r.live}),
		claimAdmission{admission.NewHandler(admission.Create), r},
		// These keep users' objects from changing how the hub behaves. Marks must see the claim.
		onhub.Marks(r.live), onhub.Guard(r.live, r.installs), onhub.Protected(r.config),
	)
}

// featurePlugins returns the plugins of the enabled features.
func featurePlugins(enabled features, live client.Client) admission.Interface {
	var plugins []admission.Interface
	if enabled.has(featureTraining) {
		plugins = append(plugins, training.New(live))
	}
	if enabled.has(featureQueueing) {
		plugins = append(plugins, queueapi.New(), queuedjob.New(live, enabled.has(featureTraining)), queuedpod.New(live))
	}
	return admission.NewChainHandler(plugins...)
}

// serves only decides a warning, so doubt counts as yes.
func (r *replica) serves(ctx context.Context, kind schema.GroupVersionKind) bool {
	_, served, err := templates.NewResolver(r.clientset.DiscoveryClient).Watchable(ctx, kind)
	return served || err != nil
}

// installs reports whether the hub has installed the CRD of a name or, while it starts, whether it may.
func (r *replica) installs(name string) bool {
	if c := r.controllers(); c != nil {
		return defines(c.installed, name)
	}
	return r.definitions.includes(name)
}

// featureAdmission runs featurePlugins. It makes a write wait until it is known which features the hub has, so that
// no job slips past the queue during a start.
type featureAdmission struct {
	*admission.Handler
	replica *replica
}

// plugins returns nil for a kind that no feature admits.
func (p featureAdmission) plugins(ctx context.Context, kind schema.GroupKind) (admission.Interface, error) {
	if kind.Group != kueue.GroupVersion.Group && kind.Group != autoscaling.GroupVersion.Group && !queuegate.Applies(kind) {
		return nil, nil
	}
	select {
	case <-p.replica.connected:
		return p.replica.controllers().featureAdmission, nil
	case <-ctx.Done():
		return nil, apierrors.NewServiceUnavailable(startingMessage)
	}
}

// Admit implements admission.MutationInterface.
func (p featureAdmission) Admit(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugins, err := p.plugins(ctx, a.GetKind().GroupKind())
	if plugins == nil {
		return err
	}
	return plugins.(admission.MutationInterface).Admit(ctx, a, o)
}

// Validate implements admission.ValidationInterface.
func (p featureAdmission) Validate(ctx context.Context, a admission.Attributes, o admission.ObjectInterfaces) error {
	plugins, err := p.plugins(ctx, a.GetKind().GroupKind())
	if plugins == nil {
		return err
	}
	return plugins.(admission.ValidationInterface).Validate(ctx, a, o)
}

// claimAdmission lets the leader claim an object as it is created. On a follower the claim takes a write of its own.
type claimAdmission struct {
	*admission.Handler
	replica *replica
}

// Admit implements admission.MutationInterface.
func (p claimAdmission) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	c := p.replica.controllers()
	if obj, err := meta.Accessor(a.GetObject()); err == nil && c != nil && a.GetSubresource() == "" && !a.IsDryRun() {
		c.propagation.GuessClaim(a.GetKind(), obj)
	}
	return nil
}
