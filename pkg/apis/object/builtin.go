package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AutomanagedLabel is on the APIServices that an API server registers for its own groups and its CRDs'.
const AutomanagedLabel = "kube-aggregator.kubernetes.io/automanaged"

// EpochConfigMap holds the epoch of the Works, in SystemNamespace.
const EpochConfigMap = "flotilla-works-epoch"

const (
	rbacGroup = "rbac.authorization.k8s.io"
	flowGroup = "flowcontrol.apiserver.k8s.io"
)

// These are matched by name, because charts copy the label of Kubernetes' default roles.
var (
	boundRoles = []string{
		"cluster-admin", "system:basic-user", "system:cluster-trust-bundle-discovery", "system:controller:*", "system:discovery",
		"system:kube-controller-manager", "system:kube-dns", "system:kube-scheduler", "system:monitoring", "system:node",
		"system:node-proxier", "system:public-info-viewer", "system:service-account-issuer-discovery", "system:volume-scheduler",
	}
	unboundRoles = []string{
		"admin", "edit", "view", "system:aggregate-to-admin", "system:aggregate-to-edit", "system:aggregate-to-view",
		"system:auth-delegator", "system:certificates.k8s.io:*", "system:heapster", "system:kube-aggregator", "system:kubelet-api-admin",
		"system:node-bootstrapper", "system:node-problem-detector", "system:persistent-volume-provisioner",
	}
	localRoles = []string{
		"kube-system/system::*", "kube-system/system:controller:*", "kube-public/system:controller:*", "kube-public/flotilla:cluster-info-reader",
	}
)

// own lists the objects that a hub creates for itself outside its own namespaces. A trailing * matches any suffix.
var own = map[schema.GroupKind][]string{
	{Kind: "ConfigMap"}: {
		"kube-public/cluster-info", "kube-system/extension-apiserver-authentication", "kube-system/kube-apiserver-legacy-service-account-token-tracking",
	},
	{Kind: "Namespace"}: {"default"},
	{Kind: "Secret"}:    {"kube-system/bootstrap-token-*"},
	{Kind: "Service"}:   {"default/kubernetes"},

	{Group: "networking.k8s.io", Kind: "IPAddress"}:     {"*"},
	{Group: "networking.k8s.io", Kind: "ServiceCIDR"}:   {"kubernetes"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"system-cluster-critical", "system-node-critical"},

	{Group: rbacGroup, Kind: "ClusterRole"}:        slices.Concat(boundRoles, unboundRoles),
	{Group: rbacGroup, Kind: "ClusterRoleBinding"}: boundRoles,
	{Group: rbacGroup, Kind: "Role"}:               slices.Concat(localRoles, []string{"kube-system/extension-apiserver-authentication-reader"}),
	{Group: rbacGroup, Kind: "RoleBinding"}:        localRoles,

	{Group: flowGroup, Kind: "FlowSchema"}: {
		"catch-all", "exempt", "global-default", "kube-controller-manager", "kube-scheduler", "kube-system-service-accounts", "probes",
		"service-accounts", "system-leader-election", "system-node-high", "system-nodes",
	},
	{Group: flowGroup, Kind: "PriorityLevelConfiguration"}: {
		"catch-all", "exempt", "global-default", "leader-election", "node-high", "system", "workload-high", "workload-low",
	},
}

// CreatedByHub reports whether the hub, or its embedded Kubernetes, created an object for its own use.
func CreatedByHub(key Key, labels map[string]string) bool {
	switch key.GroupKind() {
	case schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		_, group, _ := strings.Cut(key.Name, ".")
		return ReservedKind(schema.GroupKind{Group: group}) || labels["app.kubernetes.io/managed-by"] == "flotilla"
	case schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}:
		return labels[AutomanagedLabel] != ""
	case schema.GroupKind{Group: "kueue.x-k8s.io", Kind: "Workload"}:
		return labels["kueue.x-k8s.io/job-uid"] != ""
	}
	names := own[key.GroupKind()]
	if names == nil {
		return false
	}
	name := key.Name
	if key.Namespace != "" {
		name = key.Namespace + "/" + name
	}
	return slices.ContainsFunc(names, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}
