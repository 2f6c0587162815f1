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
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

// LeaseNamespace holds the Lease that each pull agent renews, under its cluster's name.
const LeaseNamespace = "karmada-cluster"

// Reasons of a Ready condition that is Unknown.
const (
	reasonSilent        = "ClusterStatusUnknown"
	reasonNeverReported = "ClusterStatusNeverUpdated"
)

// looksPerPeriod is how often a Lease is read in the time between two renewals.
const looksPerPeriod = 2

// silence measures how long an agent has sent no beat and not renewed its Lease. It counts the hub's successful looks
// and reads no clock, so neither a member's wrong time nor the hub's own absence counts against the member.
type silence struct {
	// version is that of the Lease at the last look.
	version string
	// heard is set once the agent has shown life since the hub started, or could last not read the Lease.
	heard bool
	looks int
}

// after returns the state that a look at the Lease leads to.
func (s silence) after(version string) silence {
	// A cache that lags is no sign of life.
	if order, err := resourceversion.CompareResourceVersion(version, s.version); version != s.version && (err != nil || order > 0) {
		return silence{version: version, heard: s.version != ""}
	}
	s.looks++
	return s
}

// tooLong is true after 40 s with the default flags, and after 60 s for an agent that may still be finding the hub.
func (s silence) tooLong(opts Options) bool {
	grace := max(opts.FailureThreshold, 3*opts.StatusPeriod) + opts.StatusPeriod
	if !s.heard {
		grace += grace / 2
	}
	return time.Duration(s.looks)*opts.StatusPeriod/looksPerPeriod >= grace
}

// listener is the hub's loop for a Pull cluster: it makes Ready Unknown when the agent falls silent.
type listener struct {
	hub   hub
	opts  Options
	room  *capacity.Cluster
	beats *Heartbeats
	name  string
	uid   types.UID

	silence  silence
	wasReady bool
}

func (l *listener) run(ctx context.Context) {
	defer l.room.Reset()
	defer l.beats.forget(l.name)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := l.look(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Failed to follow the agent's Lease")
			l.silence = silence{}
		}
	}, l.opts.StatusPeriod/looksPerPeriod)
}

func (l *listener) look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	cluster := &clusterv1alpha1.Cluster{}
	if err := l.hub.Get(ctx, client.ObjectKey{Name: l.name}, cluster, client.UnsafeDisableDeepCopy); err != nil || cluster.UID != l.uid {
		return client.IgnoreNotFound(err)
	}
	if l.wasReady && !cluster.IsReady() {
		l.room.Reset()
	}
	l.wasReady = cluster.IsReady()

	lease, err := l.lease(ctx)
	if err != nil {
		return err
	}
	if l.silence = l.silence.after(lease.ResourceVersion); l.beats.take(l.name) {
		l.silence.heard, l.silence.looks = true, 0
	}
	ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ConditionReady)
	if ready != nil && ready.Status == metav1.ConditionUnknown {
		// An agent that comes back may write its status before it renews its Lease.
		l.silence.looks = 0
	}
	if !l.silence.tooLong(l.opts) {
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
	observation{ready: unknown}.applyTo(&updated.Status, metav1.Now())
	switch err := l.hub.Status().Patch(ctx, updated, patchFrom(cluster)); {
	case superseded(err):
	case err != nil:
		return fmt.Errorf("making Ready Unknown: %w", err)
	default:
		klog.FromContext(ctx).Info("Cluster's readiness changed", "ready", false, "reason", unknown.Reason, "message", unknown.Message)
	}
	return nil
}

// lease reads the cache while signs of life come in time. After that it asks the API server, whose answer also shows that
// the agent could have renewed.
func (l *listener) lease(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, key := &coordinationv1.Lease{}, client.ObjectKey{Namespace: LeaseNamespace, Name: l.name}
	if l.silence.looks < looksPerPeriod && l.hub.Get(ctx, key, lease) == nil {
		return lease, nil
	}
	err := l.hub.live.Get(ctx, key, lease)
	if apierrors.IsNotFound(err) {
		l.silence = silence{}
		return l.createLease(ctx)
	}
	return lease, err
}

// createLease spares the agent the right to create Leases, which could not be limited to its own.
func (l *listener) createLease(ctx context.Context) (*coordinationv1.Lease, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: LeaseNamespace, Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"}}}
	if err := l.hub.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("creating namespace %s: %w", namespace.Name, err)
	}
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Namespace: LeaseNamespace, Name: l.name,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: clusterv1alpha1.GroupVersion.String(), Kind: "Cluster", Name: l.name, UID: l.uid}},
	}}
	if err := l.hub.Create(ctx, lease); err != nil {
		return nil, fmt.Errorf("creating the Lease: %w", err)
	}
	return lease, nil
}
