package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const (
	// settleTime gathers a burst of changes into one round.
	settleTime = 100 * time.Millisecond
	// After a change, the time between rounds starts at firstInterval and grows to the period. That catches a
	// member's discovery trailing its CRDs, and a Secret created just after its Cluster.
	firstInterval  = 400 * time.Millisecond
	intervalGrowth = 3
	hubTimeout     = 30 * time.Second
)

// monitor is one cluster's loop: it probes the member, writes the status, and runs the agent while it is Ready.
type monitor struct {
	hub   hub
	opts  Options
	hooks Hooks
	name  string
	uid   types.UID
	woken chan struct{}
	room  *capacity.Cluster

	readiness  readiness
	connection probe.Connection
	// current is set in a pull agent, which has its member from the start. It says whether the Cluster as last read will still do.
	last    *clusterv1alpha1.Cluster
	current func(version string) bool
	// member is nil while there is no usable connection, and fault then says why.
	member *probe.Client
	fault  error
	// identities is nil in a pull agent. identified is set once this connection is known to reach the Cluster's own member.
	identities *identities
	identified bool
	// watcher is nil, and the tasks too, unless the cluster is Ready.
	watcher         *probe.Watcher
	watching, agent *task
	// trainer is also nil unless the cluster asks for one.
	trainer *task
}

func newMonitor(hub hub, opts Options, hooks Hooks, room *capacity.Cluster, cluster *clusterv1alpha1.Cluster) *monitor {
	return &monitor{
		hub: hub, opts: opts, hooks: hooks, room: room, name: cluster.Name, uid: cluster.UID,
		woken: make(chan struct{}, 1), readiness: storedReadiness(cluster),
	}
}

// wake asks for a round soon.
func (m *monitor) wake() {
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *monitor) run(ctx context.Context) {
	defer m.stopTasks()
	interval := firstInterval
	for {
		interval = min(interval, m.opts.StatusPeriod)
		next := time.After(interval)
		interval *= intervalGrowth
		if err := m.round(ctx); err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Failed to update the cluster's status")
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		case <-m.woken:
			time.Sleep(settleTime)
			select {
			case <-m.woken:
			default:
			}
			interval = firstInterval
		}
	}
}

// round fails only over the hub. A member's failure is a result.
func (m *monitor) round(ctx context.Context) error {
	cluster := m.last
	if m.current == nil || cluster == nil || !m.current(cluster.ResourceVersion) {
		cluster = &clusterv1alpha1.Cluster{}
		if err := m.hub.Get(ctx, client.ObjectKey{Name: m.name}, cluster); err != nil || cluster.UID != m.uid {
			return client.IgnoreNotFound(err)
		}
		m.last = cluster
	}
	if m.current == nil {
		if err := m.connect(ctx, cluster); err != nil {
			return err
		}
	}
	result, apis := m.probe(ctx, cluster.Status.APIEnablements)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if result.OK() {
		var err error
		if result.Health, err = m.identify(ctx, cluster, result.id); err != nil {
			return err
		}
	}
	before := m.readiness
	m.readiness = before.after(result, m.opts)
	if m.readiness.ready != before.ready || m.readiness.health.Reason != before.health.Reason {
		klog.FromContext(ctx).Info("Cluster's readiness changed", "ready", m.readiness.ready, "reason", result.Reason, "message", result.Message)
	}

	seen := observation{ready: m.readiness.condition()}
	if m.readiness.ready {
		seen.apis = apis
		if m.watcher != nil && result.OK() {
			seen.summary = m.watcher.Summary(cluster.Spec.ResourceModels)
		}
	}
	err := m.write(ctx, cluster, seen)
	switch {
	case !m.readiness.ready:
		m.stopTasks()
	case err == nil && m.identified && m.agent == nil:
		err = m.startTasks(ctx)
	}
	m.syncTrainer(ctx, cluster)
	return err
}

// connect follows the Cluster's spec and Secret. It reads the Secret anew, so that the hub need cache none.
func (m *monitor) connect(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	var connection probe.Connection
	fault := errors.New("spec.secretRef is not set")
	if ref := cluster.Spec.SecretRef; ref != nil && ref.Namespace != "" && ref.Name != "" {
		ctx, cancel := context.WithTimeout(ctx, hubTimeout)
		defer cancel()
		secret := &corev1.Secret{}
		switch err := m.hub.live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret); {
		case err == nil:
			connection, fault = probe.ConnectionOf(&cluster.Spec, secret)
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("reading Secret %s/%s: %w", ref.Namespace, ref.Name, err)
		case cluster.DeletionTimestamp != nil && m.member != nil:
			// Foreground deletion takes the Secret first, and the member still has to be emptied.
			return nil
		default:
			fault = fmt.Errorf("the Secret %s/%s does not exist", ref.Namespace, ref.Name)
		}
	}
	if m.member != nil && connection.Equal(m.connection) {
		return nil
	}
	m.stopTasks()
	if first := m.member == nil && m.fault == nil; !first {
		m.readiness = m.readiness.reconnected()
	}
	m.connection, m.member, m.fault, m.identified = connection, nil, fault, false
	if fault == nil {
		m.member, m.fault = probe.NewClient(connection)
	}
	return nil
}

// probe also returns a healthy member's id, and its APIs if it can. A cluster does not turn Ready with none known.
func (m *monitor) probe(ctx context.Context, known []clusterv1alpha1.APIEnablement) (probeResult, *probe.APIs) {
	start := time.Now()
	if m.member == nil {
		health := probe.Health{Reason: probe.ReasonCollectionFailed, Message: "The hub cannot connect to the member: " + m.fault.Error()}
		return probeResult{Health: health, start: start, end: start}, nil
	}
	timeout := m.opts.requestTimeout()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result := probeResult{Health: m.member.Probe(ctx), start: start}
	if result.OK() {
		var err error
		if result.id, err = m.member.ID(ctx); err != nil {
			result.Health = probe.Health{Reason: probe.ReasonCollectionFailed, Message: "The member's kube-system namespace cannot be read: " + probe.Cause(err)}
		}
	}
	// Time beyond the timeout is the hub's own pause, and no evidence against the member.
	result.end = start.Add(min(time.Since(start), timeout))
	if !result.OK() {
		return result, nil
	}
	apis, err := m.member.Discover(ctx)
	if err == nil && apis.Lacks(known) {
		// The server may have restarted since the probe, and not have read its CRDs yet.
		if !m.member.Probe(ctx).OK() {
			return result, nil
		}
		apis, err = m.member.Discover(ctx)
	}
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Failed to discover the member's APIs", "err", err)
		if len(known) == 0 {
			result.Health = probe.Health{Reason: probe.ReasonCollectionFailed, Message: "The member's APIs cannot be listed: " + probe.Cause(err)}
		}
	}
	return result, apis
}

// write stores an observation, unless that would change nothing.
func (m *monitor) write(ctx context.Context, cached *clusterv1alpha1.Cluster, seen observation) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored := cached
		cached = nil
		if stored == nil {
			stored = &clusterv1alpha1.Cluster{}
			if err := m.hub.live.Get(ctx, client.ObjectKey{Name: m.name}, stored); err != nil || stored.UID != m.uid {
				return err
			}
		}
		updated := stored.DeepCopy()
		seen.applyTo(&updated.Status, metav1.Now())
		if equality.Semantic.DeepEqual(updated.Status, stored.Status) {
			return nil
		}
		m.last = nil
		return m.hub.Status().Patch(ctx, updated, patchFrom(stored))
	}))
}

func (m *monitor) startTasks(ctx context.Context) error {
	watcher, err := m.member.NewWatcher(klog.FromContext(ctx), m.room, m.wake)
	if err != nil {
		return fmt.Errorf("watching the member: %w", err)
	}
	config := m.member.Config()
	m.watcher = watcher
	m.watching = startTask(ctx, func(ctx context.Context) { watcher.Run(ctx, m.wake) })
	m.agent = startTask(ctx, func(ctx context.Context) { m.hooks.RunAgent(ctx, m.name, config) })
	return nil
}

func wantsTrainer(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.Labels[flotillav1alpha1.TrainingControllerLabel] == "true"
}

// syncTrainer starts or stops the training controller, and leaves the agent as it is.
func (m *monitor) syncTrainer(ctx context.Context, cluster *clusterv1alpha1.Cluster) {
	switch wanted := m.agent != nil && m.hooks.RunTrainer != nil && wantsTrainer(cluster); {
	case !wanted:
		m.trainer.stop()
		m.trainer = nil
	case m.trainer == nil:
		config := m.member.Config()
		m.trainer = startTask(ctx, func(ctx context.Context) { m.hooks.RunTrainer(ctx, m.name, config) })
	}
}

func (m *monitor) stopTasks() {
	m.agent.stop()
	m.trainer.stop()
	m.watching.stop()
	m.watcher, m.watching, m.agent, m.trainer = nil, nil, nil, nil
}
