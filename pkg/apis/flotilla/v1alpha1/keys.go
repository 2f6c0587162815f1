package v1alpha1

// Keys on a member's copy.
const (
	// HubLabel holds the id of the hub that placed the copy. A hub deletes only copies with its own id.
	HubLabel = "flotilla.dev/hub"
	// AppliedHashAnnotation identifies the manifest last applied.
	AppliedHashAnnotation = "flotilla.dev/applied-hash"
	// ShareAnnotation is "true" on a copy that runs a share of a Job's completions.
	ShareAnnotation = "flotilla.dev/share"
	// PreservedLabel is "true" on a copy that was released instead of deleted.
	PreservedLabel = "flotilla.dev/preserved"
	// RetainedAnnotation says why a copy was released instead of deleted when its cluster was unjoined. The Cluster has it
	// too until it is gone, with a line for each such copy.
	RetainedAnnotation = "flotilla.dev/retained"
	// RetainedForLabel is on a PersistentVolumeClaim, volume or snapshot that was orphaned so that it outlives a copy. It
	// holds the UID of that copy's template.
	RetainedForLabel = "flotilla.dev/retained-for"
	// OrphanDataFinalizer keeps a deleted copy until the claims, volumes and snapshots that it owns are orphaned.
	OrphanDataFinalizer = "flotilla.dev/orphan-data"
)

// Annotations on a Work.
const (
	// HeldAnnotation says why dispatching is suspended.
	HeldAnnotation = "flotilla.dev/held"
	// FinishedAnnotation is "true" when the copy has run to completion and must not be created again.
	FinishedAnnotation = "flotilla.dev/finished"
	// StartedAnnotation is "true" once the member has had a copy that it deletes by itself when that finishes.
	StartedAnnotation = "flotilla.dev/started"
	// CompletedIndexesAnnotation lists the indexes that earlier copies of a Job have completed.
	CompletedIndexesAnnotation = "flotilla.dev/completed-indexes"
	// CountedAnnotation, on a job's terminating Work, holds the succeeded and failed pods that the hub has stored, as in
	// "2/0". If the copy has higher counts, the agent reports them and waits before it deletes the copy.
	CountedAnnotation = "flotilla.dev/counted"
	// WithdrawalAnnotation identifies the Withdrawal entry of a terminating Work. The agent echoes it in status.withdrawn.
	WithdrawalAnnotation = "flotilla.dev/withdrawal"
	// RulesAnnotation gets a new value when the rules of the manifest's kind change, so that a pull agent reads them again.
	RulesAnnotation = "flotilla.dev/rules"
	// RevisionAnnotation holds the number of the revision that the manifest is made from, if the object has a rollout.
	RevisionAnnotation = "flotilla.dev/revision"
)

// RolloutRequestLabel on a template asks the hub to approve, pause, resume or undo the rollout of one revision. It is a
// label because an annotation would change a Deployment's generation. It is not propagated.
const RolloutRequestLabel = "flotilla.dev/rollout-request"

// Annotations on a binding, written together with its clusters.
const (
	// AffinityTermAnnotation names the term of clusterAffinities in use.
	AffinityTermAnnotation = "flotilla.dev/affinity-term"
	// RescheduledAnnotation holds the last rescheduleTriggeredAt that was acted on.
	RescheduledAnnotation = "flotilla.dev/rescheduled-for"
	// UnplacedAnnotation lists, separated by commas, the clusters that keep a copy only because no other cluster fits.
	UnplacedAnnotation = "flotilla.dev/unplaced"
)

// StatusCountsAnnotation set to LeastAdvanced on a policy makes a Duplicated workload report the replica counts of its
// least advanced member instead of the sums.
const (
	StatusCountsAnnotation = "flotilla.dev/status-counts"
	LeastAdvanced          = "least-advanced"
)

// DefinitionAnnotation names, on the binding of a custom resource, its CRD. If that is gone, so is the resource.
const DefinitionAnnotation = "flotilla.dev/definition"

// ReleaseOnAnnotation lists, on the binding of a dependency, the clusters where a released object still needs it,
// separated by commas. Its copies there are released instead of deleted.
const ReleaseOnAnnotation = "flotilla.dev/release-on"

// DormantAnnotation is on a template that a Lazy policy has claimed. It holds the hash of the content at that time;
// the policy takes effect when the content changes.
const DormantAnnotation = "flotilla.dev/dormant-at"

// QueuedAnnotation is "true" on a job or a pod that the hub's queue starts and stops. Only the hub sets it.
const QueuedAnnotation = "flotilla.dev/queued"

// LongRunningAnnotation set to "true" on a custom resource says that it never ends, whatever its status looks like.
const LongRunningAnnotation = "flotilla.dev/long-running"

// TrainingControllerLabel is "true" on a Cluster whose agent is to run its training jobs.
const TrainingControllerLabel = "flotilla.dev/tfjob-controller"

// AutoscaledAnnotation is "true" on a template whose retain-replicas label the hub set because an HPA scales it.
const AutoscaledAnnotation = "flotilla.dev/autoscaled"

const (
	// QuotaFinalizer keeps a deleted FederatedResourceQuota until a Withdrawal names its copies.
	QuotaFinalizer = "flotilla.dev/quota-controller"
	// PreserveAnnotation leaves all of a Cluster's copies running if it is "true" when the Cluster is deleted.
	PreserveAnnotation = "flotilla.dev/preserve-resources"
	// NamespaceFinalizer keeps a deleted Namespace until a Withdrawal names its copies.
	NamespaceFinalizer = "flotilla.dev/namespace-controller"
)

// OnHubAnnotation set to "true" keeps a webhook, role binding or similar object in effect on the hub after a policy claims it.
const OnHubAnnotation = "flotilla.dev/on-hub"

// Keys that only the hub sets, on objects that could take effect on the hub itself. They are not propagated.
const (
	// ClaimedAnnotation is "true" once a policy has claimed the object. It stays when the claim is removed.
	ClaimedAnnotation = "flotilla.dev/claimed"
	// ExternalServicesAnnotation lists the ExternalName Services that the object names, separated by commas.
	ExternalServicesAnnotation = "flotilla.dev/external-services"
	// InertLabel says why the object has no effect on the hub: InertClaimed or InertUnreachable.
	InertLabel = "flotilla.dev/inert"
	// WrittenInAnnotation holds the apiVersion in which a custom resource was written, if the hub cannot convert it.
	WrittenInAnnotation = "flotilla.dev/written-in"
)

// The values of InertLabel.
const (
	InertClaimed     = "Claimed"
	InertUnreachable = "Unreachable"
)
