package helmreplicaset

import (
	"cmp"
	"context"
	"slices"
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

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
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

const (
	// suffix follows the Deployment's name.
	suffix       = "-rollout"
	standInLabel = "flotilla.dev/stand-in"
)

// replicaSetFor returns what Helm looks for: one that the Deployment selects and controls, with its pod template.
func replicaSetFor(d *appsv1.Deployment) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + suffix,
			// The system label keeps it from every policy.
			Labels:          labels.Merge(d.Spec.Template.Labels, labels.Set{standInLabel: "true", clusterv1alpha1.SystemLabel: "true"}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template},
	}
}

// statusFor is empty until every member has rolled out. The sums would look ready once one member of a Duplicated
// Deployment is.
func statusFor(d *appsv1.Deployment, generation int64) appsv1.ReplicaSetStatus {
	done := slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == interpreter.ReasonRolledOut })
	if !done || d.Status.ObservedGeneration != d.Generation {
		return appsv1.ReplicaSetStatus{}
	}
	all := *d.Spec.Replicas
	return appsv1.ReplicaSetStatus{ObservedGeneration: generation, Replicas: all, ReadyReplicas: all, AvailableReplicas: all}
}
