package leader

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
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
	// name labels client-go's metrics.
	name    string
	options Options
	term    *term
	// peers is set by Run, before there is any other leader.
	peers *peers
	// other is the other replica that leads, or nil.
	other    atomic.Pointer[otherLeader]
	followed atomic.Bool
}

// New returns an Election. Without o.Elect, the process leads from the start and for good.
func New(o Options) *Election {
	registerMetrics()
	return &Election{name: LeaseName, options: o, term: newTerm(o.RenewDeadline, o.Patient)}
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
	config := rest.CopyConfig(c.Loopback)
	// An attempt that goes to a hung member of etcd must leave time for others.
	config.Timeout = e.options.RenewDeadline / 3
	lease, err := newLeaseLock(config, LeaseNamespace, LeaseName, c.Address)
	if err != nil {
		return err
	}
	lock := &lock{Interface: lease, election: e}
	reaching, stop := context.WithCancel(ctx)
	defer stop()
	go e.reachLeader(reaching)
	logger := klog.FromContext(ctx)
	err = e.campaign(ctx, lock, func(holder string) { logger.Info("Following", "leader", holder) }, func(ctx context.Context) error {
		logger.Info("Leading", "identity", lock.Identity())
		leading.Set(1)
		context.AfterFunc(e.term.over, func() { leading.Set(0) })
		return lead(ctx)
	})
	if lost := e.Lost(); lost != nil {
		return lost
	}
	if err := lock.release(context.WithoutCancel(ctx)); err != nil {
		logger.Error(err, "Cannot release the lease")
	}
	return err
}

// campaign competes for one term, and calls lead with a context that ends with it. It calls onOtherLeader for each other holder.
func (e *Election) campaign(ctx context.Context, lock *lock, onOtherLeader func(holder string), lead func(context.Context) error) error {
	elected := make(chan struct{})
	win := sync.OnceFunc(func() { close(elected) })
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: e.name, Lock: lock,
		LeaseDuration: e.options.LeaseDuration, RenewDeadline: e.options.RenewDeadline, RetryPeriod: e.options.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { win() },
			// The term has ended or paused by then.
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != "" && holder != lock.Identity() {
					onOtherLeader(holder)
				}
			},
		},
	})
	if err != nil {
		return err
	}

	// The lease is renewed for as long as the controllers take to stop.
	renewing, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	withdrawn := make(chan struct{})
	go func() {
		defer close(withdrawn)
		for renewing.Err() == nil && e.term.over.Err() == nil {
			elector.Run(renewing)
		}
	}()
	select {
	case <-elected:
		term, cancel := context.WithCancel(ctx)
		context.AfterFunc(e.term.over, cancel)
		err = lead(term)
	case <-ctx.Done():
	}
	e.term.end(errResigned)
	withdraw()
	<-withdrawn
	return err
}
