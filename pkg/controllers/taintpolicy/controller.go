package taintpolicy

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
)

// Add registers the controller with a manager.
func Add(mgr manager.Manager, recorder *events.Recorder) error {
	r := &reconciler{hub: mgr.GetClient(), recorder: recorder}
	return builder.ControllerManagedBy(mgr).
		Named("taintpolicy").
		For(&clusterv1alpha1.Cluster{}).
		Watches(&policyv1alpha1.ClusterTaintPolicy{}, handler.EnqueueRequestsFromMapFunc(r.everyCluster)).
		Complete(reconcile.AsReconciler(r.hub, r))
}

type reconciler struct {
	hub      client.Client
	recorder *events.Recorder
}

func (r *reconciler) Reconcile(ctx context.Context, cluster *clusterv1alpha1.Cluster) (reconcile.Result, error) {
	var policies policyv1alpha1.ClusterTaintPolicyList
	if err := r.hub.List(ctx, &policies, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	taints, changes := decide(cluster, policies.Items)
	if len(changes) == 0 || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	updated := cluster.DeepCopy()
	updated.Spec.Taints = taints
	// A merge patch replaces the whole list, so it must fail if anyone else has changed it.
	switch err := r.hub.Patch(ctx, updated, client.MergeFromWithOptions(cluster, client.MergeFromWithOptimisticLock{})); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The change that won will be reconciled.
	case err != nil:
		r.recorder.Warning(cluster, "TaintClusterFailed", "Failed to apply the ClusterTaintPolicies: "+err.Error())
		return reconcile.Result{}, fmt.Errorf("updating the taints: %w", err)
	default:
		r.recorder.Notable(cluster, "TaintClusterSucceed", strings.Join(changes, " "))
	}
	return reconcile.Result{}, nil
}

func (r *reconciler) everyCluster(ctx context.Context, _ client.Object) []reconcile.Request {
	var clusters clusterv1alpha1.ClusterList
	if err := r.hub.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		klog.FromContext(ctx).Error(err, "Cannot list the clusters for a ClusterTaintPolicy")
	}
	requests := make([]reconcile.Request, len(clusters.Items))
	for i := range clusters.Items {
		requests[i].Name = clusters.Items[i].Name
	}
	return requests
}
