package helmreplicaset

import (
	"cmp"
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// Add registers the controller with a manager. Its cache is its own, so that other Deployments cost nothing.
func Add(mgr manager.Manager) error {
	watched, err := cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(),
		DefaultTransform: cache.TransformStripManagedFields(),
		ByObject: map[client.Object]cache.ByObject{
			&appsv1.Deployment{}: {Label: labels.Set{"app.kubernetes.io/managed-by": "Helm"}.AsSelector()},
			&appsv1.ReplicaSet{}: {Label: labels.Set{standInLabel: "true"}.AsSelector()},
		},
	})
	if err != nil {
		return err
	}
	// By name, since an orphaned one has no owner.
	itsDeployment := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, set client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: set.GetNamespace(), Name: strings.TrimSuffix(set.GetName(), suffix)}}}
	})
	return cmp.Or(mgr.Add(watched), builder.ControllerManagedBy(mgr).Named("stand-in").
		WatchesRawSource(source.Kind[client.Object](watched, &appsv1.Deployment{}, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(source.Kind[client.Object](watched, &appsv1.ReplicaSet{}, itsDeployment)).
		Complete(reconciler{cache: watched, writer: mgr.GetClient()}))
}

type reconciler struct {
	cache  client.Reader
	writer client.Client
}

func (r reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	err := r.step(ctx, request.NamespacedName)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		// The cache is behind and an event follows, or the name is someone else's.
		err = nil
	}
	return reconcile.Result{}, err
}

// step makes at most one write, whose event brings the next.
func (r reconciler) step(ctx context.Context, key client.ObjectKey) error {
	deployment, stored := &appsv1.Deployment{}, &appsv1.ReplicaSet{}
	if err := cmp.Or(
		client.IgnoreNotFound(r.cache.Get(ctx, key, deployment)),
		client.IgnoreNotFound(r.cache.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name + suffix}, stored)),
	); err != nil {
		return err
	}
	needed, exists := deployment.UID != "" && deployment.DeletionTimestamp == nil, stored.UID != ""
	switch {
	case exists && (!needed || !metav1.IsControlledBy(stored, deployment)):
		return r.writer.Delete(ctx, stored, client.Preconditions{UID: &stored.UID})
	case !needed:
		return nil
	}
	switch wanted, status := replicaSetFor(deployment), statusFor(deployment, stored.Generation); {
	case !exists:
		return r.writer.Create(ctx, wanted)
	case !equality.Semantic.DeepEqual(stored.Spec, wanted.Spec):
		stored.Spec = wanted.Spec
		return r.writer.Update(ctx, stored)
	case stored.Status.ObservedGeneration != status.ObservedGeneration || stored.Status.ReadyReplicas != status.ReadyReplicas:
		stored.Status = status
		return r.writer.Status().Update(ctx, stored)
	}
	return nil
}
