package inertmarks

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
)

type reconciler struct {
	hub client.Client
	// external reports whether a Service is of the type ExternalName. A wrong answer costs only a request.
	external func(types.NamespacedName) bool
}

// Add registers the controller. The manager's scheme must have APIServices.
func Add(mgr manager.Manager, hub kubernetes.Interface) error {
	services := coreinformers.NewFilteredServiceInformer(hub, metav1.NamespaceAll, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = "spec.type=" + string(corev1.ServiceTypeExternalName)
	})
	external := func(service types.NamespacedName) bool {
		_, found, _ := services.GetStore().GetByKey(service.String())
		return found
	}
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
			Complete(reconciler{hub: mgr.GetClient(), external: external}),
	)
}

// MarkExisting marks what was stored without marks, so that the hub calls the right webhooks as soon as it is ready.
func MarkExisting(ctx context.Context, live client.Client) error {
	r := reconciler{hub: live, external: func(name types.NamespacedName) bool {
		var service corev1.Service
		return live.Get(ctx, name, &service) == nil && service.Spec.Type == corev1.ServiceTypeExternalName
	}}
	_, err := r.Reconcile(ctx, reconcile.Request{})
	// A binding is inert with or without marks. They only tell an administrator which ones are.
	return errors.Join(err, r.refreshAll(ctx, inert.ClusterRoleBinding, &rbacv1.ClusterRoleBindingList{}))
}

// Reconcile implements reconcile.Reconciler.
func (r reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	return reconcile.Result{}, errors.Join(
		r.refreshAll(ctx, inert.ValidatingWebhooks, &admissionv1.ValidatingWebhookConfigurationList{}),
		r.refreshAll(ctx, inert.MutatingWebhooks, &admissionv1.MutatingWebhookConfigurationList{}),
		r.refreshAll(ctx, inert.APIService, &apiregistrationv1.APIServiceList{}),
		r.refreshAll(ctx, inert.Definition, &apiextensionsv1.CustomResourceDefinitionList{}),
	)
}

func (r reconciler) refreshAll(ctx context.Context, kind schema.GroupKind, list client.ObjectList) error {
	if err := r.hub.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	items, err := meta.ExtractList(list)
	for _, item := range items {
		err = errors.Join(err, r.refresh(ctx, kind, item.(client.Object)))
	}
	return err
}

// refresh sends an empty patch, since admission works out the marks at every write.
func (r reconciler) refresh(ctx context.Context, kind schema.GroupKind, obj client.Object) error {
	before := inert.MarksOn(obj)
	if before == inert.DesiredMarks(kind, obj, nil, r.external) {
		return nil
	}
	marked := obj.DeepCopyObject().(client.Object)
	if err := r.hub.Patch(ctx, marked, client.RawPatch(types.MergePatchType, []byte("{}"))); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("marking %s %s: %w", kind.Kind, obj.GetName(), err)
	}
	if reason := inert.MarksOn(marked).Reason; reason != "" && before.Reason == "" {
		klog.InfoS("An object no longer acts on the hub", "kind", kind.Kind, "name", obj.GetName(), "reason", reason)
	}
	return nil
}
