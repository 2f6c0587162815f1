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
	// Policies lists the policies that select the object: the winner first, then the others by rank.
	Policies []PolicyStanding `json:"policies,omitempty"`
	// Nearest lists the policies that almost select an object which no policy selects, the closest first.
	Nearest []NearPolicy `json:"nearest,omitempty"`
	// Term is the term of clusterAffinities in use, and PassedOver says why the others were skipped.
	Term       string       `json:"term,omitempty"`
	PassedOver []PassedTerm `json:"passedOver,omitempty"`
	// Clusters are sorted by name.
	Clusters []ClusterStanding `json:"clusters,omitempty"`
	Queue    *QueueStanding    `json:"queue,omitempty"`
	Rollout  *RolloutStanding  `json:"rollout,omitempty"`
	// Holds say why all copies are left as they are. The reason for a single copy is in that cluster's item.
	Holds     []string   `json:"holds,omitempty"`
	Evictions []Eviction `json:"evictions,omitempty"`
	// Warnings report cluster names in the object's policies that match no Cluster.
	Warnings []string `json:"warnings,omitempty"`
	// Overrides lists the override policies that select the object, in the order in which they apply.
	Overrides []OverrideUse `json:"overrides,omitempty"`
	// Needs lists the object's dependencies, and NeededBy the objects that depend on it.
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
	// OutcomeWaiting means that a policy selects the object but has not taken effect yet.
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

// ClusterStanding says why a cluster was or was not chosen, and what state its copy is in.
type ClusterStanding struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	// Rule is a rule of a binding's status.verdicts, or one of dependency, namespace and assignment.
	Rule    string `json:"rule"`
	Message string `json:"message"`
	// Replicas and Completions are its share, for kinds that have them.
	Replicas    *int32 `json:"replicas,omitempty"`
	Completions *int32 `json:"completions,omitempty"`
	// Weight is the cluster's static weight, and Room how many replicas or whole workloads fit on it now.
	Weight int64  `json:"weight,omitempty"`
	Room   *int64 `json:"room,omitempty"`
	// Stage is the rollout stage that the cluster is in, and Revision the revision that it gets.
	Stage    string `json:"stage,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Copy is set if the cluster has a copy, should have one, or has yet to remove one.
	Copy *CopyReport `json:"copy,omitempty"`
}

// CopyReport is what is known of the object on one member.
type CopyReport struct {
	State CopyState `json:"state"`
	// Health is the last reported, whatever the State.
	Health workv1alpha1.Health `json:"health,omitempty"`
	// Ready and Desired count the copy's pods, for kinds that report them.
	Ready   *int32 `json:"ready,omitempty"`
	Desired *int32 `json:"desired,omitempty"`
	// Message is the member's own error, or why the copy is held or retained.
	Message string `json:"message,omitempty"`
	// Cause is why a retained copy is no longer wanted, as in its Withdrawal.
	Cause string `json:"cause,omitempty"`
}

// CopyState summarizes the state of a copy in one word.
type CopyState string

// The states of a copy, the worst first.
const (
	// CopyFailed could not be written to the member.
	CopyFailed      CopyState = "Failed"
	CopyUnhealthy   CopyState = "Unhealthy"
	CopyUnreachable CopyState = "Unreachable"
	CopyHeld        CopyState = "Held"
	CopyRemoving    CopyState = "Removing"
	// CopyRetained is no longer wanted on its member, which keeps it because it holds data.
	CopyRetained CopyState = "Retained"
	// CopyPending has not been reported on since it last changed.
	CopyPending CopyState = "Pending"
	// CopyApplied matches the hub's desired state, and its health is unknown.
	CopyApplied CopyState = "Applied"
	CopyHealthy CopyState = "Healthy"
)

// QueueStanding is the state of a job or a pod in the hub's queue.
type QueueStanding struct {
	// State is Waiting, Admitted or Finished.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	// The remaining fields come from the Workload.
	Workload     string   `json:"workload,omitempty"`
	LocalQueue   string   `json:"localQueue,omitempty"`
	ClusterQueue string   `json:"clusterQueue,omitempty"`
	Priority     int32    `json:"priority,omitempty"`
	Flavors      []string `json:"flavors,omitempty"`
	// Obstacles list missing quota, the last eviction, and the admission checks that are not ready.
	Obstacles []string `json:"obstacles,omitempty"`
}

// RolloutStanding reports the progress of the object's newest revision.
type RolloutStanding struct {
	Phase   workv1alpha2.RolloutPhase `json:"phase"`
	Message string                    `json:"message,omitempty"`
	// Revision is the newest revision, and Stable the one on the clusters that it has not reached.
	Revision int64 `json:"revision"`
	Stable   int64 `json:"stable"`
	// Stage is the current one of Stages.
	Stage  string   `json:"stage,omitempty"`
	Stages []string `json:"stages,omitempty"`
}

// Eviction is a cluster that the object is leaving.
type Eviction struct {
	Cluster string `json:"cluster"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
	// Awaits says what has to happen before the copy is deleted.
	Awaits string `json:"awaits"`
}

// OverrideUse is an override policy that selects the object. One whose rules differ by cluster has several items.
type OverrideUse struct {
	Policy workv1alpha2.ObjectReference `json:"policy"`
	// Changes describe what the policy does. They quote no values other than parts of an image reference.
	Changes  []string `json:"changes,omitempty"`
	Clusters []string `json:"clusters,omitempty"`
}

// Dependency is an object at the other end of a dependency. One that stands for a label selector has no name.
type Dependency struct {
	Object workv1alpha2.ObjectReference `json:"object"`
	// Trouble is set if the dependency is missing from a cluster that needs it.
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
