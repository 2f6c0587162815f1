// Package federation assembles everything that makes an API server a hub.
package federation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiadmission "k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flotilla-federation/flotilla/cmd/flotilla/hub/feature"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/controllers/helmreplicaset"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/controllers/policyfinalizer"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation/templates"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/dispatch"
	"github.com/flotilla-federation/flotilla/pkg/controllers/reach"
	"github.com/flotilla-federation/flotilla/pkg/controllers/rebalancer"
	"github.com/flotilla-federation/flotilla/pkg/controllers/registration"
	"github.com/flotilla-federation/flotilla/pkg/controllers/taintpolicy"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/intern"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/failover"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/server/admission"
	"github.com/flotilla-federation/flotilla/pkg/server/agentapi"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// component is the source of the hub's Events and the manager of its fields.
const component = "flotilla"

// Options are the federation's flags.
type Options struct {
	VerboseEvents bool
	Disable       feature.List
	Cluster       monitor.Options
	Failover      failover.Options
}

// AddFlags registers the flags and sets their defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.VerboseEvents, "verbose-events", false, "Record all of Karmada's success Events, not only warnings and changes of placement.")
	flags.Var(&o.Disable, "disable", "Parts to leave out, separated by commas: queueing, training, or queue-scheduler if another program reserves quota.")
	o.Cluster.AddFlags(flags)
	o.Failover.AddFlags(flags)
}

// Validate lets a program refuse bad flags before it starts anything.
func (o Options) Validate() error {
	return cmp.Or(o.Cluster.Validate(), o.Failover.Validate())
}

// Federation is the hub's admission, Works and controllers.
type Federation struct {
	options Options
	works   *workstore.Store
	quotas  *quota.Ledger
	gate    registration.AgentFilter
	// election says whether this replica is the one that runs the controllers.
	election *leader.Election
	list     ListFunc
	// clients is nil until Connect. Admission is needed before that.
	clients atomic.Pointer[clients]
	// started is closed once there are clients.
	started chan struct{}
	// agents and controller are nil until the controllers are set up.
	agents     atomic.Pointer[agentapi.Server]
	controller atomic.Pointer[propagation.Controller]
}

type clients struct {
	loopback  *rest.Config
	discovery *discovery.DiscoveryClient
	live      client.Client
	features  apiadmission.Interface
}

// New returns a Federation that is ready to be plugged into an API server.
func New(options Options, election *leader.Election, list ListFunc) *Federation {
	return &Federation{options: options, election: election, list: list, works: workstore.NewStore(), quotas: quota.NewLedger(), started: make(chan struct{})}
}

// live returns an uncached client with every right.
func (f *Federation) live() (client.Client, error) {
	if hub := f.clients.Load(); hub != nil {
		return hub.live, nil
	}
	return nil, errors.New("the hub is still starting")
}

// Admission returns the plugin that defaults and validates the federation's kinds.
func (f *Federation) Admission() apiadmission.Interface {
	features := featureAdmission{Handler: apiadmission.NewHandler(apiadmission.Create, apiadmission.Update), f: f}
	return apiadmission.NewChainHandler(features, f.gate.Admission(), admission.New(admission.Hub{
		Quotas: f.quotas,
		Served: func(ctx context.Context, kind schema.GroupVersionKind) bool {
			hub := f.clients.Load()
			if hub == nil {
				return true
			}
			// The answer only decides a warning, so doubt counts as yes.
			_, served, err := templates.Resolve(ctx, hub.discovery, kind)
			return served || err != nil
		},
		Reader: func() (client.Reader, error) { return f.live() },
		Client: f.live,
	}), stampAdmission{Handler: apiadmission.NewHandler(apiadmission.Create), f: f})
}

// Works returns the store that the Works API serves.
func (f *Federation) Works() *workstore.Store {
	return f.works
}

// Ready returns nil once the federation's APIs can be used.
func (f *Federation) Ready() error {
	if !f.works.IsOpen() {
		return errors.New("the Works have not been rendered yet")
	}
	return nil
}

// Stalled fails while a controller makes no progress.
func (f *Federation) Stalled() error {
	if controller := f.controller.Load(); controller != nil && controller.Stalled(metrics.StallTimeout) {
		return fmt.Errorf("objects have waited %s to be propagated, and no worker has taken any", metrics.StallTimeout)
	}
	return metrics.Stalled(metrics.StallTimeout)
}

// Connect gives admission and the routes their clients, on leader and followers alike. The CRDs must be established.
func (f *Federation) Connect(ctx context.Context, loopback *rest.Config) error {
	config := clientConfig(loopback)
	kinds, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	live, err := client.New(config, client.Options{Scheme: external.NewScheme()})
	if err != nil {
		return err
	}
	f.clients.Store(&clients{loopback: config, discovery: kinds, live: live, features: f.featurePlugins(live)})
	close(f.started)
	if err := reach.Start(ctx, config); err != nil && ctx.Err() == nil {
		// A full etcd must not keep the hub from starting.
		klog.ErrorS(err, "Cannot mark the objects that do not act on the hub")
	}
	return f.gate.Start(ctx, config, live)
}

func clientConfig(loopback *rest.Config) *rest.Config {
	config := rest.CopyConfig(loopback)
	config.QPS, config.UserAgent, config.WarningHandlerWithContext = -1, component, rest.NoWarnings{}
	// Custom resources have no protobuf form. Left unset, the type is chosen for each kind.
	config.ContentType, config.AcceptContentTypes = "", ""
	return config
}

// Run runs the controllers until ctx ends, on the leader and after Connect.
func (f *Federation) Run(ctx context.Context, loopback *rest.Config) error {
	err := f.run(ctx, loopback)
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (f *Federation) run(ctx context.Context, loopback *rest.Config) error {
	config := clientConfig(loopback)
	hub, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	id, err := f.prepare(ctx, hub)
	if err != nil {
		return err
	}
	mgr, err := f.newManager(config)
	if err != nil {
		return err
	}
	live, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	anyKind, err := intern.NewClient(config, mgr.GetHTTPClient(), nil)
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: hub.CoreV1().Events(metav1.NamespaceAll)})
	recorder := events.NewRecorder(broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: component}), f.options.VerboseEvents)

	room := capacity.NewLedger()
	propagating := propagation.Config{
		HubID: id, Client: live, Informers: mgr.GetCache(), Dynamic: anyKind, Discovery: hub.DiscoveryClient,
		Works: f.works, Recorder: recorder, Capacity: room, Quotas: f.quotas, Failover: f.options.Failover,
	}
	queue := dispatch.NewState()
	if f.has(feature.Queueing) {
		propagating.Queue = queue
	}
	controller := propagation.New(propagating)
	dispatcher := &dispatch.Controller{
		State: queue, Fleet: controller, Rendered: f.works.Opened(), Client: live, Informers: mgr.GetCache(), Capacity: room, Recorder: recorder,
	}
	f.controller.Store(controller)
	agents := pushAgents{hubID: id, hub: mgr.GetClient(), works: f.works, controller: controller, recorder: recorder}
	hooks := cluster.Hooks{
		HubID: id, RunAgent: f.fenced(agents.run), Drained: controller.Drained, Leaving: controller.Leaving,
		Capacity: room, Heartbeats: &cluster.Heartbeats{},
	}
	f.servePullAgents(agents, hooks)
	if f.has(feature.Training) {
		hooks.RunTrainer = f.fenced(agents.train)
	}
	if err := errors.Join(
		mgr.Add(controller), policyfinalizer.Add(mgr), cluster.Add(ctx, mgr, f.options.Cluster, recorder, hooks),
		registration.Add(mgr, live),
		helmreplicaset.Add(mgr), reach.Add(mgr, hub),
		taintpolicy.Add(mgr, recorder), rebalancer.Add(ctx, mgr, recorder), f.addFeatures(ctx, mgr, recorder, dispatcher),
	); err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func (f *Federation) newManager(config *rest.Config) (manager.Manager, error) {
	log.SetLogger(klog.Background())
	return manager.New(config, manager.Options{
		Scheme:  external.NewScheme(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultTransform: compacting(), NewInformer: f.newInformer},
	})
}
