package placement

import (
	"fmt"
	"math"
	"slices"

	clusterv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

const unbounded = math.MaxInt

// bound is a spread constraint with its defaults filled in.
type bound struct {
	field    policyv1alpha1.SpreadField
	label    string
	min, max int
}

func boundsOf(constraints []policyv1alpha1.SpreadConstraint) []bound {
	var bounds []bound
	for _, constraint := range constraints {
		b := bound{constraint.SpreadByField, constraint.SpreadByLabel, max(constraint.MinGroups, 1), constraint.MaxGroups}
		if b.field == "" && b.label == "" {
			b.field = policyv1alpha1.SpreadByCluster
		}
		if b.max <= 0 {
			b.max = unbounded
		}
		bounds = append(bounds, b)
	}
	// As in Karmada, each required region gets a cluster, even if that exceeds the bound on clusters.
	by := func(field policyv1alpha1.SpreadField) int {
		return slices.IndexFunc(bounds, func(b bound) bool { return b.field == field })
	}
	if regions, clusters := by(policyv1alpha1.SpreadByRegion), by(policyv1alpha1.SpreadByCluster); regions >= 0 && clusters >= 0 {
		bounds[clusters].max = max(bounds[clusters].max, bounds[regions].min)
	}
	return bounds
}

// groupsOf returns the groups that the cluster is in. One that spans several zones is in each of them.
func (b bound) groupsOf(cluster *clusterv1alpha1.Cluster) []string {
	if b.label == "" {
		return fieldOf(cluster, b.field)
	}
	if value, set := cluster.Labels[b.label]; set {
		return []string{value}
	}
	return nil
}

func (b bound) name() string {
	if b.label != "" {
		return "label " + b.label
	}
	return string(b.field)
}

func (b bound) String() string {
	switch b.max {
	case unbounded:
		return fmt.Sprintf("at least %d by %s", b.min, b.name())
	case b.min:
		return fmt.Sprintf("exactly %d by %s", b.min, b.name())
	}
	return fmt.Sprintf("%d to %d by %s", b.min, b.max, b.name())
}

// tally counts, for each bound, a set's clusters in each group.
type tally struct {
	bounds []bound
	groups []map[string]int
}

func newTally(bounds []bound, members []*candidate) tally {
	t := tally{bounds, make([]map[string]int, len(bounds))}
	for i := range bounds {
		t.groups[i] = map[string]int{}
	}
	for _, c := range members {
		t.add(c, 1)
	}
	return t
}

// add adds the cluster if delta is 1, and removes it if delta is -1.
func (t tally) add(c *candidate, delta int) {
	for i, b := range t.bounds {
		for _, group := range b.groupsOf(c.Cluster) {
			if t.groups[i][group] += delta; t.groups[i][group] == 0 {
				delete(t.groups[i], group)
			}
		}
	}
}

// opens returns the groups of bound i in which the cluster would be the first.
func (t tally) opens(i int, c *candidate) []string {
	var opened []string
	for _, group := range t.bounds[i].groupsOf(c.Cluster) {
		if t.groups[i][group] == 0 && !slices.Contains(opened, group) {
			opened = append(opened, group)
		}
	}
	return opened
}

// fits reports whether the cluster can be added within every maxGroups.
func (t tally) fits(c *candidate) bool {
	for i, b := range t.bounds {
		if b.max != unbounded && len(t.groups[i])+len(t.opens(i, c)) > b.max {
			return false
		}
	}
	return true
}

// completedBy reports whether every bound holds once the cluster is added.
func (t tally) completedBy(c *candidate) bool {
	if !t.fits(c) {
		return false
	}
	t.add(c, 1)
	defer t.add(c, -1)
	return t.enough()
}

// missing returns how many groups bound i lacks.
func (t tally) missing(i int) int {
	return max(t.bounds[i].min-len(t.groups[i]), 0)
}

// enough reports whether every minGroups is met.
func (t tally) enough() bool {
	for i := range t.bounds {
		if t.missing(i) > 0 {
			return false
		}
	}
	return true
}

// cover returns a short list of clusters that together meet every minGroups, the most useful first. It takes from a
// pool only when the earlier pools have nothing more to add.
func cover(bounds []bound, pools ...[]*candidate) []*candidate {
	var picked []*candidate
	t := newTally(bounds, nil)
	for _, pool := range pools {
		for !t.enough() {
			var best *candidate
			most := 0
			for _, c := range pool {
				gain := 0
				for i := range bounds {
					gain += min(len(t.opens(i, c)), t.missing(i))
				}
				if gain > most || gain == most && best != nil && order(c, 0, best, 0) < 0 {
					best, most = c, gain
				}
			}
			if best == nil {
				break
			}
			t.add(best, 1)
			picked = append(picked, best)
		}
	}
	return picked
}
