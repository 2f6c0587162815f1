package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// ExplanationKind is the kind of an Explanation.
const ExplanationKind = "Explanation"

// Explanation asks why an object is where it is. Its messages are for people, and their wording may change.
type Explanation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ExplanationSpec   `json:"spec"`
	Status ExplanationStatus `json:"status,omitzero"`
}

// ExplanationSpec names an object that the caller may get.
type ExplanationSpec struct {
	Resource workv1alpha2.ObjectReference `json:"resource"`
}

// ExplanationStatus is the hub's answer.
type ExplanationStatus struct {
	Outcome Outcome `json:"outcome"`
	Message string  `json:"message"`
	// Policies select the object: the winner, then the others by rank.
	Policies []PolicyStanding `json:"policies,omitempty"`
	// Nearest almost select an object that none does, the likeliest first.
	Nearest []NearPolicy `json:"nearest,omitempty"`
	// Term is the one of clusterAffinities in use, and PassedOver says why others are not.
	Term       string       `json:"term,omitempty"`
	PassedOver []PassedTerm `json:"passedOver,omitempty"`
	// Clusters are sorted by name.
	Clusters []ClusterStanding `json:"clusters,omitempty"`
	Queue    *QueueStanding    `json:"queue,omitempty"`
	Rollout  *RolloutStanding  `json:"rollout,omitempty"`
	// Holds keep the whole object from following its policy. One on a single copy is in that cluster's item.
	Holds     []string   `json:"holds,omitempty"`
	Evictions []Eviction `json:"evictions,omitempty"`
	// Warnings tell of names in its policies that no Cluster has.
	Warnings []string `json:"warnings,omitempty"`
	// Overrides select the object, and are in the order in which they apply.
	Overrides []OverrideUse `json:"overrides,omitempty"`
	// Needs are the object's dependencies, and NeededBy the objects that it follows as theirs.
	Needs    []Dependency `json:"needs,omitempty"`
	NeededBy []Dependency `json:"neededBy,omitempty"`
	Withheld Withheld     `json:"withheld,omitzero"`
}

// Outcome says in one word what has become of an object.
type Outcome string

// The outcomes.
const (
	// OutcomePlaced says that the object has its clusters, not that its copies are healthy.
	OutcomePlaced        Outcome = "Placed"
	OutcomeUnschedulable Outcome = "Unschedulable"
	OutcomeQueued        Outcome = "Queued"
	// OutcomeWaiting is for an object that has a policy, which has not been acted on.
	OutcomeWaiting    Outcome = "Waiting"
	OutcomeUnselected Outcome = "Unselected"
	OutcomeStaysOnHub Outcome = "StaysOnHub"
	OutcomeDeleted    Outcome = "Deleted"
	// OutcomeWithheld is for a caller that may not read the object's binding.
	OutcomeWithheld Outcome = "Withheld"
)

// PolicyStanding is a propagation policy that selects the object.
type PolicyStanding struct {
	Policy workv1alpha2.ObjectReference `json:"policy"`
	Won    bool                         `json:"won"`
	Reason string                       `json:"reason"`
}

// NearPolicy is a propagation policy that would select the object but for some fields.
type NearPolicy struct {
	Policy     workv1alpha2.ObjectReference `json:"policy"`
	Mismatches []Mismatch                   `json:"mismatches"`
}

// Mismatch is a field of a policy, what it asks for, and what the object has.
type Mismatch struct {
	Field string `json:"field"`
	Wants string `json:"wants"`
	Has   string `json:"has"`
}

// PassedTerm says why a term of clusterAffinities is not in use.
type PassedTerm struct {
	Name    string `json:"name"`
	Message string `json:"message"`
}

// ClusterStanding says why a cluster was or was not chosen, and how its copy is.
type ClusterStanding struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	// Rule is that of a binding's status.verdicts, or dependency, namespace or assignment.
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Replicas and Completions are its share, for kinds that have them.
	Replicas    *int32 `json:"replicas,omitempty"`
	Completions *int32 `json:"completions,omitempty"`
	// Weight is its static weight, and Room how many replicas or whole workloads it could hold now.
	Weight int64  `json:"weight,omitempty"`
	Room   *int64 `json:"room,omitempty"`
	// Stage is the rollout's that it is in, and Revision the one that it gets.
	Stage    string `json:"stage,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Copy is set if the cluster has one, should have one, or has yet to remove one.
	Copy *CopyReport `json:"copy,omitempty"`
}

// CopyReport is what is known of the object on one member.
type CopyReport struct {
	State CopyState `json:"state"`
	// Health is the last reported, whatever the State.
	Health workv1alpha1.Health `json:"health,omitempty"`
	// Ready and Desired count its pods, for kinds that say.
	Ready   *int32 `json:"ready,omitempty"`
	Desired *int32 `json:"desired,omitempty"`
	// Message is the member's own error, or why the copy is held or retained.
	Message string `json:"message,omitempty"`
	// Cause is why a retained copy is no longer wanted, as in its Withdrawal.
	Cause string `json:"cause,omitempty"`
}

// CopyState says in one word how a copy is.
type CopyState string

// The states of a copy, the worst first.
const (
	// CopyFailed could not be written to the member.
	CopyFailed      CopyState = "Failed"
	CopyUnhealthy   CopyState = "Unhealthy"
	CopyUnreachable CopyState = "Unreachable"
	CopyHeld        CopyState = "Held"
	CopyRemoving    CopyState = "Removing"
	// CopyRetained is no longer wanted on its member, which keeps it for what it holds.
	CopyRetained CopyState = "Retained"
	// CopyPending has not been reported on since it last changed.
	CopyPending CopyState = "Pending"
	// CopyApplied is as the hub wants it, and of unknown health.
	CopyApplied CopyState = "Applied"
	CopyHealthy CopyState = "Healthy"
)

// QueueStanding is the state of a job or a pod in the hub's queue.
type QueueStanding struct {
	// State is Waiting, Admitted or Finished.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	// The rest is the Workload's.
	Workload     string   `json:"workload,omitempty"`
	LocalQueue   string   `json:"localQueue,omitempty"`
	ClusterQueue string   `json:"clusterQueue,omitempty"`
	Priority     int32    `json:"priority,omitempty"`
	Flavors      []string `json:"flavors,omitempty"`
	// Obstacles are the shortfall of quota, the last eviction, and admission checks that are not ready.
	Obstacles []string `json:"obstacles,omitempty"`
}

// RolloutStanding says how far the object's newest revision has come.
type RolloutStanding struct {
	Phase   workv1alpha2.RolloutPhase `json:"phase"`
	Message string                    `json:"message,omitempty"`
	// Revision is the newest, and Stable the one on the clusters that it has not reached.
	Revision int64 `json:"revision"`
	Stable   int64 `json:"stable"`
	// Stage is the one of Stages that has been reached.
	Stage  string   `json:"stage,omitempty"`
	Stages []string `json:"stages,omitempty"`
}

// Eviction is a cluster that the object is leaving.
type Eviction struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
	// Awaits says when the copy goes.
	Awaits string `json:"awaits"`
}

// OverrideUse is an override policy that selects the object. One whose rules differ by cluster has several items.
type OverrideUse struct {
	Policy workv1alpha2.ObjectReference `json:"policy"`
	// Changes say what it does. They quote no value but the parts of an image.
	Changes  []string `json:"changes,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
}

// Dependency is an object at the other end of a dependency. One that stands for a label selector has no name.
type Dependency struct {
	Object workv1alpha2.ObjectReference `json:"object"`
	// Trouble is set if the dependency should be on some cluster, and is not.
	Trouble bool   `json:"trouble,omitempty"`
	Message string `json:"message"`
}

// Withheld says what the answer leaves out because the caller may not read it.
type Withheld struct {
	// Winner is set if Policies counts the policy that won.
	Winner       bool `json:"winner,omitempty"`
	Policies     int  `json:"policies,omitempty"`
	Overrides    int  `json:"overrides,omitempty"`
	Clusters     int  `json:"clusters,omitempty"`
	Dependencies int  `json:"dependencies,omitempty"`
	Binding      bool `json:"binding,omitempty"`
	Workload     bool `json:"workload,omitempty"`
}
