package apiserver

import (
	"context"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/pkg/apis/rbac"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
)

// hideTemplates keeps inert objects from the API server itself, which acts only on what its own informers hold.
// Clients read them as they were stored. It returns the transform for the informer of CRDs, which does not exist yet.
func hideTemplates(config *app.Config) (cache.TransformFunc, error) {
	front := config.Aggregator.GenericConfig
	front.LoopbackClientConfig = rest.CopyConfig(front.LoopbackClientConfig)
	front.LoopbackClientConfig.Wrap(func(next http.RoundTripper) http.RoundTripper { return actingAPIServices{next} })

	kube := config.KubeAPIs.ControlPlane
	kube.Generic.RESTOptionsGetter = storeMiddleware{kube.Generic.RESTOptionsGetter, actingBindings}

	custom, written := config.ApiExtensions.GenericConfig, &asWritten{Handler: admission.NewHandler(admission.Create, admission.Update)}
	custom.AdmissionControl = admission.NewChainHandler(custom.AdmissionControl, written)
	return written.transform, hideFromInformers(kube.VersionedInformers, kube.APIResourceConfigSource)
}

func hideFromInformers(factory informers.SharedInformerFactory, served serverstorage.APIResourceConfigSource) error {
	rules, roles := admissionv1.SchemeGroupVersion.WithResource, rbacv1.SchemeGroupVersion.WithResource
	for _, resource := range []schema.GroupVersionResource{
		rules("validatingwebhookconfigurations"), rules("validatingadmissionpolicies"), rules("validatingadmissionpolicybindings"),
		rules("mutatingwebhookconfigurations"), rules("mutatingadmissionpolicies"), rules("mutatingadmissionpolicybindings"),
		roles("clusterrolebindings"), roles("rolebindings"),
	} {
		// The server would wait for ever for an informer of what a flag has turned off.
		if !served.ResourceEnabled(resource) {
			continue
		}
		informer, err := factory.ForResource(resource)
		if err != nil {
			return err
		}
		if err := informer.Informer().SetTransform(withoutEffect); err != nil {
			return err
		}
	}
	return nil
}

func withoutEffect(item any) (any, error) {
	if obj, ok := item.(metav1.Object); ok {
		// This takes the place of the factory's transform, which does only that.
		obj.SetManagedFields(nil)
		inert.Deactivate(obj)
	}
	return item, nil
}

// actingAPIServices narrows the aggregator's lists and watches.
type actingAPIServices struct{ next http.RoundTripper }

func (t actingAPIServices) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "/apiregistration.k8s.io/v1/apiservices") {
		r = r.Clone(r.Context())
		query := r.URL.Query()
		query.Set("labelSelector", inert.ActiveSelector)
		r.URL.RawQuery = query.Encode()
	}
	return t.next.RoundTrip(r)
}

// actingBindings is for RBAC's check that nobody grants more than they hold, which lists bindings from the store.
func actingBindings(next storeOpener) storeOpener {
	return func(r storeRequest) (storage.Interface, factory.DestroyFunc, error) {
		store, destroy, err := next(r)
		if r.resource == rbac.Resource("clusterrolebindings") || r.resource == rbac.Resource("rolebindings") {
			store = bindingStore{store}
		}
		return store, destroy, err
	}
}

type bindingStore struct{ storage.Interface }

func (s bindingStore) GetList(ctx context.Context, key string, options storage.ListOptions, list runtime.Object) error {
	err := s.Interface.GetList(ctx, key, options, list)
	// Only that check lists in the course of such a request.
	if info, ok := request.RequestInfoFrom(ctx); !ok || info.Verb != "create" && info.Verb != "update" && info.Verb != "patch" {
		return err
	}
	switch list := list.(type) {
	case *rbac.ClusterRoleBindingList:
		list.Items = slices.DeleteFunc(list.Items, func(b rbac.ClusterRoleBinding) bool { return inert.Claimed(inert.ClusterRoleBinding, &b) })
	case *rbac.RoleBindingList:
		list.Items = slices.DeleteFunc(list.Items, func(b rbac.RoleBinding) bool { return inert.Claimed(inert.RoleBinding, &b) })
	}
	return err
}
