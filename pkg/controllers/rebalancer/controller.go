package rebalancer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/apps/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/kube/events"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// byResource indexes bindings by their template, since a binding's name can carry a hash.
const byResource = "spec.resource"

// Add registers the controller with a manager that has not started.
func Add(ctx context.Context, mgr manager.Manager, recorder *events.Recorder) error {
	for _, kind := range []client.Object{&workv1alpha2.ResourceBinding{}, &workv1alpha2.ClusterResourceBinding{}} {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, byResource, func(obj client.Object) []string {
			return []string{binding.Key(unified(obj)).String()}
		}); err != nil {
			return fmt.Errorf("indexing %T: %w", kind, err)
		}
	}
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: recorder}
	return builder.ControllerManagedBy(mgr).For(&appsv1alpha1.WorkloadRebalancer{}).Complete(reconcile.AsReconciler(r.hub, r))
}

type reconciler struct {
	hub      client.Client
	live     client.Reader
	recorder *events.Recorder
}

func (r *reconciler) Reconcile(ctx context.Context, rebalancer *appsv1alpha1.WorkloadRebalancer) (reconcile.Result, error) {
	if rebalancer.DeletionTimestamp != nil {
		return reconcile.Result{}, nil
	}
	var failures error
	all := entries(rebalancer)
	for i := range all {
		if entry := &all[i]; entry.Result == "" {
			switch found, err := r.trigger(ctx, entry.Workload, rebalancer.CreationTimestamp); {
			case err != nil:
				failures = errors.Join(failures, err)
				r.recorder.Warning(rebalancer, "RebalanceFailed", err.Error())
			case found:
				entry.Result = appsv1alpha1.ResultSuccessful
			default:
				entry.Result, entry.Reason = appsv1alpha1.ResultFailed, appsv1alpha1.ReasonBindingNotFound
			}
		}
	}
	if status := statusOf(rebalancer, all, time.Now()); !equality.Semantic.DeepEqual(status, rebalancer.Status) {
		rebalancer.Status = status
		// This write, or the one that it loses to, brings the rebalancer back here.
		return reconcile.Result{}, errors.Join(failures, ignoreRace(r.hub.Status().Update(ctx, rebalancer)))
	}
	left, limited := timeLeft(rebalancer, time.Now())
	if !limited || left > 0 {
		return reconcile.Result{RequeueAfter: left}, failures
	}
	unchanged := client.Preconditions{UID: &rebalancer.UID, ResourceVersion: &rebalancer.ResourceVersion}
	return reconcile.Result{}, ignoreRace(r.hub.Delete(ctx, rebalancer, unchanged))
}

// trigger asks for the workload to be scheduled afresh, unless a later request has. It reports whether it has a binding.
func (r *reconciler) trigger(ctx context.Context, workload appsv1alpha1.Workload, at metav1.Time) (found bool, err error) {
	key := object.KeyOfReference(workv1alpha2.ObjectReference{
		APIVersion: workload.APIVersion, Kind: workload.Kind, Namespace: workload.Namespace, Name: workload.Name,
	})
	var list client.ObjectList = &workv1alpha2.ResourceBindingList{}
	if key.Namespace == "" {
		list = &workv1alpha2.ClusterResourceBindingList{}
	}
	if err := r.hub.List(ctx, list, client.MatchingFields{byResource: key.String()}); err != nil {
		return false, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
			if err := r.live.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
				return err
			}
			spec := &unified(obj).Spec
			if spec.RescheduleTriggeredAt != nil && !spec.RescheduleTriggeredAt.Before(&at) {
				return nil
			}
			patch := client.MergeFromWithOptions(obj.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
			spec.RescheduleTriggeredAt = at.DeepCopy()
			return r.hub.Patch(ctx, obj, patch)
		})
		found = found || err == nil
		return client.IgnoreNotFound(err)
	})
	if err != nil {
		return false, fmt.Errorf("writing the binding of %s: %w", key, err)
	}
	return found, nil
}

func unified(obj client.Object) *binding.Binding {
	if clusterScoped, ok := obj.(*workv1alpha2.ClusterResourceBinding); ok {
		return (*binding.Binding)(clusterScoped)
	}
	return obj.(*binding.Binding)
}

func ignoreRace(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}
