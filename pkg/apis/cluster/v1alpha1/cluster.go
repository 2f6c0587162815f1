package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is a member cluster that is registered with the hub.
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

	// Spec says how to connect to the member cluster and where it is located.
	Spec ClusterSpec `json:"spec"`
	// Status is the most recently observed state of the member cluster.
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

// ClusterSpec says how to connect to a member cluster and where it is located.
type ClusterSpec struct {
	// ID identifies the member whatever its name. It is the UID of the member's kube-system namespace.
	ID string `json:"id,omitempty"`
	// SyncMode is Push when the hub connects to the member, and Pull when an agent in the member connects to the hub.
	SyncMode SyncMode `json:"syncMode"`
	// APIEndpoint is the URL of the member's API server.
	APIEndpoint string `json:"apiEndpoint,omitempty"`
	// SecretRef names the Secret on the hub that holds the member's "token" and "caBundle".
	SecretRef *SecretReference `json:"secretRef,omitempty"`
	// ImpersonatorSecretRef names the Secret on the hub whose "token" may only impersonate users on the member.
	ImpersonatorSecretRef *SecretReference `json:"impersonatorSecretRef,omitempty"`
	// InsecureSkipTLSVerification makes the hub accept any serving certificate from the member.
	InsecureSkipTLSVerification bool `json:"insecureSkipTLSVerification,omitempty"`
	// ProxyURL is an http, https or socks5 proxy through which the hub connects to the member.
	ProxyURL string `json:"proxyURL,omitempty"`
	// ProxyHeader holds the headers to send to the proxy. Commas separate the values of one header.
	ProxyHeader map[string]string `json:"proxyHeader,omitempty"`
	// Provider names the cloud or other platform that hosts the member.
	Provider string `json:"provider,omitempty"`
	// Region names the region in which the member runs.
	Region string `json:"region,omitempty"`
	// Zone is the older form of zones, for a single zone. The hub moves its value into zones on write.
	Zone string `json:"zone,omitempty"`
	// Zones are the zones that the member spans.
	Zones []string `json:"zones,omitempty"`
	// Taints keep new placements off the cluster unless their policy tolerates them.
	Taints []corev1.Taint `json:"taints,omitempty"`
	// ResourceModels define the grades into which nodes are sorted by their available resources.
	ResourceModels []ResourceModel `json:"resourceModels,omitempty"`
}

// SecretReference names a Secret on the hub.
type SecretReference struct {
	// Namespace is where the Secret is.
	Namespace string `json:"namespace"`
	// Name is the Secret's name.
	Name string `json:"name"`
}

// ResourceModel is one grade of node.
type ResourceModel struct {
	// Grade numbers the model. Nodes in a higher grade have more resources available.
	Grade int32 `json:"grade"`
	// Ranges give the bounds on the available resources of a node in this grade.
	Ranges []ResourceModelRange `json:"ranges"`
}

// ResourceModelRange bounds one resource.
type ResourceModelRange struct {
	// Name is the resource, such as cpu or memory.
	Name corev1.ResourceName `json:"name"`
	// Min is the lower bound of the range, and is included in it.
	Min resource.Quantity `json:"min"`
	// Max is the upper bound of the range, and is not included in it.
	Max resource.Quantity `json:"max"`
}

// ClusterStatus is the most recently observed state of a member cluster.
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
	// RemedyActions is reserved for other controllers. The hub neither reads nor writes it.
	RemedyActions []string `json:"remedyActions,omitempty"`
}

// APIEnablement lists the resources of one group and version.
type APIEnablement struct {
	// GroupVersion is the API group and version, written as in an object's apiVersion.
	GroupVersion string `json:"groupVersion"`
	// Resources lists the resources served in this version, without their subresources.
	Resources []APIResource `json:"resources,omitempty"`
}

// APIResource is one served kind.
type APIResource struct {
	// Name is the plural name of the resource, as used in URLs.
	Name string `json:"name"`
	// Kind is the kind of the resource's objects.
	Kind string `json:"kind"`
}

// NodeSummary counts nodes.
type NodeSummary struct {
	// TotalNum counts all of the member's nodes, ready or not.
	TotalNum int32 `json:"totalNum,omitempty"`
	// ReadyNum counts the nodes whose Ready condition is true.
	ReadyNum int32 `json:"readyNum,omitempty"`
}

// ResourceSummary totals a member's resources.
type ResourceSummary struct {
	// Allocatable is the sum of what all nodes offer to pods.
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
	// Allocating is the sum of the requests of pods that are not yet bound to a node.
	Allocating corev1.ResourceList `json:"allocating,omitempty"`
	// Allocated is the sum of the requests of unfinished pods that are bound to a node.
	Allocated corev1.ResourceList `json:"allocated,omitempty"`
	// AllocatableModelings counts the nodes in each grade of spec.resourceModels.
	AllocatableModelings []AllocatableModeling `json:"allocatableModelings,omitempty"`
}

// AllocatableModeling counts the nodes of one grade.
type AllocatableModeling struct {
	// Grade refers to an item of spec.resourceModels.
	Grade int32 `json:"grade"`
	// Count says how many nodes fall into this grade.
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
