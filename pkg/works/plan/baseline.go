package plan

import (
	"slices"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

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
