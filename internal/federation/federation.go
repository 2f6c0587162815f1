// Package federation assembles everything that makes an API server a hub.
package federation

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flotilla-federation/flotilla/internal/admission"
	"github.com/flotilla-federation/flotilla/internal/controllers/cluster"
	"github.com/flotilla-federation/flotilla/internal/controllers/policy"
	"github.com/flotilla-federation/flotilla/internal/controllers/propagation"
	"github.com/flotilla-federation/flotilla/internal/events"
	"github.com/flotilla-federation/flotilla/internal/templates"
	"github.com/flotilla-federation/flotilla/internal/works"
	"github.com/flotilla-federation/flotilla/pkg/apis"
)

// component is the source of the hub's Events and the manager of its fields.
const component = "flotilla"

// Options are the federation's flags.
type Options struct {
	VerboseEvents bool
	Cluster       cluster.Options
}

// AddFlags registers the flags and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.VerboseEvents, "verbose-events", false, "Record all of Karmada's success Events, not only warnings and changes of placement.")
	o.Cluster.AddFlags(flags)
}

// Federation is the hub's admission, Works and controllers.
type Federation struct {
	options Options
	works   *works.Store
	hub     atomic.Pointer[kubernetes.Clientset]
}

// New returns a Federation that is ready to be plugged into an API server.
func New(options Options) *Federation {
	return &Federation{options: options, works: works.NewStore()}
}

// Admission returns the plugin that defaults and validates the federation's kinds.
func (f *Federation) Admission() apiadmission.Interface {
	return admission.New(func(ctx context.Context, kind schema.GroupVersionKind) bool {
		hub := f.hub.Load()
		if hub == nil {
			return true
		}
		// The answer only decides a warning, so doubt counts as yes.
		_, served, err := templates.Resolve(ctx, hub.DiscoveryClient, kind)
		return served || err != nil
	})
}

// Works returns the store that the Works API serves.
func (f *Federation) Works() *works.Store {
	return f.works
}

// Ready returns nil once the federation's APIs can be used.
func (f *Federation) Ready() error {
	if !f.works.IsOpen() {
		return errors.New("the Works have not been rendered yet")
	}
	return nil
}

// Run runs the controllers until ctx ends. The CRDs must be established.
func (f *Federation) Run(ctx context.Context, loopback *rest.Config) error {
	err := f.run(ctx, loopback)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (f *Federation) run(ctx context.Context, loopback *rest.Config) error {
	config := rest.CopyConfig(loopback)
	config.QPS, config.UserAgent, config.WarningHandlerWithContext = -1, component, rest.NoWarnings{}
	hub, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	f.hub.Store(hub)
	id, err := f.prepare(ctx, hub)
	if err != nil {
		return err
	}
	// Custom resources have no protobuf form. Left unset, the type is chosen for each kind.
	config.ContentType, config.AcceptContentTypes = "", ""
	mgr, err := newManager(config)
	if err != nil {
		return err
	}
	live, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	anyKind, err := dynamic.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: hub.CoreV1().Events(metav1.NamespaceAll)})
	recorder := events.NewRecorder(broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: component}), f.options.VerboseEvents)

	controller := propagation.New(propagation.Config{
		HubID: id, Client: live, Informers: mgr.GetCache(), Dynamic: anyKind, Discovery: hub.DiscoveryClient,
		Works: f.works, Recorder: recorder,
	})
	agents := pushAgents{hubID: id, hub: mgr.GetClient(), works: f.works, controller: controller, recorder: recorder}
	hooks := cluster.Hooks{RunAgent: agents.run, Drained: controller.Drained}
	if err := errors.Join(mgr.Add(controller), policy.Add(mgr), cluster.Add(mgr, f.options.Cluster, recorder, hooks)); err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config) (manager.Manager, error) {
	log.SetLogger(klog.Background())
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apis.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return manager.New(config, manager.Options{
		Scheme:  scheme,
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
	})
}
