package v1alpha1

// Failover says when and how workloads leave a failing cluster.
type Failover struct {
	// Application moves a workload off a cluster where it stays unhealthy.
	Application *ApplicationFailover `json:"application,omitempty"`
	// Cluster says how a workload leaves a cluster with a NoExecute taint.
	Cluster *ClusterFailover `json:"cluster,omitempty"`
}

// PurgeMode says when the copy on a failed cluster is deleted.
type PurgeMode string

// The purge modes. Immediately and Graciously are older names of the first two.
const (
	PurgeDirectly    PurgeMode = "Directly"
	PurgeGracefully  PurgeMode = "Gracefully"
	PurgeNever       PurgeMode = "Never"
	PurgeImmediately PurgeMode = "Immediately"
	PurgeGraciously  PurgeMode = "Graciously"
)

// ApplicationFailover moves a workload off a cluster where it stays unhealthy.
type ApplicationFailover struct {
	// DecisionConditions say when to move.
	DecisionConditions DecisionConditions `json:"decisionConditions"`
	// PurgeMode says whether the old copy goes first (Directly), once its replacement is healthy (Gracefully), or Never.
	// +kubebuilder:validation:Enum=Directly;Gracefully;Never;Immediately;Graciously
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// GracePeriodSeconds bounds the wait for a healthy replacement.
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// StatePreservation carries values from the old copy's status to the new copy.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// ClusterFailover says how a workload leaves a cluster with a NoExecute taint.
type ClusterFailover struct {
	// PurgeMode says whether the old copy goes first (Directly) or once its replacement is healthy (Gracefully).
	// +kubebuilder:validation:Enum=Directly;Gracefully
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// StatePreservation carries values from the old copy's status to the new copy.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// DecisionConditions say when an unhealthy workload moves.
type DecisionConditions struct {
	// TolerationSeconds is how long it may stay unhealthy.
	// +kubebuilder:default=300
	TolerationSeconds *int32 `json:"tolerationSeconds,omitempty"`
}

// StatePreservation carries values from an old copy's status to the new copy's labels.
type StatePreservation struct {
	// Rules each carry one value.
	Rules []StatePreservationRule `json:"rules"`
}

// StatePreservationRule carries one value.
type StatePreservationRule struct {
	// AliasLabelName is the label on the new copy.
	AliasLabelName string `json:"aliasLabelName"`
	// JSONPath finds the value in the old copy's status.
	JSONPath string `json:"jsonPath"`
}
