package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Placement chooses clusters and divides replicas among them.
type Placement struct {
	// ClusterAffinity limits which clusters may be chosen. If it is not set, every cluster may be.
	ClusterAffinity *ClusterAffinity `json:"clusterAffinity,omitempty"`
	// ClusterAffinities are alternatives that are tried in order. They cannot be combined with clusterAffinity.
	ClusterAffinities []ClusterAffinityTerm `json:"clusterAffinities,omitempty"`
	// ClusterTolerations allow clusters with matching taints to be chosen.
	ClusterTolerations []corev1.Toleration `json:"clusterTolerations,omitempty"`
	// SpreadConstraints limit the number of clusters, regions, zones, providers or label values that are used.
	SpreadConstraints []SpreadConstraint `json:"spreadConstraints,omitempty"`
	// ReplicaScheduling says how replicas are divided among the clusters. If it is not set, every cluster runs all of them.
	ReplicaScheduling *ReplicaScheduling `json:"replicaScheduling,omitempty"`
	// WorkloadAffinity keeps groups of workloads together or apart.
	WorkloadAffinity *WorkloadAffinity `json:"workloadAffinity,omitempty"`
	// WhenUnschedulable applies while the placement cannot be satisfied. Copies on clusters that it no longer allows are
	// then left as they are (Hold, the default) or deleted (Delete).
	WhenUnschedulable UnschedulableAction `json:"whenUnschedulable,omitempty"`
}

// UnschedulableAction says what happens to existing copies while a placement cannot be satisfied.
//
// +kubebuilder:validation:Enum=Hold;Delete
type UnschedulableAction string

// The values of UnschedulableAction.
const (
	UnschedulableHold   UnschedulableAction = "Hold"
	UnschedulableDelete UnschedulableAction = "Delete"
)

// ClusterAffinity selects the clusters that satisfy all of its fields.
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

// FieldSelector selects clusters by provider, region or zone.
type FieldSelector struct {
	// MatchExpressions must all be satisfied. The keys are provider, region and zone, and the operators In and NotIn.
	MatchExpressions []corev1.NodeSelectorRequirement `json:"matchExpressions,omitempty"`
}

// ClusterAffinityTerm is one named alternative in clusterAffinities.
type ClusterAffinityTerm struct {
	// AffinityName names the term. It must be unique within the policy.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	AffinityName string `json:"affinityName"`

	ClusterAffinity `json:",inline"`

	// OverflowAffinities select further clusters, which in order take the replicas that do not fit on this term's clusters.
	OverflowAffinities []OverflowAffinity `json:"overflowAffinities,omitempty"`
}

// OverflowAffinity is one named tier of extra clusters.
type OverflowAffinity struct {
	// AffinityName names the overflow tier. It must be unique within the term.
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

// SpreadConstraint limits the number of groups of clusters that a workload uses.
type SpreadConstraint struct {
	// SpreadByField groups clusters by a field. It defaults to "cluster" unless spreadByLabel is set.
	SpreadByField SpreadField `json:"spreadByField,omitempty"`
	// SpreadByLabel groups clusters by their value for this label.
	SpreadByLabel string `json:"spreadByLabel,omitempty"`
	// MaxGroups is the largest number of groups to use. If it is not set, there is no limit.
	MaxGroups int `json:"maxGroups,omitempty"`
	// MinGroups is the smallest number of groups to use. It defaults to 1.
	MinGroups int `json:"minGroups,omitempty"`
}

// ReplicaSchedulingType says whether replicas are duplicated on each cluster or divided among them.
//
// +kubebuilder:validation:Enum=Duplicated;Divided
type ReplicaSchedulingType string

// The types of replica scheduling.
const (
	Duplicated ReplicaSchedulingType = "Duplicated"
	Divided    ReplicaSchedulingType = "Divided"
)

// ReplicaDivisionPreference says how replicas are divided.
//
// +kubebuilder:validation:Enum=Aggregated;Weighted
type ReplicaDivisionPreference string

// The ways to divide replicas.
const (
	Aggregated ReplicaDivisionPreference = "Aggregated"
	Weighted   ReplicaDivisionPreference = "Weighted"
)

// ReplicaScheduling says how a workload's replicas are shared among the chosen clusters.
type ReplicaScheduling struct {
	// ReplicaSchedulingType is Duplicated to run all replicas on each cluster, or Divided to split them among the clusters.
	// +kubebuilder:default=Divided
	ReplicaSchedulingType ReplicaSchedulingType `json:"replicaSchedulingType,omitempty"`
	// ReplicaDivisionPreference is Weighted (the default), or Aggregated to use as few clusters as can hold the replicas.
	ReplicaDivisionPreference ReplicaDivisionPreference `json:"replicaDivisionPreference,omitempty"`
	// WeightPreference gives each cluster a weight. If it is not set, all clusters have the same weight.
	WeightPreference *WeightPreference `json:"weightPreference,omitempty"`
}

// WeightPreference gives clusters their weights.
type WeightPreference struct {
	// StaticWeightList gives each cluster the largest weight that matches it. A cluster with none gets no replicas.
	StaticWeightList []StaticWeight `json:"staticWeightList,omitempty"`
	// DynamicWeight weights each cluster by the number of replicas that fit in its available capacity.
	// +kubebuilder:validation:Enum=AvailableReplicas
	DynamicWeight string `json:"dynamicWeight,omitempty"`
}

// StaticWeight is the weight of some clusters.
type StaticWeight struct {
	// TargetCluster selects the clusters that get this weight.
	TargetCluster ClusterAffinity `json:"targetCluster"`
	// Weight is the weight of each selected cluster.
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
