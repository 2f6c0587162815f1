// Package leader chooses, among hubs that share an etcd, the one that runs the controllers. It keeps a former leader
// from acting, and brings the leader the requests that only it can answer.
package leader

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// The Lease that the leader holds. Its holder is the leader's address, an underscore and an id of the process.
const (
	LeaseNamespace = metav1.NamespaceSystem
	LeaseName      = "flotilla-leader"
)

// Candidate is a replica, as the election and the other replicas know it.
type Candidate struct {
	Loopback *rest.Config
	// Address is the host and port at which the others reach it.
	Address string
	// Roots verify the others.
	Roots *x509.CertPool
	// Certificate returns its current client certificate, which may impersonate anyone.
	Certificate func() *tls.Certificate
}

// Election is one process's part in choosing a leader.
type Election struct {
	options Options
	term    *term
	// peers is set by Run, before there is any rival.
	peers *peers
	// rival is the other replica that leads, or nil.
	rival    atomic.Pointer[rival]
	followed atomic.Bool
}

// New returns an Election. Without o.Elect, the process leads from the start and for good.
func New(o Options) *Election {
	return &Election{options: o, term: newTerm(o.RenewDeadline, o.Patient)}
}

// Leads reports whether this process is, at this moment, the only one that may act.
func (e *Election) Leads() bool {
	return !e.options.Elect || e.term.held()
}

// HasFollowed reports whether this process has ever reached another that led and was ready.
func (e *Election) HasFollowed() bool {
	return e.followed.Load()
}

// Over is closed when this process has stopped leading, or can no longer begin to.
func (e *Election) Over() <-chan struct{} {
	return e.term.over.Done()
}

// Lost returns ErrLost, with its cause, if this process has lost the lease.
func (e *Election) Lost() error {
	if cause := context.Cause(e.term.over); errors.Is(cause, ErrLost) {
		return cause
	}
	return nil
}

// Run calls lead if this process is elected before ctx ends. lead must block until its context ends. If that is
// because the lease was lost, Run returns ErrLost and the process must exit.
func (e *Election) Run(ctx context.Context, c Candidate, lead func(context.Context) error) error {
	if !e.options.Elect {
		leading.Set(1)
		return lead(ctx)
	}
	e.peers = &peers{roots: c.Roots, certificate: c.Certificate}
	lock, err := e.newLock(c)
	if err != nil {
		return err
	}
	elected := make(chan struct{})
	win := sync.OnceFunc(func() { close(elected) })
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: LeaseName, Lock: lock,
		LeaseDuration: e.options.LeaseDuration, RenewDeadline: e.options.RenewDeadline, RetryPeriod: e.options.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { win() },
			// The term has ended or paused by then.
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}

	// The lease is renewed for as long as the controllers take to stop.
	campaign, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	withdrawn := make(chan struct{})
	go func() {
		defer close(withdrawn)
		for campaign.Err() == nil && e.term.over.Err() == nil {
			elector.Run(campaign)
		}
	}()
	go e.reachLeader(campaign)
	select {
	case <-elected:
		klog.FromContext(ctx).Info("Leading", "identity", lock.Identity())
		err = e.serveTerm(ctx, lead)
	case <-ctx.Done():
	}
	e.term.end(errResigned)
	withdraw()
	<-withdrawn
	if lost := e.Lost(); lost != nil {
		return lost
	}
	if err := lock.release(context.WithoutCancel(ctx)); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot release the lease")
	}
	return err
}

func (e *Election) serveTerm(ctx context.Context, lead func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	leading.Set(1)
	context.AfterFunc(e.term.over, func() {
		leading.Set(0)
		cancel()
	})
	return lead(ctx)
}

func (e *Election) newLock(c Candidate) (*lock, error) {
	config := rest.CopyConfig(c.Loopback)
	// An attempt that goes to a hung member of etcd must leave time for others.
	config.Timeout = e.options.RenewDeadline / 3
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &lock{election: e, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: LeaseNamespace, Name: LeaseName},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: c.Address + "_" + string(uuid.NewUUID())},
	}}, nil
}
