package pull

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/controllers/cluster"
	"github.com/flotilla-federation/flotilla/pkg/members/bootstrap"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	// beatTimeout leaves time to give up a connection after maxTimeouts, and make another, before the hub misses the agent.
	beatTimeout = 10 * time.Second
	maxTimeouts = 2
	// maxRefusals outlasts a starting hub, which forbids everything until it has read its roles.
	maxRefusals = 8
)

var errOtherMember = errors.New("the agent runs on another cluster than the one that was registered")

// Options configure Run.
type Options struct {
	// Cluster is the member's name on the hub.
	Cluster string
	// Member reaches the member, and Secret is the one there that holds the hub's kubeconfig.
	Member *rest.Config
	Secret types.NamespacedName
	// ClusterDomain is that of the training controller. NoTrainer is set if the caller runs one itself.
	ClusterDomain string
	NoTrainer     bool
}

// replica is one process of a cluster's agent. Only the one that leads changes the member. One that has lost its
// Lease goes on speaking to the hub until another does, so that it can report a member that has died.
type replica struct {
	Options
	identity, memberID string
	hub                *hubClient
	member             *probe.Client
	leadership         *leadership
	// woken asks for a beat at once.
	woken       chan struct{}
	lastContact *metrics.Gauge
	// clusterVersion is that of the last briefing.
	clusterVersion atomic.Value

	// Only the heartbeat uses the rest. session is nil unless the replica speaks.
	session *session
	// refusals and timeouts count the latest beats that have ended so.
	refusals, timeouts int
	// renewed is when the Lease was last renewed, in the term renewedIn, and for how long that will do.
	renewed   time.Time
	renewedIn context.Context
	lasting   time.Duration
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
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // It only helps a reader to find the holder.
	r := &replica{Options: opts, identity: host + "_" + string(uuid.NewUUID()), woken: make(chan struct{}, 1)}
	r.lastContact = metrics.NewGauge(&metrics.GaugeOpts{
		Name: "flotilla_agent_hub_contact_timestamp_seconds", Help: "When the hub last answered the agent, in Unix time.",
	})
	if err := legacyregistry.Register(r.lastContact); err != nil {
		return err
	}
	if r.member, err = probe.ClientFor(config); err != nil {
		return err
	}
	if err := persist(ctx, "reach its member", func() error {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		system, err := api.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
		if err == nil {
			r.memberID = string(system.UID)
		}
		return err
	}); err != nil {
		return err
	}
	hub, err := bootstrap.Connect(ctx, config, opts.Secret, opts.Cluster)
	if err != nil {
		return err
	}
	if r.hub, err = newHubClient(hub, opts.Cluster); err != nil {
		return err
	}
	r.leadership = &leadership{next: make(chan struct{}), lock: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: opts.Secret.Namespace, Name: component + "-" + opts.Cluster},
		Client:     api.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: r.identity},
	}}

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return r.leadership.run(ctx, func() { nudge(r.woken) }) })
	parts.Go(func() error { return r.heartbeat(ctx) })
	return parts.Wait()
}

// heartbeat beats at the hub's pace until ctx ends.
func (r *replica) heartbeat(ctx context.Context) error {
	defer r.fallSilent()
	attempts, period := retries{what: "report to the hub"}, lastRetry
	for ctx.Err() == nil {
		started := time.Now()
		told, err := r.beat(ctx)
		if told.StatusPeriod.Duration > 0 {
			period = told.StatusPeriod.Duration
		}
		switch {
		case errors.Is(err, errOtherMember):
			return err
		case err != nil:
			sleep(ctx, attempts.failed(ctx, err, min(period, lastRetry)), r.woken)
		default:
			attempts.succeeded(ctx)
			sleep(ctx, period-time.Since(started), r.woken)
		}
	}
	return nil
}

// beat gets a briefing, starts or ends the session by it, and renews the Lease on the hub. No answer changes nothing.
func (r *replica) beat(ctx context.Context) (settings, error) {
	limited, done := r.limit(ctx)
	defer done()
	told, counted, err := r.ask(limited)
	if r.refusals++; !apierrors.IsForbidden(err) {
		r.refusals = 0
	}
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err), r.refusals >= maxRefusals:
		// The Cluster is gone, or no longer this agent's business. Its copies stay as they are.
		r.fallSilent()
		return settings{}, err
	case err != nil:
		return settings{}, err
	case told.HubID == "" || told.StatusPeriod.Duration <= 0:
		return settings{}, errors.New("the hub's briefing is incomplete")
	case told.MemberID != "" && told.MemberID != r.memberID:
		return settings{}, fmt.Errorf("%w: Cluster %s has the id %s, and this cluster's is %s", errOtherMember, r.Cluster, told.MemberID, r.memberID)
	}
	r.lastContact.SetToCurrentTime()
	r.clusterVersion.Store(told.ClusterVersion)

	term, _, _ := r.leadership.current()
	if term == nil && r.session == nil {
		return told.settings, nil
	}
	replaced := false
	if !counted {
		replaced, err = r.renew(limited, term, told)
	}
	if replaced {
		klog.FromContext(ctx).Info("Another replica of the agent has taken over")
		r.fallSilent()
		return told.settings, nil
	}
	if r.session == nil || r.session.settings != told.settings {
		r.fallSilent()
		klog.FromContext(ctx).Info("The agent has reached its hub", "cluster", r.Cluster, "hub", told.HubID)
		r.session = startSession(ctx, r, told.settings)
	}
	r.session.relay.hubHolds(told.Inventory)
	return told.settings, err
}

// ask gets a briefing, by a heartbeat if the Lease is not due, and says whether that has counted as a sign of life.
func (r *replica) ask(ctx context.Context) (told briefing, counted bool, err error) {
	if term, _, _ := r.leadership.current(); term != nil && term == r.renewedIn && r.session != nil && time.Since(r.renewed) < r.lasting {
		// An older hub knows no heartbeats.
		if told, err = r.hub.heartbeat(ctx); !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) {
			return told, true, err
		}
	}
	told, err = r.hub.briefing(ctx)
	return told, false, err
}

// limit bounds a beat, and closes a connection on which beats keep running out of time. The transport would need
// 45 s to notice that one of several hubs has vanished.
func (r *replica) limit(ctx context.Context) (limited context.Context, done func()) {
	var used atomic.Pointer[net.Conn]
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { used.Store(&got.Conn) }}
	limited, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, trace), beatTimeout)
	return limited, func() {
		defer cancel()
		if r.timeouts++; limited.Err() == nil {
			r.timeouts = 0
		}
		if connection := used.Load(); connection != nil && r.timeouts >= maxTimeouts {
			_ = (*connection).Close()
			r.timeouts = 0
		}
	}
}

func (r *replica) fallSilent() {
	r.session.stop()
	r.session = nil
}

// renew renews the Lease on the hub, unless the replica does not lead and another holds it.
func (r *replica) renew(ctx context.Context, term context.Context, told briefing) (replaced bool, err error) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.LeaseNamespace, Name: r.Cluster}}
	var conditions []client.MergeFromOption
	if term == nil {
		if err := r.hub.objects.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
			return false, fmt.Errorf("reading its Lease: %w", err)
		}
		if ptr.Deref(lease.Spec.HolderIdentity, r.identity) != r.identity {
			return true, nil
		}
		conditions = append(conditions, client.MergeFromWithOptimisticLock{})
	}
	patch := client.MergeFromWithOptions(lease.DeepCopy(), conditions...)
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &r.identity, new(metav1.NowMicro())
	lasting := max(told.LeasePeriod.Duration-told.StatusPeriod.Duration, 0)
	lease.Spec.LeaseDurationSeconds = new(max(int32((lasting + 4*told.StatusPeriod.Duration).Seconds()), 1))
	if err := r.hub.objects.Patch(ctx, lease, patch); err != nil {
		return false, fmt.Errorf("renewing its Lease: %w", err)
	}
	r.renewed, r.renewedIn, r.lasting = time.Now(), term, lasting
	return false, nil
}
