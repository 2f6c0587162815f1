package pull

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"

	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
	"github.com/flotilla-federation/flotilla/pkg/kube/task"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

const (
	// component is the agent's user agent, and the start of its Lease's name on the member.
	component = "flotilla-agent"
	// identifyTimeout bounds one attempt to read the member's id.
	identifyTimeout = 30 * time.Second
)

// Options configure Run.
type Options struct {
	// Cluster is the member's name on the hub.
	Cluster string
	// Member reaches the member, and Secret is the one there that holds the hub's kubeconfig.
	Member *rest.Config
	Secret types.NamespacedName
	// ClusterDomain is passed to the training controller. NoTrainer is set if the caller runs one itself.
	ClusterDomain string
	NoTrainer     bool
}

// replica is one process of a cluster's agent. Only the leader changes the member. A replica that has lost its Lease
// goes on reporting to the hub until another does, so that it can report a member that has died.
type replica struct {
	Options
	memberID   string
	hub        *protocol.Client
	member     *probe.Client
	leadership *leadership
	// woken asks for a heartbeat at once.
	woken       chan struct{}
	lastContact *metrics.Gauge
	// clusterVersion is the Cluster's resource version as of the last heartbeat.
	clusterVersion atomic.Value
}

// Run is the agent of a Pull cluster, until ctx ends. It waits for a hub or a member that does not answer, and fails
// for credentials that cannot be read and for a Cluster that is another member's.
func Run(ctx context.Context, opts Options) error {
	if err := run(ctx, opts); ctx.Err() == nil {
		return err
	}
	return nil
}

func run(ctx context.Context, opts Options) error {
	config := rest.CopyConfig(opts.Member)
	config.UserAgent, config.QPS = component, -1
	lock, err := leader.NewLeaseLock(config, opts.Secret.Namespace, component+"-"+opts.Cluster)
	if err != nil {
		return err
	}
	r := &replica{Options: opts, leadership: &leadership{lock: lock, next: make(chan struct{})}, woken: make(chan struct{}, 1)}
	r.lastContact = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "flotilla_agent_hub_contact_timestamp_seconds", Help: "When the hub last answered the agent, in Unix time.",
	})
	if err := legacyregistry.Register(r.lastContact); err != nil {
		return err
	}
	if r.member, err = probe.ClientFor(config); err != nil {
		return err
	}
	if err := retry(ctx, "reach its member", func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
		defer cancel()
		r.memberID, err = r.member.ID(ctx)
		return err
	}); err != nil {
		return err
	}
	hub, err := bootstrap.Connect(ctx, config, opts.Secret, opts.Cluster, r.memberID)
	if err != nil {
		return err
	}
	hub.UserAgent = component
	if r.hub, err = protocol.NewClient(hub, opts.Cluster); err != nil {
		return err
	}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return r.leadership.run(ctx, func() { task.Notify(r.woken) }) })
	parts.Go(func() error { return (&heartbeater{replica: r}).run(ctx) })
	return parts.Wait()
}
