package explain

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/placement"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/queuegate"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/withdrawal"
	"github.com/flotilla-federation/flotilla/pkg/works/manifest"
	"github.com/flotilla-federation/flotilla/pkg/works/override"
	"github.com/flotilla-federation/flotilla/pkg/works/render"
)

// Reference names an object.
type Reference = workv1alpha2.ObjectReference

// Facts are what the hub knows of one object, and what its decisions say. Any of the pointers may be nil.
type Facts struct {
	// Subject is the object as policies see it. Template is nil once it has been deleted.
	Subject  match.Template
	Template *unstructured.Unstructured
	// Counted is set if it has a replica count.
	Counted bool
	// Routed is set if it follows a Workload, and so no policy. Assigned is set for a quota with static assignments.
	Routed, Assigned bool
	// Terminating is set if its namespace is being deleted.
	Terminating bool

	Standings []match.Candidate
	Near      []match.NearMiss
	// Dormant is set if the winner is Lazy, and has yet to take effect.
	Dormant bool
	// Problem is why the binding cannot follow the template and its policy.
	Problem string

	Binding *binding.Binding
	// Placement is what the scheduler decides now, if the hub would ask it.
	Placement *placement.Explanation
	// Failover says why an eviction has not begun.
	Failover string
	// Conflict is what the object's parents disagree on.
	Conflict string
	Fleet    withdrawal.Clusters
	// Entries are those of its Withdrawal.
	Entries []withdrawal.Entry
	// Works are by cluster.
	Works map[string]*workv1alpha1.Work
	// Selected are the override policies that select the template, in their order.
	Selected []*override.Policy

	// Verdict is the queue's.
	Verdict  queuegate.Verdict
	Workload *kueue.Workload

	// Dependencies are set only if there is a Binding.
	Dependencies []Need
	Parents      []Parent
}

// builder puts an answer together.
type builder struct {
	Facts
	reviewv1alpha1.ExplanationStatus

	mayRead func(Reference) bool
	// retained counts the retained copies.
	retained int
}

// Explain returns the answer for a reader who may read the object, and the others that mayRead allows.
func Explain(facts Facts, mayRead func(Reference) bool) reviewv1alpha1.ExplanationStatus {
	s := &builder{Facts: facts, mayRead: mayRead}
	s.addPolicies()
	s.addQueue()
	if b := s.Binding; b != nil && !mayRead(bindingReference(b)) {
		s.Withheld.Binding = true
		s.Outcome, s.Message = reviewv1alpha1.OutcomeWithheld, "it has a binding that you may not read"
		return s.ExplanationStatus
	}
	s.addClusters()
	s.addRollout()
	s.addHolds()
	s.addEvictions()
	s.addOverrides()
	s.addDependencies()
	s.addUnknownNames()
	s.Outcome, s.Message = s.outcome()
	s.Message = s.withRetained(s.Message)
	s.redact()
	return s.ExplanationStatus
}

func (s *builder) outcome() (reviewv1alpha1.Outcome, string) {
	b, exclusion := s.Binding, match.ExclusionReason(s.Subject)
	switch {
	case s.Template == nil:
		return reviewv1alpha1.OutcomeDeleted, s.deleted()
	case s.Template.GetDeletionTimestamp() != nil:
		return reviewv1alpha1.OutcomeDeleted, "being deleted, and waiting for its finalizers"
	case s.Terminating:
		return reviewv1alpha1.OutcomeWaiting, "its namespace is being deleted, so its copies stay as they are until it is deleted itself"
	case s.Assigned:
		return reviewv1alpha1.OutcomePlaced, "stays on the hub, and its staticAssignments go to their clusters as ResourceQuotas"
	case render.ShouldAutoPropagate(s.Template) && b == nil:
		return reviewv1alpha1.OutcomePlaced, "a Namespace needs no policy, and goes to every cluster"
	case len(s.Standings) > 0:
		return s.scheduling()
	case b != nil && len(b.Spec.RequiredBy) > 0:
		return reviewv1alpha1.OutcomePlaced, "no policy selects it, so it goes where the objects that need it go"
	case exclusion != "":
		return reviewv1alpha1.OutcomeStaysOnHub, "stays on the hub, since " + exclusion
	case s.Routed:
		return reviewv1alpha1.OutcomeWaiting, "it belongs to a Workload, and goes to that one's member once there is one"
	case b != nil:
		return reviewv1alpha1.OutcomeUnselected, "no policy selects it any more, so its copies stay as they are"
	case s.retained > 0:
		return reviewv1alpha1.OutcomeUnselected, "no policy selects it"
	case s.Subject.Key.IsNamespace() && render.NamespaceOptedOut(s.Template):
		return reviewv1alpha1.OutcomeUnselected, "no policy selects it, and its label " + policyv1alpha1.SkipAutoPropagationLabel + " keeps it from going to every cluster"
	case s.Subject.Key.IsNamespace():
		return reviewv1alpha1.OutcomeUnselected, "no policy selects it, and every cluster has this namespace already"
	}
	return reviewv1alpha1.OutcomeUnselected, "no policy selects it, so it is only on the hub"
}

// scheduling is the outcome of an object that has a policy.
func (s *builder) scheduling() (reviewv1alpha1.Outcome, string) {
	var reason, message, under string
	if live := s.currentPlacement(); live != nil {
		reason, message = live.Reason, live.Message
		if live.TermName != "" {
			under = "under the term " + live.TermName + " of clusterAffinities, "
		}
	} else if s.Binding != nil {
		if stored := meta.FindStatusCondition(s.Binding.Status.Conditions, workv1alpha2.ConditionScheduled); stored != nil {
			reason, message = stored.Reason, stored.Message
		}
	}
	switch {
	case s.Verdict.Blocked() && reason == workv1alpha2.ReasonQueued:
		return reviewv1alpha1.OutcomeQueued, message
	case s.Verdict.Blocked():
		return reviewv1alpha1.OutcomeQueued, "the queue does not let it run"
	case len(s.Holds) > 0 && (reason == "" || s.Problem != "" || !binding.ScheduledByHub(s.Binding)):
		return reviewv1alpha1.OutcomeWaiting, "it has a policy, but is held"
	case reason == "", reason == workv1alpha2.ReasonQueued:
		return reviewv1alpha1.OutcomeWaiting, "it has a policy, and has not been scheduled yet"
	case reason == workv1alpha2.ReasonSuccess:
		return reviewv1alpha1.OutcomePlaced, message
	case reason == workv1alpha2.ReasonNoClusterFit && len(s.Clusters) > 0:
		// The message would repeat the verdicts.
		return reviewv1alpha1.OutcomeUnschedulable, fmt.Sprintf("%s0/%d clusters are available%s", under, len(s.Fleet), s.lastCopies())
	}
	return reviewv1alpha1.OutcomeUnschedulable, under + cmp.Or(message, reason)
}

// redact takes a Secret's values out of the texts that scripts and members have a part in.
func (s *builder) redact() {
	if s.Subject.Key.GroupKind() != (schema.GroupKind{Kind: "Secret"}) {
		return
	}
	s.Message = manifest.Redact(s.Message, s.Template)
	if s.Rollout != nil {
		s.Rollout.Message = manifest.Redact(s.Rollout.Message, s.Template)
	}
	for i := range s.Holds {
		s.Holds[i] = manifest.Redact(s.Holds[i], s.Template)
	}
	for _, cluster := range s.Clusters {
		if report := cluster.Copy; report != nil && report.Message != "" {
			var overridden *unstructured.Unstructured
			if work := s.Works[cluster.Name]; work != nil && len(work.Spec.Workload.Manifests) > 0 {
				overridden, _ = work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
			}
			report.Message = manifest.Redact(report.Message, s.Template, overridden)
		}
	}
}

// scoped names an object of a kind whose cluster-wide twin has the prefix Cluster.
func scoped(version schema.GroupVersion, kind, namespace, name string) Reference {
	if namespace == "" {
		kind = "Cluster" + kind
	}
	return Reference{APIVersion: version.String(), Kind: kind, Namespace: namespace, Name: name}
}

func bindingReference(b *binding.Binding) Reference {
	return scoped(workv1alpha2.GroupVersion, "ResourceBinding", b.Namespace, b.Name)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
