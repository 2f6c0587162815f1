package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LastStage is the name of the stage that holds the clusters which no other selects.
const LastStage = "rest"

// Rollout updates an object's clusters stage by stage when the object or its overrides change.
type Rollout struct {
	// Stages run in order. A cluster belongs to the first stage that selects it. The others form a last stage named "rest".
	Stages []RolloutStage `json:"stages,omitempty"`
	// ProgressDeadline is how long an updated cluster may be unhealthy before it counts as failed.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`
	// MaxFailures is how many clusters may fail without stopping the rollout: a number, or a percentage of the object's
	// clusters, rounded down.
	// +kubebuilder:default=0
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// OnFailure says what happens when more than maxFailures clusters fail: they all stay as they are (Pause), or return
	// to the last fully rolled out revision (Rollback). The object on the hub is never changed.
	// +kubebuilder:default=Pause
	OnFailure RolloutFailureAction `json:"onFailure,omitempty"`
}

// RolloutStage is a group of clusters that must be healthy at a revision before the next group gets it.
type RolloutStage struct {
	// Name identifies the stage. It must be unique within the policy.
	Name string `json:"name"`
	// Clusters selects among the object's clusters. If it is not set, the stage has all that no earlier stage selects.
	Clusters *ClusterAffinity `json:"clusters,omitempty"`
	// Soak is how long the stage must stay healthy before the rollout continues.
	// +kubebuilder:validation:Type=string
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Approval makes the rollout wait for manual approval after this stage.
	Approval bool `json:"approval,omitempty"`
	// MaxConcurrent is how many of the stage's clusters are updated at a time: a number, or a percentage of them, rounded
	// up. If it is not set, all are updated at once.
	MaxConcurrent *intstr.IntOrString `json:"maxConcurrent,omitempty"`
}

// RolloutFailureAction says what happens to a rollout that has failed.
//
// +kubebuilder:validation:Enum=Pause;Rollback
type RolloutFailureAction string

// The actions on a failure.
const (
	PauseOnFailure    RolloutFailureAction = "Pause"
	RollbackOnFailure RolloutFailureAction = "Rollback"
)
