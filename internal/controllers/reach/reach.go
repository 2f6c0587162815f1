// Package reach keeps the marks of webhooks, APIServices and CRDs in step with the Services that they name.
package reach

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-federation/flotilla/internal/inert"
)

type reconciler struct {
	hub client.Client
	// external holds the Services of the type ExternalName.
	external cache.Store
}

// Add registers the controller. The manager must not have started, since its scheme gains a kind.
func Add(mgr manager.Manager, hub kubernetes.Interface) error {
	if err := apiregistrationv1.AddToScheme(mgr.GetScheme()); err != nil {
		return err
	}
	services := coreinformers.NewFilteredServiceInformer(hub, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = "spec.type=" + string(corev1.ServiceTypeExternalName)
	})
	// There are few such objects, so every change has all of them looked at.
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	return errors.Join(
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			services.RunWithContext(ctx)
			return nil
		})),
		builder.ControllerManagedBy(mgr).Named("reach").WatchesRawSource(&source.Informer{Informer: services, Handler: all}).
			Watches(&admissionv1.ValidatingWebhookConfiguration{}, all).Watches(&admissionv1.MutatingWebhookConfiguration{}, all).
			Watches(&apiregistrationv1.APIService{}, all).Watches(&apiextensionsv1.CustomResourceDefinition{}, all).
			Complete(reconciler{hub: mgr.GetClient(), external: services.GetStore()}),
	)
}

// Reconcile implements reconcile.Reconciler.
func (r reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var errs []error
	for kind, list := range map[schema.GroupKind]client.ObjectList{
		inert.ValidatingWebhooks: &admissionv1.ValidatingWebhookConfigurationList{}, inert.MutatingWebhooks: &admissionv1.MutatingWebhookConfigurationList{},
		inert.APIService: &apiregistrationv1.APIServiceList{}, inert.Definition: &apiextensionsv1.CustomResourceDefinitionList{},
	} {
		errs = append(errs, r.hub.List(ctx, list, client.UnsafeDisableDeepCopy), meta.EachListItem(list, func(item runtime.Object) error {
			errs = append(errs, r.refresh(ctx, kind, item.(client.Object)))
			return nil
		}))
	}
	return reconcile.Result{}, errors.Join(errs...)
}

// refresh sends an empty patch, since admission works out the marks at every write.
func (r reconciler) refresh(ctx context.Context, kind schema.GroupKind, obj client.Object) error {
	if inert.MarksOn(obj) == inert.Judge(kind, obj, nil, func(service types.NamespacedName) bool {
		_, found, _ := r.external.GetByKey(service.String())
		return found
	}) {
		return nil
	}
	if err := r.hub.Patch(ctx, obj.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte("{}"))); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking %s %s: %w", kind.Kind, obj.GetName(), err)
	}
	return nil
}
