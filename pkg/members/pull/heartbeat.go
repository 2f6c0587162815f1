package pull

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/protocol"
)

const (
	// heartbeatTimeout leaves time to close a connection after maxTimeouts, and to open another, before the hub marks
	// the cluster Unknown.
	heartbeatTimeout = 10 * time.Second
	maxTimeouts      = 2
	// maxForbidden outlasts a starting hub, which forbids everything until it has read its roles.
	maxForbidden = 8
)

var errOtherMember = errors.New("the agent runs on another cluster than the one that was registered")

// heartbeater keeps a replica in touch with the hub, and starts and stops its session as the hub's answers require.
type heartbeater struct {
	*replica
	// period is the time between heartbeats.
	period time.Duration
	// session is nil unless this replica reports for the cluster.
	session *session
	// forbidden and timeouts count the consecutive heartbeats that have failed in that way.
	forbidden, timeouts int
	// The Lease on the hub was last renewed in the term renewedIn, and needs no renewal until renewAt.
	renewedIn context.Context
	renewAt   time.Time
}

// run sends heartbeats at the hub's period until ctx ends.
func (h *heartbeater) run(ctx context.Context) error {
	defer h.stopSession()
	attempts := retrier{what: "report to the hub"}
	for h.period = longestRetry; ctx.Err() == nil; {
		started := time.Now()
		switch err := h.beat(ctx); {
		case errors.Is(err, errOtherMember):
			return err
		case err != nil:
			sleep(ctx, attempts.failed(ctx, err, min(h.period, longestRetry)), h.woken)
		default:
			attempts.succeeded(ctx)
			sleep(ctx, h.period-time.Since(started), h.woken)
		}
	}
	return nil
}

// beat gets the agent's configuration, renews the Lease on the hub if that is due, and starts or stops the session.
// A hub that does not answer changes nothing.
func (h *heartbeater) beat(ctx context.Context) error {
	limited, done := h.withTimeout(ctx)
	defer done()
	// A heartbeat stands in for the Lease only between two renewals by the same leader.
	term, _, _ := h.leadership.current()
	renewalDue := term == nil || term != h.renewedIn || h.session == nil || !time.Now().Before(h.renewAt)
	ask := h.hub.Heartbeat
	if renewalDue {
		ask = h.hub.GetConfig
	}
	config, err := ask(limited)
	if h.forbidden++; !apierrors.IsForbidden(err) {
		h.forbidden = 0
	}
	if err == nil {
		err = config.Validate()
	}
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err), h.forbidden >= maxForbidden, errors.Is(err, protocol.ErrHubTooOld):
		// The Cluster is gone, or this agent must no longer act for it. Its copies stay as they are.
		h.stopSession()
		return err
	case err != nil:
		return err
	case config.MemberID != "" && config.MemberID != h.memberID:
		return fmt.Errorf("%w: Cluster %s has the id %s, and this cluster's is %s", errOtherMember, h.Cluster, config.MemberID, h.memberID)
	}
	h.period = config.StatusPeriod.Duration
	h.lastContact.SetToCurrentTime()
	h.clusterVersion.Store(config.ClusterVersion)

	// The term may have begun or ended during the request.
	if term, _, _ = h.leadership.current(); term == nil && h.session == nil {
		return nil
	}
	replaced := false
	if renewalDue {
		replaced, err = h.renew(limited, term, config)
	}
	if replaced {
		klog.FromContext(ctx).Info("Another replica of the agent has taken over")
		h.stopSession()
		return nil
	}
	if h.session == nil || h.session.config != config.SessionConfig {
		h.stopSession()
		klog.FromContext(ctx).Info("The agent has reached its hub", "cluster", h.Cluster, "hub", config.HubID)
		h.session = startSession(ctx, h.replica, config.SessionConfig)
	}
	h.session.relay.observeHubInventory(config.Inventory)
	return err
}

// withTimeout bounds a heartbeat, and closes a connection on which heartbeats keep timing out. The transport would need
// 45 s to notice that one of several hubs has vanished.
func (h *heartbeater) withTimeout(ctx context.Context) (limited context.Context, done func()) {
	var used atomic.Pointer[net.Conn]
	trace := &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { used.Store(&got.Conn) }}
	limited, cancel := context.WithTimeout(httptrace.WithClientTrace(ctx, trace), heartbeatTimeout)
	return limited, func() {
		defer cancel()
		if h.timeouts++; limited.Err() == nil {
			h.timeouts = 0
		}
		if connection := used.Load(); connection != nil && h.timeouts >= maxTimeouts {
			_ = (*connection).Close()
			h.timeouts = 0
		}
	}
}

// stopSession returns once nothing of the session runs.
func (h *heartbeater) stopSession() {
	if h.session != nil {
		h.session.cancel()
		h.session.running.Wait()
		h.session = nil
	}
}

// renew renews the Lease on the hub, unless this replica is not the leader and another holds that Lease.
func (h *heartbeater) renew(ctx context.Context, term context.Context, config protocol.AgentConfig) (replaced bool, err error) {
	identity := h.leadership.lock.Identity()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: object.ClusterNamespace, Name: h.Cluster}}
	var conditions []client.MergeFromOption
	if term == nil {
		if err := h.hub.Objects.Get(ctx, client.ObjectKeyFromObject(lease), lease); err != nil {
			return false, fmt.Errorf("reading its Lease: %w", err)
		}
		if ptr.Deref(lease.Spec.HolderIdentity, identity) != identity {
			return true, nil
		}
		conditions = append(conditions, client.MergeFromWithOptimisticLock{})
	}
	patch := client.MergeFromWithOptions(lease.DeepCopy(), conditions...)
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &identity, new(metav1.NowMicro())
	untilRenewal := max(config.LeasePeriod.Duration-h.period, 0)
	lease.Spec.LeaseDurationSeconds = new(max(int32((untilRenewal + 4*h.period).Seconds()), 1))
	if err := h.hub.Objects.Patch(ctx, lease, patch); err != nil {
		return false, fmt.Errorf("renewing its Lease: %w", err)
	}
	h.renewedIn, h.renewAt = term, time.Now().Add(untilRenewal)
	return false, nil
}
