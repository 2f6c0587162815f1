package hub

import (
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	"github.com/flotilla-federation/flotilla/pkg/controllers/inertmarks"
	"github.com/flotilla-federation/flotilla/pkg/controllers/metrics"
	"github.com/flotilla-federation/flotilla/pkg/controllers/registration"
	"github.com/flotilla-federation/flotilla/pkg/controlplane"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/quota"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// component is the source of the hub's Events and the manager of its fields.
const component = "flotilla"

// replica is what a hub has before its API server starts: the state that servers and controllers share, and clients.
type replica struct {
	options     FederationOptions
	definitions definitions
	election    *leader.Election
	large       *apiserver.Large

	works       *workstore.Store
	quotas      *quota.Ledger
	agentFilter *registration.AgentFilter

	// These clients have every right, read from no cache, and also work on a follower.
	config    *rest.Config
	clientset *kubernetes.Clientset
	live      client.Client

	// built is set before connected is closed. Read it through controllers.
	built     *controllers
	connected chan struct{}
}

// newReplica makes no request.
func newReplica(options FederationOptions, election *leader.Election, large *apiserver.Large, loopback *rest.Config) (controlplane.Program, error) {
	config := rest.CopyConfig(loopback)
	config.UserAgent, config.WarningHandlerWithContext = component, rest.NoWarnings{}
	// Custom resources have no protobuf form. Left unset, the type is chosen for each kind.
	config.ContentType, config.AcceptContentTypes = "", ""

	clientset, clientsetErr := kubernetes.NewForConfig(config)
	extensions, extensionsErr := apiextensionsclient.NewForConfig(loopback)
	live, liveErr := client.New(config, client.Options{Scheme: newScheme()})
	definitions, definitionsErr := readDefinitions(options.disable)
	if err := errors.Join(clientsetErr, extensionsErr, liveErr, definitionsErr); err != nil {
		return controlplane.Program{}, err
	}
	r := &replica{
		options: options, definitions: definitions, election: election, large: large,
		works: workstore.NewStore(), quotas: quota.NewLedger(), agentFilter: registration.NewAgentFilter(live),
		config: config, clientset: clientset, live: live, connected: make(chan struct{}),
	}
	return controlplane.Program{
		Plugins: apiserver.Plugins{Admission: r.admission(), Routes: r.routes, Extension: r.extension()},
		CRDs:    func(ctx context.Context) ([]crds.Manifest, error) { return definitions.choose(ctx, extensions) },
		Connect: r.connect, Run: r.lead, Ready: r.ready, Stalled: r.stalled,
	}, nil
}

func newScheme() *runtime.Scheme {
	scheme := external.NewScheme()
	utilruntime.Must(apiregistrationv1.AddToScheme(scheme))
	return scheme
}

// controllers returns nil until the CRDs are established.
func (r *replica) controllers() *controllers {
	select {
	case <-r.connected:
		return r.built
	default:
		return nil
	}
}

// connect is the second step of the assembly, on leader and followers alike.
func (r *replica) connect(ctx context.Context, installed []crds.Manifest) error {
	id, err := r.hubID(ctx)
	if err != nil {
		return err
	}
	if r.built, err = newControllers(ctx, r, id, installed); err != nil {
		return err
	}
	close(r.connected)
	if err := inertmarks.MarkExisting(ctx, r.live); err != nil && ctx.Err() == nil {
		// A full etcd must not keep the hub from starting.
		klog.ErrorS(err, "Cannot mark the objects that do not act on the hub")
	}
	return r.agentFilter.Start(ctx, r.config)
}

// hubID waits until the API server has created the namespace that the id is read from.
func (r *replica) hubID(ctx context.Context) (id string, err error) {
	err = wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (_ bool, err error) {
		id, err = probe.ClusterID(ctx, r.live)
		return err == nil, client.IgnoreNotFound(err)
	})
	if err != nil {
		return "", fmt.Errorf("reading the hub's id: %w", err)
	}
	return id, nil
}

// lead runs the controllers until ctx ends.
func (r *replica) lead(ctx context.Context) error {
	if err := r.controllers().run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

// ready returns nil once the federation's APIs can be used.
func (r *replica) ready() error {
	if !r.works.IsOpen() {
		return errors.New("the Works have not been rendered yet")
	}
	return nil
}

// stalled fails while a controller makes no progress.
func (r *replica) stalled() error {
	if c := r.controllers(); c != nil && c.propagation.Stalled(metrics.StallTimeout) {
		return fmt.Errorf("objects have waited %s to be propagated, and no worker has taken any", metrics.StallTimeout)
	}
	return metrics.Stalled(metrics.StallTimeout)
}
