package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	reviewv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/review/v1alpha1"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/kinds/interpreter"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/match"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// Outcome is one object as it is, and as the hub's reconciles would leave it.
type Outcome struct {
	Key object.Key
	// APIVersion is the one that members get, and Written the one in which the change writes the object, if it does.
	APIVersion, Written string
	// Assigned is set if the copies are a FederatedResourceQuota's.
	Assigned bool
	// Deleted is set if the change deletes the object.
	Deleted       bool
	Before, After State
	// Removals holds the clusters that were told to remove their copy on the way.
	Removals map[string]Removal
	// Rules are those of the kind, and nil if the template was not read. Counted is set if it has a replica count.
	Rules   interpreter.Rules
	Counted bool
	// Problem is why the object is not placed as it asks. Known is set if its binding says so already.
	Problem string
	Known   bool
	// Tie says why the clusters are not certain, if they are not.
	Tie    string
	Stages []reviewv1alpha1.PlannedStage
}

// State is an object's part of the fleet.
type State struct {
	Policy match.Claim
	// Binding may be nil.
	Binding *binding.Binding
	Works   []*workv1alpha1.Work
}

// Question is what was asked, and by whom.
type Question struct {
	Manifests bool
	Lost      sets.Set[string]
	// MayReadOverride reports whether the caller may read an override policy. A cluster-wide one has no namespace.
	MayReadOverride func(namespace, name string) bool
}

// Finding is what there is to tell of one object.
type Finding struct {
	reviewv1alpha1.PlannedObject

	Summary reviewv1alpha1.PlanSummary
}

// Describe returns nil if there is nothing to tell. stepwise is the outcome if the hub acts after each write; it is
// nil if that was not worked out.
func Describe(o, stepwise *Outcome, q Question) *Finding {
	f := &Finding{PlannedObject: reviewv1alpha1.PlannedObject{
		PlanReference: reviewv1alpha1.PlanReference{APIVersion: o.APIVersion, Kind: o.Key.Kind, Namespace: o.Key.Namespace, Name: o.Key.Name},
		PolicyBefore:  policyName(o.Before.Policy), PolicyAfter: policyName(o.After.Policy), Problem: o.redacted(o.Problem), Stages: o.Stages,
	}}
	c := newComparison(o, q)
	changes, uncertainty := c.changes(), ""
	for _, change := range changes {
		count(&f.Summary, change.action)
		uncertainty = cmp.Or(uncertainty, change.uncertainty)
	}
	if stepwise != nil {
		f.compareOrder(c, changes, stepwise)
	}
	if f.Summary == (reviewv1alpha1.PlanSummary{}) && len(f.Caveats)+len(f.Stages) == 0 && f.PolicyBefore == f.PolicyAfter &&
		(o.Problem == "" || o.Known && o.Written == "") {
		return nil
	}
	f.Copies = c.grouped(changes)
	if uncertainty != "" {
		f.caveat(reviewv1alpha1.CaveatMember, uncertainty)
	}
	if o.Tie != "" {
		f.caveat(reviewv1alpha1.CaveatTie, o.Tie)
	}
	if o.Written != "" && o.Written != o.APIVersion {
		f.caveat(reviewv1alpha1.CaveatVersion, fmt.Sprintf("members get it as %s, but the plan has the fields of %s", o.APIVersion, o.Written))
	}
	return f
}

// Untouched returns the outcome of an object to which nothing happens.
func Untouched(o *Outcome) *Outcome {
	return &Outcome{
		Key: o.Key, APIVersion: o.APIVersion, Assigned: o.Assigned, Before: o.Before, After: o.Before, Rules: o.Rules, Counted: o.Counted,
	}
}

func (f *Finding) caveat(reason, message string) {
	f.Caveats = append(f.Caveats, reviewv1alpha1.PlanCaveat{Reason: reason, Message: message})
}

// compareOrder tells what goes otherwise if the hub acts after each write.
func (f *Finding) compareOrder(c *comparison, changes []change, stepwise *Outcome) {
	const then = "if the hub acts between the writes, in their order, "
	var deleted, others []string
	for _, change := range changes {
		_, removed := stepwise.Removals[change.cluster]
		if removed && wantsCopy(change.before) && stepwise.effect(change.before).action == reviewv1alpha1.ActionDelete &&
			change.action != reviewv1alpha1.ActionDelete && change.action != reviewv1alpha1.ActionLose {
			deleted = append(deleted, change.cluster)
		}
	}
	ends := byCluster(stepwise.After.Works)
	for _, cluster := range clustersOf(ends, c.after) {
		if !c.sameEnd(c.after[cluster], ends[cluster]) {
			others = append(others, cluster)
		}
	}
	switch f.Summary.AtRisk = len(deleted); {
	case len(deleted) > 0:
		f.caveat(reviewv1alpha1.CaveatOrder, then+"it deletes the copy on "+reviewv1alpha1.SomeClusters(deleted))
	case policyName(stepwise.After.Policy) != f.PolicyAfter && stepwise.After.Policy != match.Claim{}:
		f.caveat(reviewv1alpha1.CaveatOrder, then+"the object goes to "+policyName(stepwise.After.Policy))
	case len(others) > 0:
		f.caveat(reviewv1alpha1.CaveatOrder, then+"the result differs on "+reviewv1alpha1.SomeClusters(others))
	}
}

func policyName(claim match.Claim) string {
	if claim.ID == "" {
		return ""
	}
	return claim.String()
}

func count(summary *reviewv1alpha1.PlanSummary, action reviewv1alpha1.PlanAction) {
	switch action {
	case reviewv1alpha1.ActionCreate:
		summary.Create++
	case reviewv1alpha1.ActionUpdate:
		summary.Update++
	case reviewv1alpha1.ActionDelete:
		summary.Delete++
	case reviewv1alpha1.ActionRelease:
		summary.Release++
	case reviewv1alpha1.ActionRetain:
		summary.Retain++
	case reviewv1alpha1.ActionHold:
		summary.Hold++
	case reviewv1alpha1.ActionLose:
		summary.Lose++
	case reviewv1alpha1.ActionNone:
	}
}

// Add adds the Finding's counts to a summary.
func (f *Finding) Add(to *reviewv1alpha1.PlanSummary) {
	to.Create += f.Summary.Create
	to.Update += f.Summary.Update
	to.Delete += f.Summary.Delete
	to.Release += f.Summary.Release
	to.Retain += f.Summary.Retain
	to.Hold += f.Summary.Hold
	to.Lose += f.Summary.Lose
	to.AtRisk += f.Summary.AtRisk
}

func byCluster(list []*workv1alpha1.Work) map[string]*workv1alpha1.Work {
	all := make(map[string]*workv1alpha1.Work, len(list))
	for _, work := range list {
		all[workstore.ClusterOf(work)] = work
	}
	return all
}

func clustersOf(a, b map[string]*workv1alpha1.Work) []string {
	return sets.List(sets.KeySet(a).Union(sets.KeySet(b)))
}

// Changes reports whether there may be anything to tell of the object.
func (o *Outcome) Changes() bool {
	return !slices.Equal(o.Before.Works, o.After.Works) || o.Before.Policy != o.After.Policy || o.Problem != "" && !o.Known || len(o.Stages) > 0
}

// Discount takes out of the Outcome what happens in baseline too, which is the object's Outcome without the change.
// lost are the clusters that the change takes away with their copies.
func (o *Outcome) Discount(baseline *Outcome, lost []string) {
	// The caller may not be allowed to read an override, so other overrides count as another manifest.
	c, ends := newComparison(o, Question{MayReadOverride: func(string, string) bool { return false }}), byCluster(baseline.After.Works)
	clusters, differs := clustersOf(c.before, c.after), false
	o.After.Works = nil
	for _, cluster := range clusters {
		before, after, end := c.before[cluster], c.after[cluster], ends[cluster]
		same := !slices.Contains(lost, cluster) && c.sameEnd(after, end) && retention(after) == retention(end)
		if same && before != nil && !wantsCopy(after) {
			same = o.effect(before).action == baseline.effect(before).action
		}
		if differs = differs || !same; same {
			after = before
			delete(o.Removals, cluster)
		}
		if after != nil {
			o.After.Works = append(o.After.Works, after)
		}
	}
	if !differs {
		o.After.Binding = o.Before.Binding
		if len(baseline.Stages) > 0 {
			o.Stages = nil
		}
	}
	if o.After.Policy == baseline.After.Policy {
		o.Before.Policy = o.After.Policy
	}
	o.Known = o.Known || o.Problem == baseline.Problem
}

// sameEnd reports whether two Works, which may be nil, leave a member with the same copy or with none.
func (c *comparison) sameEnd(a, b *workv1alpha1.Work) bool {
	return wantsCopy(a) == wantsCopy(b) && (!wantsCopy(a) || heldFor(a) == heldFor(b) && c.sameManifest(a, b))
}
