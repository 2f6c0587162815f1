package v1alpha1

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// PlanKind is the kind of a Plan.
const PlanKind = "Plan"

// Plan asks what some writes to the hub would do to the members.
type Plan struct {
	metav1.TypeMeta `json:",inline"`

	Spec   PlanSpec   `json:"spec"`
	Status PlanStatus `json:"status"`
}

// PlanSpec is the change to simulate.
type PlanSpec struct {
	// Objects are complete objects, in the order in which they are written. Each is created or replaces the stored one.
	// The response does not repeat them.
	Objects []runtime.RawExtension `json:"objects,omitempty"`
	// Deletions are the objects to delete, in order and as kubectl would. They cannot be combined with Objects.
	Deletions []PlanReference `json:"deletions,omitempty"`
	// WithoutClusters are the clusters to treat as permanently lost.
	WithoutClusters []string `json:"withoutClusters,omitempty"`
	// Manifests asks for each changed copy, before and after.
	Manifests bool `json:"manifests,omitempty"`
}

// PlanStatus compares the state to which the members would converge with the current one.
type PlanStatus struct {
	// Writes are the objects that would change on the hub.
	Writes []PlannedWrite `json:"writes,omitempty"`
	// Objects are those whose copies or policy would change, or that would not be placed.
	Objects []PlannedObject `json:"objects,omitempty"`
	// Summary counts the copies of Objects, and of the Omitted ones.
	Summary PlanSummary `json:"summary"`
	// Omitted counts the objects that did not fit in the answer.
	Omitted int `json:"omitted,omitempty"`
	// Hidden counts what would change that the caller may not read.
	Hidden HiddenChanges `json:"hidden,omitzero"`
	// Warnings say what the plan has not taken into account.
	Warnings []string `json:"warnings,omitempty"`
}

// PlanReference names an object on the hub.
type PlanReference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// PlannedWrite is one change on the hub.
type PlannedWrite struct {
	PlanReference `json:",inline"`

	// Action is Create, Update or Delete.
	Action PlanAction `json:"action"`
}

// PlannedObject is what would happen to one template.
type PlannedObject struct {
	PlanReference `json:",inline"`

	// PolicyBefore and PolicyAfter name the policy that holds it.
	PolicyBefore string `json:"policyBefore,omitempty"`
	PolicyAfter  string `json:"policyAfter,omitempty"`
	// Problem says why it would not be placed as it asks.
	Problem string `json:"problem,omitempty"`
	// Copies cover every cluster that has a copy, or would.
	Copies []PlannedCopies `json:"copies,omitempty"`
	// Stages are set if the change would go out in stages. Copies are then as after the last.
	Stages []PlannedStage `json:"stages,omitempty"`
	// Caveats say why the real result may differ.
	Caveats []PlanCaveat `json:"caveats,omitempty"`
}

// PlannedCopies are the copies of an object that share one planned action.
type PlannedCopies struct {
	Clusters []string   `json:"clusters"`
	Action   PlanAction `json:"action"`
	// Reason explains a Hold, and some other actions.
	Reason string `json:"reason,omitempty"`
	// ReplicasBefore and ReplicasAfter are those of each copy. They are unset where there is no copy, or no count.
	ReplicasBefore *int32 `json:"replicasBefore,omitempty"`
	ReplicasAfter  *int32 `json:"replicasAfter,omitempty"`
	// Before and After are the manifests, if requested, without the hub's labels and annotations or a Secret's values.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`
	// Withheld says why a manifest that was asked for is missing.
	Withheld string `json:"withheld,omitempty"`
}

// PlanAction is what would happen to a copy.
type PlanAction string

// The actions.
const (
	ActionNone   PlanAction = "None"
	ActionCreate PlanAction = "Create"
	ActionUpdate PlanAction = "Update"
	ActionDelete PlanAction = "Delete"
	// ActionRelease leaves a copy running, unmanaged.
	ActionRelease PlanAction = "Release"
	// ActionRetain leaves a copy that is no longer wanted on its member, because it holds data.
	ActionRetain PlanAction = "Retain"
	// ActionHold neither creates nor updates a copy.
	ActionHold PlanAction = "Hold"
	// ActionLose is for a copy on one of WithoutClusters.
	ActionLose PlanAction = "Lose"
)

// PlannedStage is one step of a rollout.
type PlannedStage struct {
	Name     string           `json:"name"`
	Clusters []string         `json:"clusters"`
	Soak     *metav1.Duration `json:"soak,omitempty"`
	// Approval is set if the rollout would wait for manual approval after the stage.
	Approval bool `json:"approval,omitempty"`
	// Obstacle says why the rollout would not get past the stage.
	Obstacle string `json:"obstacle,omitempty"`
}

// PlanCaveat is something that the plan cannot predict.
type PlanCaveat struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// The reasons of caveats.
const (
	// CaveatTie means that the clusters depend on the UID which a new object has yet to get.
	CaveatTie = "Tie"
	// CaveatOrder means that it matters whether the hub acts between two of the writes.
	CaveatOrder = "Order"
	// CaveatMember means that only a member can tell whether it deletes its copy or retains it.
	CaveatMember = "Member"
	// CaveatVersion means that members get the object in another API version than the one written.
	CaveatVersion = "Version"
)

// PlanSummary counts copies by their action.
type PlanSummary struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Delete  int `json:"delete"`
	Release int `json:"release"`
	Retain  int `json:"retain"`
	Hold    int `json:"hold"`
	Lose    int `json:"lose"`
	// AtRisk counts further copies that are deleted, at least for a time, if the hub acts between the writes.
	AtRisk int `json:"atRisk"`
}

// HiddenChanges counts the changes that the caller may not read, without naming them.
type HiddenChanges struct {
	Objects int `json:"objects"`
	// Deletions counts their copies that would be deleted, or are at risk.
	Deletions int `json:"deletions"`
}

// SomeClusters lists the first few of some clusters, and counts the rest.
func SomeClusters(clusters []string) string {
	const listed = 3
	if len(clusters) <= listed+1 {
		return strings.Join(clusters, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(clusters[:listed], ", "), len(clusters)-listed)
}
