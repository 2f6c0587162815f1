package object

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
)

// Namespaces that the hub reserves for itself.
const (
	SystemNamespace  = "karmada-system"
	ClusterNamespace = "karmada-cluster"
	// RevisionNamespace holds the revisions of staged rollouts. It is made when the first is stored.
	RevisionNamespace = "flotilla-revisions"
)

// HubNamespace reports whether a namespace, and everything in it, stays on the hub.
func HubNamespace(name string) bool {
	return name == SystemNamespace || name == ClusterNamespace || name == RevisionNamespace ||
		strings.HasPrefix(name, clusterv1alpha1.ExecutionNamespacePrefix)
}

// KubernetesNamespace reports whether a namespace is one that Kubernetes creates for itself in every cluster.
func KubernetesNamespace(name string) bool {
	return name == metav1.NamespaceSystem || name == metav1.NamespacePublic || name == "kube-node-lease"
}

// ReservedNamespace reports whether a namespace is not for tenants: nothing in it is queued, or selected by its kind alone.
func ReservedNamespace(name string) bool {
	return HubNamespace(name) || strings.HasPrefix(name, "kube-")
}

// ReservedKind reports whether objects of a kind stay on the hub.
func ReservedKind(kind schema.GroupKind) bool {
	switch kind.Group {
	case "cluster.karmada.io", "policy.karmada.io", "work.karmada.io", "config.karmada.io", "apps.karmada.io", "flotilla.dev":
		return true
	case "", "events.k8s.io":
		return kind.Kind == "Event"
	case "coordination.k8s.io":
		return kind.Kind == "Lease"
	}
	return false
}

// Reserved reports whether an object stays on the hub whatever the policies say. The system label covers members'
// credentials in a namespace of the administrator's choosing.
func Reserved(key Key, labels map[string]string) bool {
	return ReservedKind(key.GroupKind()) || HubNamespace(key.Namespace) ||
		key.IsNamespace() && (HubNamespace(key.Name) || KubernetesNamespace(key.Name)) ||
		labels[clusterv1alpha1.SystemLabel] == "true" || CreatedByHub(key, labels)
}
