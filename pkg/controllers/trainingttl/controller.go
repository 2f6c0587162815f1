package trainingttl

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/flotilla-federation/flotilla/pkg/kinds/training"
	"github.com/flotilla-federation/flotilla/pkg/queueing"
)

// Add registers a controller for each kind of training job with a manager.
func Add(mgr manager.Manager) error {
	for _, kind := range training.Kinds {
		r := reconciler{kind: kind, cache: mgr.GetCache(), writer: mgr.GetClient()}
		if err := builder.ControllerManagedBy(mgr).Named("expiry-" + kind.Resource).For(r.empty()).Complete(r); err != nil {
			return fmt.Errorf("watching %s: %w", kind.Resource, err)
		}
	}
	return nil
}

type reconciler struct {
	kind   *training.Kind
	cache  client.Reader
	writer client.Writer
}

func (r reconciler) empty() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(r.kind.GroupVersionKind())
	return obj
}

func (r reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	obj := r.empty()
	if err := r.cache.Get(ctx, request.NamespacedName, obj); err != nil || obj.GetDeletionTimestamp() != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	job, err := training.Read(obj)
	if err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	if queueing.Queued(obj) {
		// It may have ended just as the queue suspended it, and its owner cannot undo that.
		job.RunPolicy.Suspend = nil
	}
	at, expires, err := training.Expiry(job.RunPolicy, job.Status)
	switch {
	case err != nil:
		return reconcile.Result{}, reconcile.TerminalError(err)
	case !expires || job.ManagedElsewhere():
		return reconcile.Result{}, nil
	}
	if left := time.Until(at); left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	// The version keeps a job whose TTL has just been raised.
	err = r.writer.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: &job.UID, ResourceVersion: &job.ResourceVersion})
	return reconcile.Result{}, client.IgnoreNotFound(err)
}
