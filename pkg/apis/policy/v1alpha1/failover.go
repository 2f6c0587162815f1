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
	// DecisionConditions say when an unhealthy workload is moved.
	DecisionConditions DecisionConditions `json:"decisionConditions"`
	// PurgeMode says when the old copy is deleted: before its replacement is created (Directly), once the replacement is
	// healthy (Gracefully), or Never.
	// +kubebuilder:validation:Enum=Directly;Gracefully;Never;Immediately;Graciously
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// GracePeriodSeconds is the longest that the old copy waits for its replacement to become healthy.
	GracePeriodSeconds *int32 `json:"gracePeriodSeconds,omitempty"`
	// StatePreservation copies values from the old copy's status into labels on the new copy.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// ClusterFailover says how a workload leaves a cluster with a NoExecute taint.
type ClusterFailover struct {
	// PurgeMode says when the old copy is deleted: before its replacement is created (Directly) or once that is healthy
	// (Gracefully).
	// +kubebuilder:validation:Enum=Directly;Gracefully
	// +kubebuilder:default=Gracefully
	PurgeMode PurgeMode `json:"purgeMode,omitempty"`
	// StatePreservation copies values from the old copy's status into labels on the new copy.
	StatePreservation *StatePreservation `json:"statePreservation,omitempty"`
}

// DecisionConditions say when an unhealthy workload moves.
type DecisionConditions struct {
	// TolerationSeconds is how long a copy may stay unhealthy before the workload is moved.
	// +kubebuilder:default=300
	TolerationSeconds *int32 `json:"tolerationSeconds,omitempty"`
}

// StatePreservation carries values from an old copy's status to the new copy's labels.
type StatePreservation struct {
	// Rules lists the values to preserve, one in each rule.
	Rules []StatePreservationRule `json:"rules"`
}

// StatePreservationRule copies one value from the old copy's status into a label.
type StatePreservationRule struct {
	// AliasLabelName is the name of the label that holds the value on the new copy.
	AliasLabelName string `json:"aliasLabelName"`
	// JSONPath finds the value in the old copy's status.
	JSONPath string `json:"jsonPath"`
}
