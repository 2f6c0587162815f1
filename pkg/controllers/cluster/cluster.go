// Package cluster looks after each member from its joining to its removal: its execution namespace, its status and
// taints, and the life of its push agent. A pull agent runs the same monitor inside its member.
package cluster

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const workers = 4

// Options sets how quickly a member's health is believed.
type Options struct {
	// StatusPeriod is the time between two probes of a member.
	StatusPeriod time.Duration
	// FailureThreshold is how long a Ready member must fail before it turns unready.
	FailureThreshold time.Duration
	// SuccessThreshold is how long an unready member must be healthy before it turns Ready again.
	SuccessThreshold time.Duration
}

// AddFlags sets the defaults and binds the flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.StatusPeriod, "cluster-status-update-frequency", 10*time.Second, "How often each member is probed and its status refreshed.")
	flags.DurationVar(&o.FailureThreshold, "cluster-failure-threshold", 30*time.Second, "How long a Ready member must fail its probes before it turns unready.")
	flags.DurationVar(&o.SuccessThreshold, "cluster-success-threshold", 30*time.Second, "How long an unready member must pass its probes before it turns Ready again.")
}

// Validate lets a program refuse bad flags before it starts anything.
func (o Options) Validate() error {
	if o.StatusPeriod <= 0 {
		return errors.New("--cluster-status-update-frequency must be positive")
	}
	if o.FailureThreshold < 0 || o.SuccessThreshold < 0 {
		return errors.New("--cluster-failure-threshold and --cluster-success-threshold must not be negative")
	}
	return nil
}

// requestTimeout is long enough that a slow member is not taken for a dead one, and short enough that one that
// hangs has failed for FailureThreshold after one or two probes.
func (o Options) requestTimeout() time.Duration {
	return max(o.FailureThreshold/2, min(o.FailureThreshold, 5*time.Second), time.Second)
}

// Hooks connect a cluster's life to the rest of the hub.
type Hooks struct {
	// HubID is the id that no member may have.
	HubID string
	// RunAgent blocks until ctx ends. One runs for each Push cluster while it is Ready, also while it is terminating.
	// It is cancelled, and waited for, when the cluster turns unready, is reached differently or is gone.
	RunAgent func(ctx context.Context, cluster string, config *rest.Config)
	// RunTrainer is nil on a hub without training. It runs beside RunAgent while the cluster asks for it by label.
	RunTrainer func(ctx context.Context, cluster string, config *rest.Config)
	// Drained reports whether a terminating cluster has confirmed every removal. It is polled.
	Drained func(cluster *clusterv1alpha1.Cluster) bool
	// Leaving records what a terminating cluster leaves on its member. It returns false if it cannot tell yet.
	Leaving func(ctx context.Context, cluster *clusterv1alpha1.Cluster, drained bool) (bool, error)
	// Capacity is told of each member's nodes and pods.
	Capacity *capacity.Ledger
	// Heartbeats is told of those of pull agents.
	Heartbeats *Heartbeats
}

// Add registers the controller with a manager.
func Add(ctx context.Context, mgr manager.Manager, opts Options, recorder *events.Recorder, hooks Hooks) error {
	if err := opts.Validate(); err != nil {
		return err
	}
	registerMetrics()
	hub := hub{Client: mgr.GetClient(), live: mgr.GetAPIReader()}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &clusterv1alpha1.Cluster{}, idIndex, idOf); err != nil {
		return err
	}
	ids := &identities{hub: hub, hubID: hooks.HubID, recorder: recorder}
	monitors := &monitors{hub: hub, opts: opts, hooks: hooks, identities: ids, running: map[string]*runningMonitor{}}
	if err := mgr.Add(monitors); err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		Named("cluster").
		For(&clusterv1alpha1.Cluster{}).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(clusterOfNamespace)).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		Complete(&reconciler{hub: hub, recorder: recorder, hooks: hooks, monitors: monitors})
}

// hub reads from the manager's cache, and past it through live.
type hub struct {
	client.Client
	live client.Reader
}

func clusterOfNamespace(_ context.Context, namespace client.Object) []reconcile.Request {
	name, ok := strings.CutPrefix(namespace.GetName(), clusterv1alpha1.ExecutionNamespacePrefix)
	if !ok {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: name}}}
}
