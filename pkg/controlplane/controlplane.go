package controlplane

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/flotilla-federation/flotilla/pkg/controlplane/apiserver"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/datadir"
	"github.com/flotilla-federation/flotilla/pkg/controlplane/etcd"
	"github.com/flotilla-federation/flotilla/pkg/kube/crds"
	"github.com/flotilla-federation/flotilla/pkg/kube/leader"
)

// lostLeaseGrace is the time that requests in flight get when a leader has lost its lease.
const lostLeaseGrace = 5 * time.Second

// Spec makes a control plane into a particular program.
type Spec struct {
	// Name names the context in the administrator's kubeconfig.
	Name string
	// API shapes the API server.
	API apiserver.Profile
	// Controllers selects Kubernetes' controllers, as kube-controller-manager's --controllers does.
	Controllers []string
	// Uncollected are resources that the garbage collector must not watch.
	Uncollected []schema.GroupResource
	// Election, if set, chooses the one replica that runs the controllers.
	Election *leader.Election
	// NewProgram is called before the API server starts. So it can make clients from loopback, but no request.
	NewProgram func(loopback *rest.Config) (Program, error)
}

// Program is what runs on top of Kubernetes. CRDs, Connect and Run are called in that order.
type Program struct {
	apiserver.Plugins
	// CRDs, if set, returns the definitions to serve before any controller starts.
	CRDs func(ctx context.Context) ([]crds.Manifest, error)
	// Connect, if set, is called on every replica once those definitions are served.
	Connect func(ctx context.Context, installed []crds.Manifest) error
	// Run is the program's own work, on the leader. It must block until ctx ends,
	// and the API server outlives it. An error ends the control plane.
	Run func(ctx context.Context) error
	// Ready is part of /readyz, on a replica that has never followed another.
	Ready func() error
	// Stalled, if set, is part of /readyz on every replica. It fails while Run makes no progress.
	Stalled func() error
}

// Run serves until ctx ends or a part fails. A process can call it only once.
func Run(ctx context.Context, o Options, spec Spec) error {
	err := run(ctx, o, spec)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func run(ctx context.Context, o Options, spec Spec) error {
	// What an operator can get wrong comes first, so that it fails at once.
	if err := o.validate(); err != nil {
		return err
	}
	// etcd leaves the mode of its snapshots to the umask.
	syscall.Umask(0o077)
	dir, err := datadir.Open(o.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	listener, addresses, err := listen(o)
	if err != nil {
		return err
	}
	// An API server that runs closes it, and panics if anyone else does.
	served := false
	defer func() {
		if !served {
			_ = listener.Close()
		}
	}()
	credentials, err := ensureCredentials(o, dir, spec.Name, addresses)
	if err != nil {
		return err
	}

	if spec.Election == nil {
		spec.Election = leader.New(leader.Options{})
	}
	p := &plane{spec: spec, credentials: credentials, onReady: func() {}}
	// Keys that share a folder with the data cannot be another hub's.
	checkKeys := o.PKIDir != "" || !o.EmbedsEtcd()
	writable := func() error { return nil }
	if o.EmbedsEtcd() {
		store, err := etcd.Start(ctx, dir.Path(datadir.EtcdFolder), dir.Path(datadir.RunFolder), o.EtcdQuota)
		if err != nil {
			return err
		}
		defer store.Close()
		o.Etcd.ServerList, p.etcdStopped, p.onReady = []string{store.Endpoint()}, store.Stopped(), store.Serving
		writable = store.Writable
	}
	p.server, err = apiserver.New(ctx, apiserver.Config{
		Profile: spec.API, Settings: o.APIServer, Listener: listener, AdvertiseAddress: addresses.local,
		Etcd: o.Etcd, Files: credentials.files, CheckKeys: checkKeys, Replicated: credentials.replicated, Ready: p.ready, Writable: writable,
	})
	if err != nil {
		return err
	}
	if p.program, err = spec.NewProgram(p.server.Loopback()); err != nil {
		return err
	}
	if err := p.server.Build(p.program.Plugins); err != nil {
		return err
	}
	if p.client, err = kubernetes.NewForConfig(p.server.Loopback()); err != nil {
		return err
	}
	served = true
	return p.serve(ctx)
}

// plane is a control plane whose parts are built.
type plane struct {
	spec        Spec
	program     Program
	credentials *credentials
	server      *apiserver.Server
	client      kubernetes.Interface
	// etcdStopped is nil for an external etcd.
	etcdStopped <-chan struct{}
	// onReady is called when the start is over.
	onReady func()
	// installed are the definitions. They can be read once prepared is set.
	installed []crds.Manifest
	// prepared is set once the definitions are in place and the API server has started.
	prepared atomic.Bool
}

// serve runs the API server, and within its lifetime everything that uses it.
func (p *plane) serve(ctx context.Context) error {
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer stopServing()
		return p.server.Run(serving)
	})
	group.Go(func() error {
		select {
		case <-p.etcdStopped:
			return errors.New("the embedded etcd stopped")
		case <-ctx.Done():
			return nil
		}
	})
	group.Go(func() error { return p.credentials.renewCertificates(ctx, p.server.Loopback()) })
	group.Go(func() error {
		defer stopServing()
		defer p.awaitHooks(serving)
		return p.runClients(ctx)
	})
	return p.await(group)
}

func (p *plane) runClients(ctx context.Context) error {
	if err := p.prepare(ctx); err != nil {
		return err
	}
	if p.program.Connect != nil {
		if err := p.program.Connect(ctx, p.installed); err != nil {
			return err
		}
	}
	p.prepared.Store(true)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		c := p.credentials
		self := leader.Candidate{Loopback: p.server.Loopback(), Address: c.addresses.peer, Roots: c.authority.Pool(), Certificate: c.replica.Load}
		return p.spec.Election.Run(ctx, self, p.lead)
	})
	group.Go(func() error {
		p.credentials.authentication.follow(ctx)
		return nil
	})
	group.Go(func() error {
		p.logWhenReady(ctx)
		<-ctx.Done()
		klog.FromContext(ctx).Info("Shutting down")
		return nil
	})
	return group.Wait()
}

// lead runs what only one replica may.
func (p *plane) lead(ctx context.Context) error {
	if err := p.publish(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.program.Run(ctx) })
	group.Go(func() error {
		if err := runControllers(ctx, p.spec.Election.Fence(p.server.Loopback()), p.spec, p.credentials); err != nil && ctx.Err() == nil {
			return fmt.Errorf("cannot run Kubernetes' controllers: %w", err)
		}
		return nil
	})
	return group.Wait()
}

// await returns the result of a shutdown. After a lost lease it does not wait long: etcd may be out of reach.
func (p *plane) await(group *errgroup.Group) error {
	result := make(chan error, 1)
	go func() { result <- group.Wait() }()
	select {
	case err := <-result:
		return err
	case <-p.spec.Election.Over():
	}
	lost := p.spec.Election.Lost()
	if lost == nil {
		return <-result
	}
	select {
	case err := <-result:
		klog.V(2).InfoS("Stopped after losing the lease", "result", err)
	case <-time.After(lostLeaseGrace):
	}
	return lost
}
