package hub

import (
	"context"
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"

	"github.com/flotilla-federation/flotilla/pkg/apis/inert"
	"github.com/flotilla-federation/flotilla/pkg/server/roles"
)

// aggregateRoles runs Kubernetes' controller until ctx ends, and hides from it the labels of claimed roles. So a chart
// that adds to view or edit does so on members only.
func aggregateRoles(ctx context.Context, client kubernetes.Interface) {
	factory := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(func(item any) (any, error) {
		if role, ok := item.(*rbacv1.ClusterRole); ok {
			if role.ManagedFields = nil; inert.Claimed(inert.ClusterRole, role) {
				// These two mean something on a hub alone.
				maps.DeleteFunc(role.Labels, func(key, _ string) bool { return key != roles.ViewerLabel && key != roles.NamespaceOwnerLabel })
			}
		}
		return item, nil
	}))
	controller := clusterroleaggregation.NewClusterRoleAggregation(factory.Rbac().V1().ClusterRoles(), client.RbacV1())
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	controller.Run(ctx, 1)
}
