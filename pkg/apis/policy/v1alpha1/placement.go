package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Placement chooses clusters and divides replicas among them.
type Placement struct {
	// ClusterAffinity limits the choice of clusters. Without it every cluster may be chosen.
	ClusterAffinity *ClusterAffinity `json:"clusterAffinity,omitempty"`
	// ClusterAffinities are alternatives to try in order. They exclude clusterAffinity.
	ClusterAffinities []ClusterAffinityTerm `json:"clusterAffinities,omitempty"`
	// ClusterTolerations allow clusters with matching taints.
	ClusterTolerations []corev1.Toleration `json:"clusterTolerations,omitempty"`
	// SpreadConstraints bound the number of clusters, regions, zones, providers or label values used.
	SpreadConstraints []SpreadConstraint `json:"spreadConstraints,omitempty"`
	// ReplicaScheduling says how replicas are shared. Without it every cluster gets the full count.
	ReplicaScheduling *ReplicaScheduling `json:"replicaScheduling,omitempty"`
	// WorkloadAffinity keeps groups of workloads together or apart.
	WorkloadAffinity *WorkloadAffinity `json:"workloadAffinity,omitempty"`
	// WhenUnschedulable says what becomes of copies on clusters that the placement no longer allows, while it cannot
	// be met: they stay as they are (Hold, the default), or go (Delete).
	WhenUnschedulable UnschedulableAction `json:"whenUnschedulable,omitempty"`
}

// UnschedulableAction says what becomes of copies that have nowhere to go.
//
// +kubebuilder:validation:Enum=Hold;Delete
type UnschedulableAction string

// What can become of copies that have nowhere to go.
const (
	UnschedulableHold   UnschedulableAction = "Hold"
	UnschedulableDelete UnschedulableAction = "Delete"
)

// ClusterAffinity selects the clusters that pass all of its parts.
type ClusterAffinity struct {
	// LabelSelector selects clusters by their labels.
	LabelSelector *metav1.LabelSelector `json:"labelSelector,omitempty"`
	// FieldSelector selects clusters by provider, region or zone.
	FieldSelector *FieldSelector `json:"fieldSelector,omitempty"`
	// ClusterNames selects clusters by name.
	ClusterNames []string `json:"clusterNames,omitempty"`
	// Exclude names clusters that are never selected.
	Exclude []string `json:"exclude,omitempty"`
}

// FieldSelector selects clusters by where they are.
type FieldSelector struct {
	// MatchExpressions must all hold. Keys are provider, region and zone; operators are In and NotIn.
	MatchExpressions []corev1.NodeSelectorRequirement `json:"matchExpressions,omitempty"`
}

// ClusterAffinityTerm is one named alternative.
type ClusterAffinityTerm struct {
	// AffinityName is unique within the policy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	AffinityName string `json:"affinityName"`

	ClusterAffinity `json:",inline"`

	// OverflowAffinities take, in order, the replicas that do not fit this term's clusters.
	OverflowAffinities []OverflowAffinity `json:"overflowAffinities,omitempty"`
}

// OverflowAffinity is one named tier of extra clusters.
type OverflowAffinity struct {
	// AffinityName is unique within the term.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	AffinityName string `json:"affinityName"`

	ClusterAffinity `json:",inline"`
}

// SpreadField is a property by which clusters are grouped.
//
// +kubebuilder:validation:Enum=cluster;region;zone;provider
type SpreadField string

// The properties by which clusters are grouped. All but the first are also keys of a FieldSelector.
const (
	SpreadByCluster  SpreadField = "cluster"
	SpreadByRegion   SpreadField = "region"
	SpreadByZone     SpreadField = "zone"
	SpreadByProvider SpreadField = "provider"
)

// SpreadConstraint bounds the number of groups of clusters that a workload uses.
type SpreadConstraint struct {
	// SpreadByField groups clusters by a field. It is "cluster" when spreadByLabel is not set either.
	SpreadByField SpreadField `json:"spreadByField,omitempty"`
	// SpreadByLabel groups clusters by their value for this label.
	SpreadByLabel string `json:"spreadByLabel,omitempty"`
	// MaxGroups is the most groups to use. Without it there is no upper bound.
	MaxGroups int `json:"maxGroups,omitempty"`
	// MinGroups is the fewest groups to use, 1 by default.
	MinGroups int `json:"minGroups,omitempty"`
}

// ReplicaSchedulingType says whether replicas are copied or shared out.
//
// +kubebuilder:validation:Enum=Duplicated;Divided
type ReplicaSchedulingType string

// The types of replica scheduling.
const (
	Duplicated ReplicaSchedulingType = "Duplicated"
	Divided    ReplicaSchedulingType = "Divided"
)

// ReplicaDivisionPreference says how replicas are shared out.
//
// +kubebuilder:validation:Enum=Aggregated;Weighted
type ReplicaDivisionPreference string

// The ways to share out replicas.
const (
	Aggregated ReplicaDivisionPreference = "Aggregated"
	Weighted   ReplicaDivisionPreference = "Weighted"
)

// ReplicaScheduling says how a workload's replicas are shared among the chosen clusters.
type ReplicaScheduling struct {
	// ReplicaSchedulingType is Duplicated for the full count on each cluster, or Divided for that count in total.
	// +kubebuilder:default=Divided
	ReplicaSchedulingType ReplicaSchedulingType `json:"replicaSchedulingType,omitempty"`
	// ReplicaDivisionPreference is Weighted (the default), or Aggregated to use as few clusters as can hold the replicas.
	ReplicaDivisionPreference ReplicaDivisionPreference `json:"replicaDivisionPreference,omitempty"`
	// WeightPreference gives the weights. Without it all clusters weigh the same.
	WeightPreference *WeightPreference `json:"weightPreference,omitempty"`
}

// WeightPreference gives clusters their weights.
type WeightPreference struct {
	// StaticWeightList gives each cluster the largest weight that matches it. A cluster with none gets no replicas.
	StaticWeightList []StaticWeight `json:"staticWeightList,omitempty"`
	// DynamicWeight weighs each cluster by how many replicas it has room for.
	// +kubebuilder:validation:Enum=AvailableReplicas
	DynamicWeight string `json:"dynamicWeight,omitempty"`
}

// StaticWeight is the weight of some clusters.
type StaticWeight struct {
	// TargetCluster selects the clusters.
	TargetCluster ClusterAffinity `json:"targetCluster"`
	// Weight is that of each of them.
	// +kubebuilder:validation:Minimum=1
	Weight int64 `json:"weight"`
}

// WorkloadAffinity keeps groups of workloads together or apart.
type WorkloadAffinity struct {
	// Affinity puts the workloads of a group on the same clusters.
	Affinity *WorkloadGroup `json:"affinity,omitempty"`
	// AntiAffinity puts the workloads of a group on different clusters.
	AntiAffinity *WorkloadGroup `json:"antiAffinity,omitempty"`
}

// WorkloadGroup groups the workloads of a namespace by a label.
type WorkloadGroup struct {
	// GroupByLabelKey is the label whose value names a workload's group.
	GroupByLabelKey string `json:"groupByLabelKey"`
}
