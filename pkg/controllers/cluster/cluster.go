package cluster

import (
	"context"
	"strings"
	"time"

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
	"github.com/flotilla-federation/flotilla/pkg/members/monitor"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/capacity"
)

const (
	workers    = 4
	hubTimeout = 30 * time.Second
)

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
	// Capacity tracks each member's nodes and pods.
	Capacity *capacity.Ledger
	// Heartbeats records the heartbeats of pull agents.
	Heartbeats *Heartbeats
}

// Add registers the controller with a manager.
func Add(ctx context.Context, mgr manager.Manager, opts monitor.Options, recorder *events.Recorder, hooks Hooks) error {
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
