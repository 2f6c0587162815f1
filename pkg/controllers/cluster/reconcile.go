package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/kube/metric"
)

const drainPollInterval = 200 * time.Millisecond

// reconciler never talks to a member. That is left to the cluster's monitor.
type reconciler struct {
	hub      hub
	recorder *events.Recorder
	hooks    Hooks
	monitors *monitors
	// draining holds, by name, the UID of each terminating Cluster whose copies have been recorded.
	draining sync.Map
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cluster := &clusterv1alpha1.Cluster{}
	switch err := r.hub.Get(ctx, request.NamespacedName, cluster); {
	case apierrors.IsNotFound(err):
		r.monitors.stop(request.Name)
		readyGauge.DeleteLabelValues(request.Name)
		r.draining.Delete(request.Name)
		// The namespace is still there if somebody else dropped the finalizer.
		return reconcile.Result{}, r.removeExecutionSpace(ctx, request.Name)
	case err != nil:
		return reconcile.Result{}, err
	}
	recordReadiness(cluster)
	r.monitors.sync(ctx, cluster)

	if cluster.DeletionTimestamp == nil {
		return reconcile.Result{}, errors.Join(r.ensureExecutionSpace(ctx, cluster), r.updateSpec(ctx, cluster))
	}
	if !controllerutil.ContainsFinalizer(cluster, clusterv1alpha1.Finalizer) {
		return reconcile.Result{}, nil
	}
	poll := reconcile.Result{RequeueAfter: drainPollInterval}
	waiting := cluster.IsReady() && !r.hooks.Drained(cluster)
	// The copies are also recorded before the wait, which somebody may end by dropping the finalizer.
	if uid, _ := r.draining.Load(cluster.Name); waiting && uid == cluster.UID {
		return poll, nil
	}
	recorded, err := r.hooks.Leaving(ctx, cluster, cluster.IsReady() && !waiting)
	if err != nil {
		return reconcile.Result{}, err
	}
	if recorded {
		r.draining.Store(cluster.Name, cluster.UID)
	}
	if waiting || !recorded {
		return poll, nil
	}
	return reconcile.Result{}, r.release(ctx, cluster)
}

// updateSpec adds the finalizer, and the taint that goes with the Ready condition.
func (r *reconciler) updateSpec(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	updated := cluster.DeepCopy()
	var change string
	updated.Spec.Taints, change = healthTaints(cluster, metav1.Now())
	if added := controllerutil.AddFinalizer(updated, clusterv1alpha1.Finalizer); !added && change == "" {
		return nil
	}
	switch err := r.hub.Patch(ctx, updated, patchFrom(cluster)); {
	case superseded(err):
	case err != nil:
		r.recorder.Warning(cluster, "TaintClusterFailed", "Failed to update the taints: "+err.Error())
		return fmt.Errorf("updating taints and finalizer: %w", err)
	case change != "":
		r.recorder.Routine(cluster, "TaintClusterSucceed", change)
	}
	return nil
}

// ensureExecutionSpace does nothing while the namespace of an earlier joining terminates. Its end brings the
// cluster back here.
func (r *reconciler) ensureExecutionSpace(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	name := clusterv1alpha1.ExecutionNamespacePrefix + cluster.Name
	if err := r.hub.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); !apierrors.IsNotFound(err) {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1alpha1.SystemLabel: "true"}}}
	switch err := r.hub.Create(ctx, namespace); {
	case apierrors.IsAlreadyExists(err):
	case err != nil:
		r.recorder.Warning(cluster, "CreateExecutionSpaceFailed", fmt.Sprintf("Failed to create namespace %s: %v", name, err))
		return fmt.Errorf("creating namespace %s: %w", name, err)
	default:
		r.recorder.Routine(cluster, "CreateExecutionSpaceSucceed", "Created namespace "+name+".")
	}
	return nil
}

func (r *reconciler) removeExecutionSpace(ctx context.Context, cluster string) error {
	namespace := &corev1.Namespace{}
	if err := r.hub.Get(ctx, client.ObjectKey{Name: clusterv1alpha1.ExecutionNamespacePrefix + cluster}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.DeletionTimestamp != nil || namespace.Labels[clusterv1alpha1.SystemLabel] != "true" {
		return nil
	}
	if err := r.hub.Delete(ctx, namespace, client.Preconditions{UID: &namespace.UID}); err != nil && !superseded(err) {
		return fmt.Errorf("deleting namespace %s: %w", namespace.Name, err)
	}
	return nil
}

// release lets a terminating Cluster go. It does not wait for the namespace, in which nothing is stored.
func (r *reconciler) release(ctx context.Context, cluster *clusterv1alpha1.Cluster) error {
	if err := r.removeExecutionSpace(ctx, cluster.Name); err != nil {
		r.recorder.Warning(cluster, "RemoveExecutionSpaceFailed", err.Error())
		return err
	}
	updated := cluster.DeepCopy()
	controllerutil.RemoveFinalizer(updated, clusterv1alpha1.Finalizer)
	switch err := r.hub.Patch(ctx, updated, patchFrom(cluster)); {
	case superseded(err):
		return nil
	case err != nil:
		return fmt.Errorf("dropping the finalizer: %w", err)
	}
	r.recorder.Routine(cluster, "RemoveExecutionSpaceSucceed", "Removed namespace "+clusterv1alpha1.ExecutionNamespacePrefix+cluster.Name+".")
	klog.FromContext(ctx).Info("Cluster left the fleet", "drained", cluster.IsReady())
	return nil
}

// patchFrom fails on a stale base, because a merge patch replaces whole lists.
func patchFrom(base *clusterv1alpha1.Cluster) client.Patch {
	return client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})
}

// superseded reports whether a write lost to a change that the cache has yet to show, and that will be reconciled.
func superseded(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

var readyGauge = metric.GaugeVec("flotilla_cluster_ready", "1 if the cluster's Ready condition is true, otherwise 0.", "cluster")

func recordReadiness(cluster *clusterv1alpha1.Cluster) {
	value := 0.0
	if cluster.IsReady() {
		value = 1
	}
	readyGauge.WithLabelValues(cluster.Name).Set(value)
}
