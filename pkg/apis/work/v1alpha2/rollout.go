package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionRolledOut is on a binding that has a rollout. Its reason is the rollout's phase.
const ConditionRolledOut = "RolledOut"

// RolloutState says which revision of an object each cluster gets, and how far the newest has come. The hub stores it
// before it acts on it.
type RolloutState struct {
	// Revisions are the object's, oldest first. The last is the object as it is on the hub.
	// +kubebuilder:validation:MinItems=1
	Revisions []Revision `json:"revisions"`
	// Stable is the number of the revision on every cluster that no revision lists.
	Stable int64 `json:"stable"`
	// Phase is that of the last revision's rollout.
	Phase RolloutPhase `json:"phase"`
	// Message says why it has stopped or was rolled back.
	Message string `json:"message,omitempty"`
	// Stages are the policy's, with the object's clusters. A complete rollout has none.
	Stages []RolloutStage `json:"stages,omitempty"`
	// Stage names the one that has been reached.
	Stage string `json:"stage,omitempty"`
	// Approved is true once a person has approved that stage.
	Approved bool `json:"approved,omitempty"`
	// WaitingSince starts the progress deadline of the updated clusters that are not healthy.
	WaitingSince *metav1.Time `json:"waitingSince,omitempty"`
	// HealthySince starts the stage's soak.
	HealthySince *metav1.Time `json:"healthySince,omitempty"`
	// Failed names the clusters that have failed at the last revision.
	Failed []string `json:"failed,omitempty"`
	// Request is the last value of the object's flotilla.dev/rollout-request label that the hub has answered.
	Request string `json:"request,omitempty"`
	// Refusal says why that request was not carried out.
	Refusal string `json:"refusal,omitempty"`
}

// Revision is one version of an object and of its overrides, whatever its scale.
type Revision struct {
	// Number grows with each change. Content that comes back gets a new one.
	Number int64 `json:"number"`
	// Hash identifies the content. It is empty for what the clusters had before the hub kept revisions.
	Hash string `json:"hash,omitempty"`
	// TemplateGeneration is the last generation of the object that had this content.
	TemplateGeneration int64 `json:"templateGeneration,omitempty"`
	// CreatedAt is when it got its number.
	CreatedAt metav1.Time `json:"createdAt"`
	// Outcome is how its rollout ended. The last revision has none.
	Outcome RolloutPhase `json:"outcome,omitempty"`
	// Clusters get this revision in place of the stable one.
	Clusters []string `json:"clusters,omitempty"`
}

// RolloutStage is a stage as it applies to one object.
type RolloutStage struct {
	// Name of the stage.
	Name string `json:"name"`
	// Clusters of the object that are in it.
	Clusters []string `json:"clusters,omitempty"`
}

// RolloutPhase says how far a revision has come.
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
