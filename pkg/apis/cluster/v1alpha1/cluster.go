package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is a member of the fleet.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.kubernetesVersion`
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.syncMode`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Zones,type=string,JSONPath=`.spec.zones`,priority=1
// +kubebuilder:printcolumn:name=Region,type=string,JSONPath=`.spec.region`,priority=1
// +kubebuilder:printcolumn:name=Provider,type=string,JSONPath=`.spec.provider`,priority=1
// +kubebuilder:printcolumn:name=API-Endpoint,type=string,JSONPath=`.spec.apiEndpoint`,priority=1
// +kubebuilder:printcolumn:name=Proxy-URL,type=string,JSONPath=`.spec.proxyURL`,priority=1
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says how to reach the member and where it is.
	Spec ClusterSpec `json:"spec"`
	// Status is what was last seen of the member.
	Status ClusterStatus `json:"status,omitempty,omitzero"`
}

// IsReady reports whether the Ready condition is true.
func (c *Cluster) IsReady() bool {
	return meta.IsStatusConditionTrue(c.Status.Conditions, ConditionReady)
}

// SyncMode says which side opens the connection between hub and member.
//
// +kubebuilder:validation:Enum=Push;Pull
type SyncMode string

// The sync modes.
const (
	Push SyncMode = "Push"
	Pull SyncMode = "Pull"
)

// ClusterSpec says how to reach a member and where it is.
type ClusterSpec struct {
	// ID tells members apart whatever they are named. It is the UID of the member's kube-system namespace.
	ID string `json:"id,omitempty"`
	// SyncMode is Push when the hub connects to the member, and Pull when an agent in the member connects to the hub.
	SyncMode SyncMode `json:"syncMode"`
	// APIEndpoint is the URL of the member's API server.
	APIEndpoint string `json:"apiEndpoint,omitempty"`
	// SecretRef names the hub Secret with the member's "token" and "caBundle".
	SecretRef *SecretReference `json:"secretRef,omitempty"`
	// ImpersonatorSecretRef names the hub Secret with a "token" that may only impersonate users on the member.
	ImpersonatorSecretRef *SecretReference `json:"impersonatorSecretRef,omitempty"`
	// InsecureSkipTLSVerification accepts any certificate from the member.
	InsecureSkipTLSVerification bool `json:"insecureSkipTLSVerification,omitempty"`
	// ProxyURL is an http, https or socks5 proxy on the way to the member.
	ProxyURL string `json:"proxyURL,omitempty"`
	// ProxyHeader holds headers for the proxy. Commas separate the values of one header.
	ProxyHeader map[string]string `json:"proxyHeader,omitempty"`
	// Provider is who hosts the member.
	Provider string `json:"provider,omitempty"`
	// Region is the member's region.
	Region string `json:"region,omitempty"`
	// Zone is the older spelling of a single zone. It is moved into zones on write.
	Zone string `json:"zone,omitempty"`
	// Zones are the zones that the member spans.
	Zones []string `json:"zones,omitempty"`
	// Taints keep away new placements whose policy does not tolerate them.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// ResourceModels are the grades into which nodes are sorted by their free resources.
	ResourceModels []ResourceModel `json:"resourceModels,omitempty"`
}

// SecretReference names a Secret on the hub.
type SecretReference struct {
	// Namespace of the Secret.
	Namespace string `json:"namespace"`
	// Name of the Secret.
	Name string `json:"name"`
}

// ResourceModel is one grade of node.
type ResourceModel struct {
	// Grade is higher for nodes with more room.
	Grade int32 `json:"grade"`
	// Ranges bound the free resources of a node in this grade.
	Ranges []ResourceModelRange `json:"ranges"`
}

// ResourceModelRange bounds one resource.
type ResourceModelRange struct {
	// Name of the resource.
	Name corev1.ResourceName `json:"name"`
	// Min is the least amount in the range.
	Min resource.Quantity `json:"min"`
	// Max is the first amount above the range.
	Max resource.Quantity `json:"max"`
}

// ClusterStatus is what was last seen of a member.
type ClusterStatus struct {
	// KubernetesVersion is the version of the member's API server.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// APIEnablements lists the kinds that the member serves.
	APIEnablements []APIEnablement `json:"apiEnablements,omitempty"`
	// Conditions include Ready and CompleteAPIEnablements.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// NodeSummary counts the member's nodes.
	NodeSummary *NodeSummary `json:"nodeSummary,omitempty"`
	// ResourceSummary totals the member's resources.
	ResourceSummary *ResourceSummary `json:"resourceSummary,omitempty"`
	// RemedyActions is kept for other controllers. The hub neither reads nor writes it.
	RemedyActions []string `json:"remedyActions,omitempty"`
}

// APIEnablement lists the resources of one group and version.
type APIEnablement struct {
	// GroupVersion is written as in an object's apiVersion.
	GroupVersion string `json:"groupVersion"`
	// Resources leaves out subresources.
	Resources []APIResource `json:"resources,omitempty"`
}

// APIResource is one served kind.
type APIResource struct {
	// Name is the plural used in URLs.
	Name string `json:"name"`
	// Kind of the resource's objects.
	Kind string `json:"kind"`
}

// NodeSummary counts nodes.
type NodeSummary struct {
	// TotalNum is the number of nodes.
	TotalNum int32 `json:"totalNum,omitempty"`
	// ReadyNum is the number of ready nodes.
	ReadyNum int32 `json:"readyNum,omitempty"`
}

// ResourceSummary totals a member's resources.
type ResourceSummary struct {
	// Allocatable is what all nodes offer to pods.
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
	// Allocating is what pods that have no node yet request.
	Allocating corev1.ResourceList `json:"allocating,omitempty"`
	// Allocated is what unfinished pods on nodes request.
	Allocated corev1.ResourceList `json:"allocated,omitempty"`
	// AllocatableModelings counts the nodes in each grade of spec.resourceModels.
	AllocatableModelings []AllocatableModeling `json:"allocatableModelings,omitempty"`
}

// AllocatableModeling counts the nodes of one grade.
type AllocatableModeling struct {
	// Grade is one of spec.resourceModels.
	Grade int32 `json:"grade"`
	// Count is the number of nodes.
	Count int32 `json:"count"`
}

// ClusterList is a list of Clusters.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}
