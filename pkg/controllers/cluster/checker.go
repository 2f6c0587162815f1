package cluster

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

// Reasons of a Ready condition that is Unknown.
const (
	reasonSilent        = "ClusterStatusUnknown"
	reasonNeverReported = "ClusterStatusNeverUpdated"
)

// checksPerPeriod is how often a Lease is read in the time between two renewals.
const checksPerPeriod = 2

// silence measures how long an agent has neither sent a heartbeat nor renewed its Lease. It counts the hub's successful
// checks and not elapsed time, so neither clock skew nor an outage of the hub can make a cluster Unknown.
type silence struct {
	// version is that of the Lease at the last check.
	version string
	// heard is set once a heartbeat or a renewal has arrived since the hub started, or since it last failed to read the Lease.
	heard  bool
	checks int
}

// after returns the state that a check of the Lease leads to.
func (s silence) after(version string) silence {
	// An older version from a stale cache is not a renewal.
	if order, err := resourceversion.CompareResourceVersion(version, s.version); version != s.version && (err != nil || order > 0) {
		return silence{version: version, heard: s.version != ""}
	}
	s.checks++
	return s
}

// tooLong is true after 40 s with the default flags, and after 60 s for an agent that may still be finding the hub.
func (s silence) tooLong(opts monitor.Options) bool {
	grace := max(opts.FailureThreshold, 3*opts.StatusPeriod) + opts.StatusPeriod
	if !s.heard {
		grace += grace / 2
	}
	return time.Duration(s.checks)*opts.StatusPeriod/checksPerPeriod >= grace
}

// heartbeatChecker is the hub's loop for a Pull cluster: it sets Ready to Unknown when the agent stops reporting.
type heartbeatChecker struct {
	hub        hub
	opts       monitor.Options
	capacity   *capacity.Cluster
	heartbeats *Heartbeats
	name       string
	uid        types.UID

	silence  silence
	wasReady bool
}

func (c *heartbeatChecker) run(ctx context.Context) {
	defer c.capacity.Reset()
	defer c.heartbeats.forget(c.name)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.check(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Failed to follow the agent's Lease")
			c.silence = silence{}
		}
	}, c.opts.StatusPeriod/checksPerPeriod)
}

func (c *heartbeatChecker) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	cluster := &clusterv1alpha1.Cluster{}
	if err := c.hub.Get(ctx, client.ObjectKey{Name: c.name}, cluster, client.UnsafeDisableDeepCopy); err != nil || cluster.UID != c.uid {
		return client.IgnoreNotFound(err)
	}
	if c.wasReady && !cluster.IsReady() {
		c.capacity.Reset()
	}
	c.wasReady = cluster.IsReady()

	lease, err := c.lease(ctx)
	if err != nil {
		return err
	}
	if c.silence = c.silence.after(lease.ResourceVersion); c.heartbeats.take(c.name) {
		c.silence.heard, c.silence.checks = true, 0
	}
	ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ConditionReady)
	if ready != nil && ready.Status == metav1.ConditionUnknown {
		// An agent that comes back may write its status before it renews its Lease.
		c.silence.checks = 0
	}
	if !c.silence.tooLong(c.opts) {
		return nil
	}

	unknown := metav1.Condition{
		Type: clusterv1alpha1.ConditionReady, Status: metav1.ConditionUnknown,
		Reason: reasonSilent, Message: "The member's agent has stopped reporting.",
	}
	if ready == nil {
		unknown.Reason, unknown.Message = reasonNeverReported, "The member's agent has never reported."
	}
	updated := cluster.DeepCopy()
	meta.SetStatusCondition(&updated.Status.Conditions, unknown)
	switch err := c.hub.Status().Patch(ctx, updated, patchFrom(cluster)); {
	case superseded(err):
	case err != nil:
		return fmt.Errorf("making Ready Unknown: %w", err)
	default:
		klog.FromContext(ctx).Info("Cluster's readiness changed", "ready", false, "reason", unknown.Reason, "message", unknown.Message)
	}
	return nil
}

// lease reads the cache while heartbeats or renewals arrive in time. After that it asks the API server, whose answer also shows that
// the agent could have renewed.
func (c *heartbeatChecker) lease(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, key := &coordinationv1.Lease{}, client.ObjectKey{Namespace: object.ClusterNamespace, Name: c.name}
	if c.silence.checks < checksPerPeriod && c.hub.Get(ctx, key, lease) == nil {
		return lease, nil
	}
	err := c.hub.live.Get(ctx, key, lease)
	if apierrors.IsNotFound(err) {
		c.silence = silence{}
		return c.createLease(ctx)
	}
	return lease, err
}

// createLease spares the agent the right to create Leases, which could not be limited to its own.
func (c *heartbeatChecker) createLease(ctx context.Context) (*coordinationv1.Lease, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.ClusterNamespace, Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"}}}
	if err := c.hub.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Namespace: object.ClusterNamespace, Name: c.name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1alpha1.GroupVersion.String(), Kind: "Cluster", Name: c.name, UID: c.uid}},
	}}
	if err := c.hub.Create(ctx, lease); err != nil {
		return nil, fmt.Errorf("creating the Lease: %w", err)
	}
	return lease, nil
}
