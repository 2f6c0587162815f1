package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LastStage is the name of the stage that holds the clusters which no other selects.
const LastStage = "rest"

// Rollout takes a change of an object, or of its overrides, to its clusters stage by stage.
type Rollout struct {
	// Stages run in order. A cluster is in the first that selects it, and those in none form a last one, named "rest".
	Stages []RolloutStage `json:"stages,omitempty"`
	// ProgressDeadline is how long an updated cluster may be unhealthy before it has failed.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`
	// MaxFailures is how many clusters may fail while the rollout goes on: a number, or a percentage of the object's
	// clusters, rounded down.
	// +kubebuilder:default=0
	MaxFailures *intstr.IntOrString `json:"maxFailures,omitempty"`
	// OnFailure says what happens when more fail: the clusters stay as they are (Pause), or all return to the last
	// revision that was rolled out in full (Rollback). The object on the hub is never changed.
	// +kubebuilder:default=Pause
	OnFailure RolloutFailureAction `json:"onFailure,omitempty"`
}

// RolloutStage is a group of clusters that must be healthy at a revision before the next group gets it.
type RolloutStage struct {
	// Name is unique within the policy.
	Name string `json:"name"`
	// Clusters selects among the object's clusters. Without it, the stage has all that earlier stages leave.
	Clusters *ClusterAffinity `json:"clusters,omitempty"`
	// Soak is how long the stage must stay healthy.
	// +kubebuilder:validation:Type=string
	Soak *metav1.Duration `json:"soak,omitempty"`
	// Approval makes the rollout wait for a person after this stage.
	Approval bool `json:"approval,omitempty"`
	// MaxConcurrent is how many of the stage's clusters are updated at a time: a number, or a percentage of them,
	// rounded up. Without it, all are.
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
