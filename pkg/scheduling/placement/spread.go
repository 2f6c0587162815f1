package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
)

// searchBudget is how many clusters one search may examine. Meeting several bounds at once is NP-hard, and one policy
// must not delay the others.
const searchBudget = 200_000

// spread chooses among candidates, which must be sorted by name. It takes each in order of rank, unless that would
// break a maxGroups or put a minGroups out of reach.
func spread(candidates []*candidate, bounds []bound) ([]*candidate, error) {
	if len(bounds) == 0 {
		return candidates, nil
	}
	return spreadBy(byPreference, candidates, bounds)
}

func byPreference(a, b *candidate) int {
	return cmp.Or(trueFirst(isCurrent(a), isCurrent(b)), trueFirst(a.ready, b.ready), cmp.Compare(a.tier, b.tier), cmp.Compare(b.weight, a.weight))
}

// spreadBy is spread with any ranking. It returns the clusters in that order.
func spreadBy(rank func(a, b *candidate) int, candidates []*candidate, bounds []bound) ([]*candidate, error) {
	ranked := slices.SortedStableFunc(slices.Values(candidates), rank)

	greedy := newTally(bounds, nil)
	chosen := fill(greedy, ranked)
	if !greedy.enough() {
		var err error
		if chosen, err = searchFor(ranked, bounds); err != nil {
			return nil, err
		}
		slices.SortStableFunc(chosen, rank)
	}
	// The caller overwrites this for those that it gives a copy.
	for _, c := range candidates {
		c.reject(RuleSpread, "the spread constraints leave no room for it beside the chosen clusters")
	}
	return chosen, nil
}

// fill adds every cluster that still fits, and returns those.
func fill(t tally, ranked []*candidate) []*candidate {
	var added []*candidate
	for _, c := range ranked {
		if t.fits(c) {
			t.add(c, 1)
			added = append(added, c)
		}
	}
	return added
}

// searchFor backtracks where the best-ranked clusters do not meet every minGroups.
func searchFor(ranked []*candidate, bounds []bound) ([]*candidate, error) {
	all := newTally(bounds, ranked)
	described := make([]string, len(bounds))
	for i, b := range bounds {
		if all.missing(i) > 0 {
			return nil, fmt.Errorf("the spread by %s needs %s, but the eligible clusters make %d",
				b.name(), count(b.min, "group"), len(all.groups[i]))
		}
		described[i] = b.String()
	}
	s := search{tally: newTally(bounds, nil), budget: searchBudget}
	if chosen, found := s.extend(ranked); found {
		return chosen, nil
	}
	wanted := strings.Join(described, ", ")
	if s.budget < 0 {
		return nil, fmt.Errorf("gave up looking for clusters that meet all spread constraints (%s): loosen one, or narrow clusterAffinity", wanted)
	}
	return nil, fmt.Errorf("no choice among %s meets all spread constraints (%s)", count(len(ranked), "eligible cluster"), wanted)
}

type search struct {
	tally
	budget int
}

// extend returns the best clusters to add to those already counted.
func (s *search) extend(rest []*candidate) ([]*candidate, bool) {
	if s.enough() {
		return fill(s.tally, rest), true
	}
	rest = where(rest, s.fits)
	for len(rest) > 0 {
		if s.budget -= len(rest); s.budget < 0 || !s.promising(rest) {
			break
		}
		next := rest[0]
		s.add(next, 1)
		if added, found := s.extend(rest[1:]); found {
			return append(added, next), true
		}
		s.add(next, -1)
		// A cluster in the same groups would fail the same way.
		rest = where(rest[1:], func(c *candidate) bool { return !s.sameGroups(c, next) })
	}
	return nil, false
}

// promising returns false if the remaining clusters certainly cannot meet every minGroups.
func (s *search) promising(rest []*candidate) bool {
	for short := range s.bounds {
		if s.missing(short) == 0 {
			continue
		}
		for capped := range s.bounds {
			if s.maxNewGroups(rest, short, capped) < s.missing(short) {
				return false
			}
		}
	}
	return true
}

// maxNewGroups is an upper limit on the groups that the rest can add to the bound short, within the maxGroups of capped.
func (s *search) maxNewGroups(rest []*candidate, short, capped int) int {
	free, behind := sets.New[string](), map[string]sets.Set[string]{}
	for _, c := range rest {
		gained := free
		if opened := s.opens(capped, c); len(opened) > 0 && capped != short {
			if behind[opened[0]] == nil {
				behind[opened[0]] = sets.New[string]()
			}
			gained = behind[opened[0]]
		}
		gained.Insert(s.opens(short, c)...)
	}
	gains := make([]int, 0, len(behind))
	for _, gained := range behind {
		gains = append(gains, gained.Len())
	}
	slices.Sort(gains)
	reach, left := free.Len(), s.bounds[capped].max-len(s.groups[capped])
	for _, gain := range gains[max(len(gains)-left, 0):] {
		reach += gain
	}
	return reach
}

func (s *search) sameGroups(a, b *candidate) bool {
	return !slices.ContainsFunc(s.bounds, func(by bound) bool {
		return by.field != policyv1alpha1.SpreadByCluster && !slices.Equal(by.groupsOf(a.Cluster), by.groupsOf(b.Cluster))
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
