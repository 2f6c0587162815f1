package protocol

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

// Permissions returns all that a cluster's agent needs on the hub: cluster-wide, in its execution namespace, and in
// karmada-cluster. It may create no object, since the hub makes its Lease.
func Permissions(cluster string) (clusterWide, works, lease []rbacv1.PolicyRule) {
	rule := func(group string, names []string, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: names, Verbs: verbs}
	}
	own, clusterGroup, workGroup := []string{cluster}, clusterv1alpha1.GroupVersion.Group, workv1alpha1.GroupVersion.Group
	clusterWide = []rbacv1.PolicyRule{
		rule(clusterGroup, own, "clusters", "get"),
		rule(clusterGroup, own, "clusters/status", "patch"),
		rule(clusterGroup, own, "clusters/"+SubresourceAgent, "get"),
		rule(clusterGroup, own, "clusters/"+SubresourceHeartbeat, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceInventory, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceWarning, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceUnnamed, "update"),
		rule(clusterGroup, own, "clusters/"+SubresourceReports, "update"),
	}
	works = []rbacv1.PolicyRule{
		rule(workGroup, nil, "works", "get", "list", "watch"),
		rule(workGroup, nil, "works/status", "get"),
		rule(workGroup, nil, "works/"+SubresourceRules, "get"),
		rule(workGroup, nil, "works/"+SubresourceDefaulted, "get"),
	}
	return clusterWide, works, []rbacv1.PolicyRule{rule(coordinationv1.GroupName, own, "leases", "get", "patch")}
}
