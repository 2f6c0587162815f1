package join

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/apis/external"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/probe"
)

const (
	requestTimeout = 15 * time.Second
	pollInterval   = 50 * time.Millisecond
)

// server is the hub or the member.
type server struct {
	client.WithWatch
	name   string
	config *rest.Config
}

// connect sends no request. Its kinds are listed because discovery would not heed a context's deadline.
func connect(name string, config *rest.Config) (server, error) {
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
	c, err := client.NewWithWatch(config, client.Options{Scheme: external.NewScheme(), Mapper: mapper})
	if err != nil {
		return server{}, fmt.Errorf("connecting to the %s: %w", name, err)
	}
	return server{WithWatch: c, name: name, config: config}, nil
}

// id returns the cluster's probe.ClusterID.
func (s server) id(ctx context.Context) (string, error) {
	id, err := probe.ClusterID(ctx, s)
	if err != nil {
		return "", fmt.Errorf("reading the %s's id: %w", s.name, err)
	}
	return id, nil
}

// describe gives the form used in messages: "Secret karmada-cluster/east".
func (s server) describe(obj client.Object) string {
	gvk, _ := s.GroupVersionKindFor(obj) // Every kind that this package uses is in the scheme.
	if obj.GetNamespace() == "" {
		return gvk.Kind + " " + obj.GetName()
	}
	return gvk.Kind + " " + obj.GetNamespace() + "/" + obj.GetName()
}
