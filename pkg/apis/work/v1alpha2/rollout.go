package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionRolledOut is on a binding that has a rollout. Its reason is the rollout's phase.
const ConditionRolledOut = "RolledOut"

// RolloutState says which revision of an object each cluster gets, and how far the newest has been rolled out. The hub
// stores it before acting on it.
type RolloutState struct {
	// Revisions is the object's history, oldest first. The last item is the object as it is on the hub now.
	// +kubebuilder:validation:MinItems=1
	Revisions []Revision `json:"revisions"`
	// Stable is the number of the revision that a cluster gets unless another revision lists the cluster.
	Stable int64 `json:"stable"`
	// Phase is the phase of the latest revision's rollout.
	Phase RolloutPhase `json:"phase"`
	// Message says why the rollout has stopped or was rolled back.
	Message string `json:"message,omitempty"`
	// Stages lists the policy's stages with the object's clusters in each. It is empty once the rollout is complete.
	Stages []RolloutStage `json:"stages,omitempty"`
	// Stage is the name of the current stage.
	Stage string `json:"stage,omitempty"`
	// Approved is true once the current stage has been approved.
	Approved bool `json:"approved,omitempty"`
	// WaitingSince is when the progress deadline started for the updated clusters that are not healthy.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// HealthySince is when the current stage became healthy. Its soak time counts from then.
	HealthySince *metav1.Time `json:"healthySince,omitempty"`
	// Failed lists the clusters on which the latest revision has failed.
	Failed []string `json:"failed,omitempty"`
	// Request is the last value of the object's flotilla.dev/rollout-request label that the hub has handled.
	Request string `json:"request,omitempty"`
	// Refusal says why the hub rejected that request.
	Refusal string `json:"refusal,omitempty"`
}

// Revision is one version of an object and its overrides. Scaling does not create a new revision.
type Revision struct {
	// Number increases with each change. A return to earlier content gets a new number too.
	Number int64 `json:"number"`
	// Hash identifies the content. It is empty for content that the clusters had before the hub kept revisions.
	Hash string `json:"hash,omitempty"`
	// TemplateGeneration is the last generation of the object that had this content.
	TemplateGeneration int64 `json:"templateGeneration,omitempty"`
	// CreatedAt is when the revision was created.
	CreatedAt metav1.Time `json:"createdAt"`
	// Outcome is how the revision's rollout ended. It is empty for the latest revision.
	Outcome RolloutPhase `json:"outcome,omitempty"`
	// Clusters lists the clusters that get this revision instead of the stable one.
	Clusters []string `json:"clusters,omitempty"`
}

// RolloutStage is a stage as it applies to one object.
type RolloutStage struct {
	// Name is the name of the stage in the policy.
	Name string `json:"name"`
	// Clusters lists the object's clusters that are in the stage.
	Clusters []string `json:"clusters,omitempty"`
}

// RolloutPhase is the phase of a revision's rollout.
type RolloutPhase string

// The phases of a rollout. Superseded is only an outcome.
const (
	RolloutProgressing      RolloutPhase = "Progressing"
	RolloutSoaking          RolloutPhase = "Soaking"
	RolloutAwaitingApproval RolloutPhase = "AwaitingApproval"
	RolloutPaused           RolloutPhase = "Paused"
	RolloutFailed           RolloutPhase = "Failed"
	RolloutRolledBack       RolloutPhase = "RolledBack"
	RolloutComplete         RolloutPhase = "Complete"
	RolloutSuperseded       RolloutPhase = "Superseded"
)
