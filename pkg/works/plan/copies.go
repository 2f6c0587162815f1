package plan

import (
	"crypto/sha256"
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	flotillav1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/flotilla/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/deletion"
)

// comparison sets one object's Works side by side.
type comparison struct {
	*Outcome
	Question

	before, after map[string]*workv1alpha1.Work
	// readable holds, for each list of applied overrides, whether the caller may read them all.
	readable map[[2]string]bool
}

// change is what happens on one cluster. Either Work may be nil.
type change struct {
	effect

	cluster       string
	before, after *workv1alpha1.Work
}

func newComparison(o *Outcome, q Question) *comparison {
	return &comparison{Outcome: o, Question: q, before: byCluster(o.Before.Works), after: byCluster(o.After.Works), readable: map[[2]string]bool{}}
}

// wantsCopy reports whether a Work, which may be nil, asks for a copy.
func wantsCopy(work *workv1alpha1.Work) bool { return work != nil && work.DeletionTimestamp == nil }

func heldFor(work *workv1alpha1.Work) string {
	return work.Annotations[flotillav1alpha1.HeldAnnotation]
}

// hasNoCopy reports whether a Work has no copy to its name, as one that was held from the start.
func hasNoCopy(work *workv1alpha1.Work) bool {
	return !wantsCopy(work) || heldFor(work) != "" && len(work.Status.ManifestStatuses) == 0
}

func manifestOf(work *workv1alpha1.Work) *unstructured.Unstructured {
	return work.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured)
}

func overridesOf(work *workv1alpha1.Work) [2]string {
	return [2]string{work.Annotations[policyv1alpha1.AppliedClusterOverridesAnnotation], work.Annotations[policyv1alpha1.AppliedOverridesAnnotation]}
}

// changes returns one item for each cluster that has a copy or would, sorted by name.
func (c *comparison) changes() []change {
	var all []change
	for _, cluster := range clustersOf(c.before, c.after) {
		if before, after := c.before[cluster], c.after[cluster]; wantsCopy(before) || wantsCopy(after) || c.reopens(before, after) {
			result := c.effectOn(cluster, before, after)
			result.reason = c.redacted(result.reason)
			all = append(all, change{result, cluster, before, after})
		}
	}
	return all
}

func (c *comparison) effectOn(cluster string, before, after *workv1alpha1.Work) effect {
	if c.Lost.Has(cluster) {
		return effect{action: reviewv1alpha1.ActionLose}
	}
	if wantsCopy(after) {
		action, reason := c.action(before, after)
		return effect{action: action, reason: reason}
	}
	result := c.effect(before)
	if result.action == reviewv1alpha1.ActionDelete && after != nil && !deletion.Confirmed(after) {
		result.reason = "once the cluster is ready again"
	}
	return result
}

// action returns what happens to a copy that is wanted in the end.
func (c *comparison) action(before, after *workv1alpha1.Work) (reviewv1alpha1.PlanAction, string) {
	switch {
	case heldFor(after) != "":
		// A held Work may not have the content, so a write that it keeps back does not show in it.
		if wantsCopy(before) && heldFor(before) == heldFor(after) && c.Written == "" && c.sameManifest(before, after) {
			return reviewv1alpha1.ActionNone, ""
		}
		return reviewv1alpha1.ActionHold, heldFor(after)
	case retention(before) != "" && !deletion.OnlyData(retention(before)):
		return reviewv1alpha1.ActionUpdate, "its retained copy is taken back"
	case hasNoCopy(before):
		return reviewv1alpha1.ActionCreate, ""
	case heldFor(before) != "":
		return reviewv1alpha1.ActionUpdate, "it is no longer held"
	case c.sameManifest(before, after):
		return reviewv1alpha1.ActionNone, ""
	}
	return reviewv1alpha1.ActionUpdate, ""
}

// sameManifest takes other overrides for another manifest if the caller may not see the result. The answer would
// otherwise confirm a guess at a value.
func (c *comparison) sameManifest(a, b *workv1alpha1.Work) bool {
	if a == b {
		return true
	}
	if overridesOf(a) != overridesOf(b) && (!c.mayRead(a) || !c.mayRead(b)) {
		return false
	}
	return reflect.DeepEqual(withoutOrigin(manifestOf(a)), withoutOrigin(manifestOf(b)))
}

// mayRead reports whether the caller may read every override that went into a Work.
func (c *comparison) mayRead(work *workv1alpha1.Work) bool {
	if work == nil {
		return true
	}
	lists := overridesOf(work)
	allowed, known := c.readable[lists]
	if known {
		return allowed
	}
	allowed = true
	for i, namespace := range []string{"", c.Key.Namespace} {
		var applied []struct {
			PolicyName string `json:"policyName"`
		}
		allowed = allowed && (lists[i] == "" || json.Unmarshal([]byte(lists[i]), &applied) == nil)
		for _, rule := range applied {
			allowed = allowed && c.MayReadOverride(namespace, rule.PolicyName)
		}
	}
	c.readable[lists] = allowed
	return allowed
}

// grouped puts together the clusters on which the same happens.
func (c *comparison) grouped(changes []change) []reviewv1alpha1.PlannedCopies {
	var groups []reviewv1alpha1.PlannedCopies
	index, sharesBefore, sharesAfter := map[[sha256.Size]byte]int{}, shares(c.Before), shares(c.After)
	for _, change := range changes {
		copies := reviewv1alpha1.PlannedCopies{Action: change.action, Reason: change.reason}
		if !hasNoCopy(change.before) {
			copies.ReplicasBefore = c.replicas(change.before, sharesBefore[change.cluster])
		}
		if wantsCopy(change.after) && heldFor(change.after) != "" {
			copies.ReplicasAfter = copies.ReplicasBefore
		} else if wantsCopy(change.after) {
			copies.ReplicasAfter = c.replicas(change.after, sharesAfter[change.cluster])
		}
		if c.Manifests {
			c.addManifests(&copies, change)
		}
		// All of it was JSON before.
		text, _ := json.Marshal(copies)
		sum := sha256.Sum256(text)
		at, known := index[sum]
		if !known {
			at, index[sum], groups = len(groups), len(groups), append(groups, copies)
		}
		groups[at].Clusters = append(groups[at].Clusters, change.cluster)
	}
	return groups
}

// shares returns the replicas that a binding gives to each cluster, or gave to one that it is leaving.
func shares(state State) map[string]*int32 {
	all := map[string]*int32{}
	if b := state.Binding; b != nil {
		for _, task := range b.Spec.GracefulEvictionTasks {
			all[task.FromCluster] = new(ptr.Deref(task.Replicas, 0))
		}
		for _, target := range b.Spec.Clusters {
			all[target.Name] = new(target.Replicas)
		}
	}
	return all
}

// replicas returns a copy's count: its share, unless it has none or an override may have changed it.
func (c *comparison) replicas(work *workv1alpha1.Work, share *int32) *int32 {
	switch {
	case !c.Counted:
		return nil
	case heldFor(work) != "", share != nil && overridesOf(work) == [2]string{}:
		return share
	}
	// Rules read numbers as the API server's decoder leaves them, and an override's are still text.
	sent := &unstructured.Unstructured{}
	if raw, err := manifestOf(work).MarshalJSON(); err == nil && sent.UnmarshalJSON(raw) == nil {
		if workload, err := c.Rules.WorkloadOf(sent); err == nil && workload != nil {
			return &workload.Replicas
		}
	}
	return share
}

func (c *comparison) addManifests(copies *reviewv1alpha1.PlannedCopies, change change) {
	switch {
	case change.action != reviewv1alpha1.ActionCreate && change.action != reviewv1alpha1.ActionUpdate && change.action != reviewv1alpha1.ActionDelete:
		return
	case !c.mayRead(change.before) || !c.mayRead(change.after):
		copies.Withheld = "you may not read an override policy that applies to it"
		return
	case hasNoCopy(change.before):
	case heldFor(change.before) != "":
		copies.Withheld = "the hub does not know what a held copy has"
	default:
		copies.Before = withoutOrigin(manifestOf(change.before))
	}
	if wantsCopy(change.after) {
		copies.After = withoutOrigin(manifestOf(change.after))
	}
	if IsSecret(c.Key) {
		copies.Before, copies.After = masked(copies.Before, copies.After, " (before)"), masked(copies.After, copies.Before, " (after)")
	}
}
