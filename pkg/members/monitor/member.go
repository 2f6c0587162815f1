package monitor

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

// connect follows the Cluster's spec and Secret. It reads the Secret anew, so that the hub need cache none.
func (m *Monitor) connect(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	var connection probe.Connection
	connectErr := errors.New("spec.secretRef is not set")
	if ref := cluster.Spec.SecretRef; ref != nil && ref.Namespace != "" && ref.Name != "" {
		ctx, cancel := context.WithTimeout(ctx, hubTimeout)
		defer cancel()
		secret := &corev1.Secret{}
		switch err := m.config.APIReader.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, secret); {
		case err == nil:
			connection, connectErr = probe.ConnectionOf(&cluster.Spec, secret)
		case !apierrors.IsNotFound(err):
			return fmt.Errorf("reading Secret %s/%s: %w", ref.Namespace, ref.Name, err)
		case cluster.DeletionTimestamp != nil && m.member != nil:
			// Foreground deletion takes the Secret first, and the member still has to be emptied.
			return nil
		default:
			connectErr = fmt.Errorf("the Secret %s/%s does not exist", ref.Namespace, ref.Name)
		}
	}
	if m.member != nil && connection.Equal(m.connection) {
		return nil
	}
	m.stopTasks()
	if first := m.member == nil && m.connectErr == nil; !first {
		m.readiness = m.readiness.reconnected()
	}
	m.connection, m.member, m.connectErr, m.identified = connection, nil, connectErr, false
	if connectErr == nil {
		m.member, m.connectErr = probe.NewClient(connection)
	}
	return nil
}

// probe also returns a healthy member's id, and its APIs if it can. A cluster does not turn Ready with none known.
func (m *Monitor) probe(ctx context.Context, known []clusterv1alpha1.APIEnablement) (probeResult, *probe.APIs) {
	start := time.Now()
	if m.member == nil {
		health := probe.Health{Reason: probe.ReasonCollectionFailed, Message: "The hub cannot connect to the member: " + m.connectErr.Error()}
		return probeResult{Health: health, start: start, end: start}, nil
	}
	timeout := m.config.requestTimeout()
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

// identify checks which cluster has answered a probe. Nothing runs against the member of another Cluster, since two
// agents would each take the other's copies for their own.
func (m *Monitor) identify(ctx context.Context, cluster *clusterv1alpha1.Cluster, id string) (probe.Health, error) {
	if id != cluster.Spec.ID && cluster.Spec.ID != "" {
		// The tasks' caches describe another cluster.
		m.stopTasks()
		m.identified = false
	}
	problem, err := m.config.ClaimID(ctx, cluster, id)
	if err != nil {
		return probe.Health{}, err
	}
	if m.identified = problem == ""; !m.identified {
		return probe.Health{Reason: probe.ReasonWrongMember, Message: problem}, nil
	}
	return probe.Healthy, nil
}
