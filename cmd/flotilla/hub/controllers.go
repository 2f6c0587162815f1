package hub

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/controllers/helmreplicaset"
	"github.com/flotilla-federation/flotilla/pkg/controllers/inertmarks"
	"github.com/flotilla-federation/flotilla/pkg/controllers/policyfinalizer"
	"github.com/flotilla-federation/flotilla/pkg/controllers/propagation"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/core"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/dispatch"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/provisioning"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queuedjob"
	"github.com/flotilla-federation/flotilla/pkg/controllers/queueing/queuedpod"
	"github.com/flotilla-federation/flotilla/pkg/controllers/rebalancer"
	"github.com/flotilla-federation/flotilla/pkg/controllers/registration"
	"github.com/flotilla-federation/flotilla/pkg/controllers/taintpolicy"
	"github.com/flotilla-federation/flotilla/pkg/controllers/trainingttl"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/kube/protoclient"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
	"github.com/flotilla-federation/flotilla/pkg/server/agentapi"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
	"github.com/flotilla-federation/flotilla/pkg/server/worksapi"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// controllers holds the controllers, and all else that depends on the hub's id or features. They are idle until run.
type controllers struct {
	options   FederationOptions
	hubID     string
	installed []crds.Manifest
	features  features
	election  *leader.Election

	works      *workstore.Store
	capacity   *capacity.Ledger
	heartbeats *cluster.Heartbeats
	queue      *dispatch.State

	// These send no request unless this replica leads. live reads from no cache.
	manager   manager.Manager
	clientset *kubernetes.Clientset
	live      client.Client
	recorder  *events.Recorder

	propagation      *propagation.Controller
	agentAPI         *agentapi.Server
	featureAdmission admission.Interface
}

// newControllers makes no request. Events are recorded until ctx ends.
func newControllers(ctx context.Context, r *replica, hubID string, installed []crds.Manifest) (*controllers, error) {
	log.SetLogger(klog.Background())
	config := r.election.Fence(r.config)
	mgr, err := manager.New(config, manager.Options{
		Scheme:  newScheme(),
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{DefaultTransform: compactObjects(), NewInformer: r.newInformer},
	})
	if err != nil {
		return nil, err
	}
	clientset, clientsetErr := kubernetes.NewForConfig(config)
	live, liveErr := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	dynamic, dynamicErr := protoclient.New(config, mgr.GetHTTPClient(), nil)
	if err := errors.Join(clientsetErr, liveErr, dynamicErr); err != nil {
		return nil, err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clientset.CoreV1().Events(metav1.NamespaceAll)})
	recorder := events.NewRecorder(broadcaster.NewRecorder(mgr.GetScheme(), corev1.EventSource{Component: component}), r.options.verboseEvents)

	c := &controllers{
		options: r.options, hubID: hubID, installed: installed, features: r.definitions.enabled(installed), election: r.election,
		works: r.works, capacity: capacity.NewLedger(), heartbeats: &cluster.Heartbeats{}, queue: dispatch.NewState(),
		manager: mgr, clientset: clientset, live: live, recorder: recorder,
	}
	c.featureAdmission = featurePlugins(c.features, r.live)

	var queue propagation.Queue
	if c.features.has(featureQueueing) {
		queue = c.queue
	}
	c.propagation = propagation.New(propagation.Config{
		HubID: hubID, Client: live, Informers: mgr.GetCache(), Dynamic: dynamic, Discovery: clientset.DiscoveryClient,
		Works: c.works, Recorder: recorder, Capacity: c.capacity, Quotas: r.quotas, Failover: c.options.failover, Queue: queue,
	})
	c.propagation.Kinds().Subscribe(c.works.RulesChanged)

	// Pull agents get through the API what runPushAgent gives to those inside the hub.
	c.agentAPI = &agentapi.Server{
		HubID: hubID, Hub: mgr.GetClient(), Works: c.works, Kinds: c.propagation.Kinds(), Defaulted: c.propagation.Defaulted,
		Unnamed: c.reportUnnamed, Capacity: c.capacity, Heartbeats: c.heartbeats, Recorder: recorder, Monitor: c.options.cluster,
		Training: c.features.has(featureTraining), Batches: workstore.NewPace(agentapi.BatchesPerSecond),
	}
	return c, nil
}

// run registers every controller, and runs them until ctx ends. Only the leader calls it.
func (c *controllers) run(ctx context.Context) error {
	// It starts ahead of the caches, so that the roles are whole by the time that the hub is ready.
	go aggregateRoles(ctx, c.clientset)
	if err := c.prepare(ctx); err != nil {
		return err
	}
	mgr, recorder := c.manager, c.recorder
	hooks := cluster.Hooks{
		HubID: c.hubID, RunAgent: c.runPushAgent, Drained: c.propagation.Drained, Leaving: c.propagation.Leaving,
		Capacity: c.capacity, Heartbeats: c.heartbeats,
	}
	var errs []error
	if c.features.has(featureTraining) {
		hooks.RunTrainer = c.runTrainer
		errs = append(errs, trainingttl.Add(mgr))
	}
	errs = append(errs,
		mgr.Add(c.propagation),
		cluster.Add(ctx, mgr, c.options.cluster, recorder, hooks),
		registration.Add(ctx, mgr, c.live),
		policyfinalizer.Add(mgr),
		taintpolicy.Add(mgr, recorder),
		rebalancer.Add(ctx, mgr, recorder),
		helmreplicaset.Add(mgr),
		inertmarks.Add(mgr, c.clientset),
	)
	if c.features.has(featureQueueing) {
		dispatcher := &dispatch.Controller{
			State: c.queue, Fleet: c.propagation, Rendered: c.works.Opened(),
			Client: c.live, Informers: mgr.GetCache(), Capacity: c.capacity, Recorder: recorder,
		}
		errs = append(errs,
			mgr.Add(dispatcher),
			core.Add(ctx, mgr, recorder, core.Options{Schedule: c.features.has(featureQueueScheduler)}),
			queuedjob.Add(mgr, recorder, dispatcher, c.features.has(featureTraining)),
			queuedpod.Add(ctx, mgr, recorder, dispatcher),
			provisioning.Add(ctx, mgr, recorder),
		)
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

// prepare creates the hub's own namespace and roles, and begins a new epoch of Works.
func (c *controllers) prepare(ctx context.Context) error {
	system := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.SystemNamespace}}
	if _, err := c.clientset.CoreV1().Namespaces().Create(ctx, system, metav1.CreateOptions{}); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating namespace %s: %w", system.Name, err)
	}
	if err := roles.Install(ctx, c.clientset.RbacV1()); err != nil {
		return err
	}
	epoch, err := worksapi.NextEpoch(ctx, c.live)
	if err != nil {
		return err
	}
	c.works.Begin(epoch)
	return nil
}
