package federation

import (
	"context"
	"errors"
	"io/fs"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	artifacts "github.com/flotilla-federation/flotilla/artifacts/crds"
	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub/feature"
	autoscaling "github.com/flotilla-federation/flotilla/pkg/apis/external/autoscaling/v1beta1"
	kubeflowv1 "github.com/flotilla-federation/flotilla/pkg/apis/external/kubeflow/v1"
	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/core"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/dispatch"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queuedjob"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queuedpod"
	"github.com/flotilla-federation/flotilla/pkg/controllers/trainingttl"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/server/admission/queueapi"
	admitjob "github.com/flotilla-federation/flotilla/pkg/server/admission/queuedjob"
	admitpod "github.com/flotilla-federation/flotilla/pkg/server/admission/queuedpod"
	admittraining "github.com/flotilla-federation/flotilla/pkg/server/admission/training"
)

// Definitions returns the CRDs to install. It leaves out a feature whose kinds someone else has defined, as those who
// propagate Kueue's or Kubeflow's objects have.
func (f *Federation) Definitions(ctx context.Context, loopback *rest.Config) ([]crds.Manifest, error) {
	api, err := apiextensionsclient.NewForConfig(loopback)
	if err != nil {
		return nil, err
	}
	all, err := crds.Read(artifacts.Files)
	if err != nil {
		return nil, err
	}
	for name, folder := range map[feature.Name]fs.FS{feature.Queueing: artifacts.Queueing, feature.Training: artifacts.Training} {
		if !f.has(name) {
			continue
		}
		manifests, err := crds.Read(folder)
		if err != nil {
			return nil, err
		}
		switch foreign, err := crds.FindForeign(ctx, api, manifests); {
		case err != nil:
			return nil, err
		case foreign != "":
			klog.InfoS("Leaving a feature out, because someone else has installed one of its CRDs", "feature", name, "crd", foreign)
			f.options.Disable = append(f.options.Disable, name)
		default:
			all = append(all, manifests...)
		}
	}
	return all, nil
}

// has is settled once Definitions has returned.
func (f *Federation) has(name feature.Name) bool { return !f.options.Disable.Has(name) }

// featurePlugins returns the admission of the features that the hub has.
func (f *Federation) featurePlugins(live client.Client) apiadmission.Interface {
	var plugins []apiadmission.Interface
	if f.has(feature.Training) {
		plugins = append(plugins, admittraining.New(live))
	}
	if f.has(feature.Queueing) {
		plugins = append(plugins, queueapi.New(), admitjob.New(live, f.has(feature.Training)), admitpod.New(live))
	}
	return apiadmission.NewChainHandler(plugins...)
}

// addFeatures registers the controllers of the features that the hub has.
func (f *Federation) addFeatures(ctx context.Context, mgr manager.Manager, recorder *events.Recorder, fleet *dispatch.Controller) error {
	var errs []error
	if f.has(feature.Training) {
		errs = append(errs, trainingttl.Add(mgr))
	}
	if f.has(feature.Queueing) {
		errs = append(errs,
			mgr.Add(fleet),
			core.Add(ctx, mgr, recorder, core.Options{Schedule: f.has(feature.QueueScheduler)}),
			queuedjob.Add(ctx, mgr, recorder, fleet, f.has(feature.Training)),
			queuedpod.Add(ctx, mgr, recorder, fleet),
			provisioning.Add(ctx, mgr, recorder),
		)
	}
	return errors.Join(errs...)
}

// featureAdmission makes a write wait until it is known which features the hub has, so that no job slips past the
// queue during a start.
type featureAdmission struct {
	*apiadmission.Handler
	f *Federation
}

func (p featureAdmission) plugins(ctx context.Context, kind schema.GroupKind) (apiadmission.Interface, error) {
	switch {
	case kind.Group == kueue.GroupVersion.Group, kind.Group == autoscaling.GroupVersion.Group, kind.Group == kubeflowv1.GroupVersion.Group:
	case kind == schema.GroupKind{Kind: "Pod"}, kind == schema.GroupKind{Group: "batch", Kind: "Job"}:
	default:
		return nil, nil
	}
	select {
	case <-p.f.started:
		return p.f.clients.Load().features, nil
	case <-ctx.Done():
		return nil, apierrors.NewServiceUnavailable("the hub is still starting")
	}
}

// Admit implements admission.MutationInterface.
func (p featureAdmission) Admit(ctx context.Context, a apiadmission.Attributes, o apiadmission.ObjectInterfaces) error {
	plugins, err := p.plugins(ctx, a.GetKind().GroupKind())
	if plugins == nil {
		return err
	}
	return plugins.(apiadmission.MutationInterface).Admit(ctx, a, o)
}

// Validate implements admission.ValidationInterface.
func (p featureAdmission) Validate(ctx context.Context, a apiadmission.Attributes, o apiadmission.ObjectInterfaces) error {
	plugins, err := p.plugins(ctx, a.GetKind().GroupKind())
	if plugins == nil {
		return err
	}
	return plugins.(apiadmission.ValidationInterface).Validate(ctx, a, o)
}
