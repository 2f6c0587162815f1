package v1beta2

// The types in this file are stored and converted, but the hub does not act on them.

// TopologyRequest has no effect.
type TopologyRequest struct {
	// +kubebuilder:validation:MaxLength=63
	Required *string `json:"required,omitempty"`
	// +kubebuilder:validation:MaxLength=63
	Preferred     *string `json:"preferred,omitempty"`
	Unconstrained *bool   `json:"unconstrained,omitempty"`
	// +kubebuilder:validation:MaxLength=317
	PodIndexLabel *string `json:"podIndexLabel,omitempty"`
	// +kubebuilder:validation:MaxLength=317
	SubGroupIndexLabel *string `json:"subGroupIndexLabel,omitempty"`
	SubGroupCount      *int32  `json:"subGroupCount,omitempty"`
	// +kubebuilder:validation:MaxLength=256
	PodSetGroupName *string `json:"podSetGroupName,omitempty"`
	// +kubebuilder:validation:MaxLength=63
	PodSetSliceRequiredTopology *string `json:"podSetSliceRequiredTopology,omitempty"`
	PodSetSliceSize             *int32  `json:"podSetSliceSize,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=3
	PodsetSliceRequiredTopologyConstraints []SliceConstraint `json:"podsetSliceRequiredTopologyConstraints,omitempty"`
}

// SliceConstraint has no effect.
type SliceConstraint struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Topology string `json:"topology"`
	// +kubebuilder:validation:Minimum=1
	Size int32 `json:"size"`
}

// TopologyAssignment has no effect.
type TopologyAssignment struct {
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=317
	Levels []string `json:"levels"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Slices []TopologySlice `json:"slices"`
}

// TopologySlice is some domains, level by level.
type TopologySlice struct {
	// +kubebuilder:validation:Minimum=1
	DomainCount int32 `json:"domainCount"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	ValuesPerLevel []LevelValues  `json:"valuesPerLevel"`
	PodCounts      SlicePodCounts `json:"podCounts"`
}

// LevelValues holds one value for all domains, or one for each.
type LevelValues struct {
	// +kubebuilder:validation:MaxLength=63
	Universal  *string           `json:"universal,omitempty"`
	Individual *IndividualValues `json:"individual,omitempty"`
}

// IndividualValues holds values without what they have in common.
type IndividualValues struct {
	// +kubebuilder:validation:MaxLength=63
	Prefix *string `json:"prefix,omitempty"`
	// +kubebuilder:validation:MaxLength=63
	Suffix *string `json:"suffix,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100000
	// +kubebuilder:validation:items:MaxLength=63
	Roots []string `json:"roots"`
}

// SlicePodCounts holds one count for all domains, or one for each.
type SlicePodCounts struct {
	// +kubebuilder:validation:Minimum=1
	Universal *int32 `json:"universal,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100000
	// +kubebuilder:validation:items:Minimum=1
	Individual []int32 `json:"individual,omitempty"`
}
