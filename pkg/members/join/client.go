package join

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-federation/flotilla/pkg/apis"
	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

const (
	requestTimeout = 15 * time.Second
	pollInterval   = 50 * time.Millisecond
)

// side is the hub or the member.
type side struct {
	client.WithWatch
	name   string
	config *rest.Config
}

// connect sends no request. Its kinds are listed because discovery would not heed a context's deadline.
func connect(name string, config *rest.Config) (side, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(appsv1.AddToScheme, corev1.AddToScheme, rbacv1.AddToScheme, apis.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return side{}, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ServiceAccount"), meta.RESTScopeNamespace)
	mapper.Add(appsv1.SchemeGroupVersion.WithKind("Deployment"), meta.RESTScopeNamespace)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), meta.RESTScopeRoot)
	mapper.Add(rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), meta.RESTScopeRoot)
	mapper.Add(clusterv1alpha1.GroupVersion.WithKind("Cluster"), meta.RESTScopeRoot)
	mapper.Add(workv1alpha1.GroupVersion.WithKind("Work"), meta.RESTScopeNamespace)

	config = rest.CopyConfig(config)
	config.QPS = -1
	config.Timeout = requestTimeout
	if config.WarningHandler == nil && config.WarningHandlerWithContext == nil {
		config.WarningHandler = rest.NoWarnings{}
	}
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return side{}, fmt.Errorf("connecting to the %s: %w", name, err)
	}
	return side{WithWatch: c, name: name, config: config}, nil
}

// id returns what tells one Kubernetes cluster from another.
func (s side) id(ctx context.Context) (string, error) {
	var system corev1.Namespace
	if err := s.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("reading the %s's id: %w", s.name, err)
	}
	return string(system.UID), nil
}

// describe gives the form used in messages: "Secret karmada-cluster/east".
func (s side) describe(obj client.Object) string {
	gvk, _ := s.GroupVersionKindFor(obj) // Every kind that this package uses is in the scheme.
	if obj.GetNamespace() == "" {
		return gvk.Kind + " " + obj.GetName()
	}
	return gvk.Kind + " " + obj.GetNamespace() + "/" + obj.GetName()
}
