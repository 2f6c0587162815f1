package policyfinalizer

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
)

const recheckInterval = 100 * time.Millisecond

// Add registers the controllers of both kinds of policy.
func Add(mgr manager.Manager) error {
	return errors.Join(
		add(mgr, &policyv1alpha1.PropagationPolicy{}, policyv1alpha1.IDLabel, policyv1alpha1.Finalizer),
		add(mgr, &policyv1alpha1.ClusterPropagationPolicy{}, policyv1alpha1.ClusterIDLabel, policyv1alpha1.ClusterFinalizer),
	)
}

func add[P client.Object](mgr manager.Manager, kind P, idLabel, finalizer string) error {
	hub := mgr.GetClient()
	deleted := predicate.NewPredicateFuncs(func(policy client.Object) bool { return policy.GetDeletionTimestamp() != nil })
	release := func(ctx context.Context, policy P) (reconcile.Result, error) {
		if policy.GetDeletionTimestamp() == nil {
			return reconcile.Result{}, nil
		}
		claimed := []client.ListOption{
			client.MatchingLabels{idLabel: policy.GetLabels()[idLabel]}, client.InNamespace(policy.GetNamespace()), client.UnsafeDisableDeepCopy,
		}
		var namespaced workv1alpha2.ResourceBindingList
		var wide workv1alpha2.ClusterResourceBindingList
		if err := errors.Join(hub.List(ctx, &namespaced, claimed...), hub.List(ctx, &wide, claimed...)); err != nil {
			return reconcile.Result{}, err
		}
		if len(wide.Items) > 0 || hasClaimants(policy, namespaced.Items) {
			return reconcile.Result{RequeueAfter: recheckInterval}, nil
		}
		if !controllerutil.RemoveFinalizer(policy, finalizer) {
			return reconcile.Result{}, nil
		}
		return reconcile.Result{}, client.IgnoreNotFound(hub.Update(ctx, policy))
	}
	return builder.ControllerManagedBy(mgr).For(kind, builder.WithPredicates(deleted)).Complete(reconcile.AsReconciler(hub, objectReconciler[P](release)))
}

// hasClaimants reports whether a policy has yet to be released by one of the bindings that carry its id. A namespace's user
// can put a cluster-wide policy's id on a binding that no reconcile will take it off, and that must not keep the policy.
func hasClaimants(policy client.Object, bindings []binding.Binding) bool {
	wide, isWide := policy.(*policyv1alpha1.ClusterPropagationPolicy)
	if !isWide {
		return len(bindings) > 0
	}
	claim, scopes := match.ClaimBy((*match.Policy)(wide)), sets.New(match.ScopesOf((*match.Policy)(wide))...)
	for i := range bindings {
		b := &bindings[i]
		enclosing := match.EnclosingScopes(binding.Key(b))
		followed := b.DeletionTimestamp == nil || controllerutil.ContainsFinalizer(b, workv1alpha2.Finalizer)
		if followed && match.ClaimOn(b) == claim && scopes.HasAny(enclosing[:]...) {
			return true
		}
	}
	return false
}

type objectReconciler[P client.Object] func(context.Context, P) (reconcile.Result, error)

func (f objectReconciler[P]) Reconcile(ctx context.Context, policy P) (reconcile.Result, error) {
	return f(ctx, policy)
}
