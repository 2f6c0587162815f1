// Package policy lets a deleted propagation policy go once no binding carries its claim.
package policy

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

const recheck = 100 * time.Millisecond

// Add registers the controllers of both kinds of policy.
func Add(mgr manager.Manager) error {
	if err := add(mgr, &policyv1alpha1.PropagationPolicy{}, policyv1alpha1.IDLabel, policyv1alpha1.Finalizer); err != nil {
		return err
	}
	return add(mgr, &policyv1alpha1.ClusterPropagationPolicy{}, policyv1alpha1.ClusterIDLabel, policyv1alpha1.ClusterFinalizer)
}

func add[P client.Object](mgr manager.Manager, kind P, idLabel, finalizer string) error {
	hub := mgr.GetClient()
	deleted := predicate.NewPredicateFuncs(func(policy client.Object) bool { return policy.GetDeletionTimestamp() != nil })
	release := func(ctx context.Context, policy P) (reconcile.Result, error) {
		if policy.GetDeletionTimestamp() == nil {
			return reconcile.Result{}, nil
		}
		for _, bindings := range []client.ObjectList{&workv1alpha2.ResourceBindingList{}, &workv1alpha2.ClusterResourceBindingList{}} {
			claimed := client.MatchingLabels{idLabel: policy.GetLabels()[idLabel]}
			if err := hub.List(ctx, bindings, claimed, client.InNamespace(policy.GetNamespace()), client.Limit(1)); err != nil {
				return reconcile.Result{}, err
			}
			if meta.LenList(bindings) > 0 {
				return reconcile.Result{RequeueAfter: recheck}, nil
			}
		}
		if !controllerutil.RemoveFinalizer(policy, finalizer) {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{}, client.IgnoreNotFound(hub.Update(ctx, policy))
	}
	return builder.ControllerManagedBy(mgr).For(kind, builder.WithPredicates(deleted)).Complete(reconcile.AsReconciler(hub, objectReconciler[P](release)))
}

type objectReconciler[P client.Object] func(context.Context, P) (reconcile.Result, error)

func (f objectReconciler[P]) Reconcile(ctx context.Context, policy P) (reconcile.Result, error) {
	return f(ctx, policy)
}
