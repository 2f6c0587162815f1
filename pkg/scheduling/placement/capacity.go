package placement

import (
	"cmp"
	"math"
	"slices"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// UsesCapacity reports whether a binding's clusters depend on their available capacity.
func UsesCapacity(spec *workv1alpha2.BindingSpec) bool {
	if spec.Placement == nil {
		return false
	}
	if len(spec.Components) > 0 {
		return onOneCluster(boundsOf(spec.Placement.SpreadConstraints))
	}
	return spec.Replicas > 0 && byCapacity(spec.Placement)
}

func byCapacity(placement *policyv1alpha1.Placement) bool {
	scheduling := placement.ReplicaScheduling
	return Divided(placement) && (scheduling.ReplicaDivisionPreference == policyv1alpha1.Aggregated ||
		scheduling.WeightPreference != nil && scheduling.WeightPreference.DynamicWeight != "")
}

func onOneCluster(bounds []bound) bool {
	return slices.Contains(bounds, bound{field: policyv1alpha1.SpreadByCluster, min: 1, max: 1})
}

// divideByCapacity implements dynamic weights and Aggregated. It reads capacity only when there are replicas to place,
// so a change in capacity alone never moves a workload.
func (p *placer) divideByCapacity(candidates []*candidate) outcome {
	chosen, err := spread(candidates, p.bounds)
	if err != nil {
		return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
	}
	if p.Replicas == 0 {
		first := byTier(chosen)[0][0].tier
		return placeZeroReplicas(where(chosen, func(c *candidate) bool {
			return c.current != nil || c.tier == first || c.reject(RuleCapacity, elsewhere)
		}))
	}

	replicas := int64(p.Replicas)
	holders := where(chosen, func(c *candidate) bool { return shareOf(c) > 0 })
	for _, c := range holders {
		c.capacity = shareOf(c)
	}
	spreadOut := newTally(p.bounds, holders).enough() || replicas <= int64(len(holders))
	if !p.Replan && totalCapacity(holders) >= replicas && spreadOut {
		// Scaling down divides from scratch, with each cluster's current share as its capacity.
		p.distribute(holders, replicas, p.bounds)
	} else {
		if !p.weighByCapacity(candidates) {
			return outcome{}
		}
		if chosen = p.chooseByCapacity(candidates, replicas); chosen == nil {
			return p.insufficientCapacity(candidates, count(replicas, "replica"))
		}
		for _, c := range chosen {
			if !p.Replan || !c.ready {
				c.replicas = shareOf(c)
			}
		}
		p.distribute(chosen, replicas, p.bounds)
	}

	for _, c := range candidates {
		switch {
		case c.replicas == 0:
			c.reject(RuleCapacity, elsewhere)
		case !c.ready:
			c.choose(RuleReadiness, "not ready, so it keeps its share and takes no more")
		case c.tier > 0:
			c.choose(RuleCapacity, "takes overflow as part of "+p.term.OverflowAffinities[c.tier-1].AffinityName)
		default:
			c.choose(RuleCapacity, "gets a share by its free capacity")
		}
	}
	return p.dividedOver(where(candidates, hasReplicas))
}

const elsewhere = "eligible, but the replicas are placed elsewhere"

// weighByCapacity makes each candidate's capacity its weight. It defers the decision if any capacity is unknown.
func (p *placer) weighByCapacity(candidates []*candidate) bool {
	for _, c := range candidates {
		if c.capacity = shareOf(c); c.ready {
			capacity, known := p.AvailableReplicas(c.Name)
			if p.deferred = p.deferred || !known; p.Replan || capacity > c.capacity {
				c.capacity = min(capacity, math.MaxInt32)
			}
		}
		c.weight = uint64(max(c.capacity, 1))
	}
	return !p.deferred
}

// chooseByCapacity returns clusters that meet the spread constraints and together can run the replicas, or nil.
func (p *placer) chooseByCapacity(candidates []*candidate, replicas int64) []*candidate {
	candidates = where(candidates, func(c *candidate) bool { return c.capacity > 0 })
	rank := byPreference
	if p.Replan {
		rank = func(a, b *candidate) int {
			return cmp.Or(trueFirst(!a.ready, !b.ready), cmp.Compare(a.tier, b.tier), byPreference(a, b))
		}
	}
	chosen, err := spreadBy(rank, candidates, p.bounds)
	if err != nil {
		return nil
	}
	// An unreachable cluster cannot be told to give up its share.
	largestFirst := func(a, b *candidate) int {
		return cmp.Or(trueFirst(!a.ready, !b.ready), cmp.Compare(b.capacity, a.capacity))
	}
	largest, groups := slices.SortedStableFunc(slices.Values(candidates), largestFirst), newTally(p.bounds, chosen)
	for i := len(chosen) - 1; i >= 0 && totalCapacity(chosen) < replicas; i-- {
		groups.add(chosen[i], -1)
		for _, c := range largest {
			if chosen[i].ready && c.capacity > chosen[i].capacity && !slices.Contains(chosen, c) && groups.completedBy(c) {
				chosen[i] = c
				break
			}
		}
		groups.add(chosen[i], 1)
	}
	if totalCapacity(chosen) >= replicas {
		return chosen
	}

	// No single swap leads out of a region that is too small, so try each cluster as the first choice.
	for _, first := range largest {
		if chosen = fill(newTally(p.bounds, nil), moveToFront(first, largest)); totalCapacity(chosen) >= replicas && newTally(p.bounds, chosen).enough() {
			return chosen
		}
		if len(chosen) == len(largest) || totalCapacity(largest) < replicas {
			break
		}
	}
	return nil
}

// moveToFront moves a cluster to the front of the ready ones.
func moveToFront(first *candidate, ranked []*candidate) []*candidate {
	return slices.SortedStableFunc(slices.Values(ranked), func(a, b *candidate) int {
		return cmp.Or(trueFirst(!a.ready, !b.ready), trueFirst(a == first, b == first))
	})
}

// distribute brings the clusters' total to n, which their capacity must allow. Each tier is filled before the next.
func (p *placer) distribute(chosen []*candidate, n int64, bounds []bound) {
	// Only the additional replicas are divided, so each cluster gets a temporary candidate that counts just those.
	increments := make([]*candidate, len(chosen))
	for i, c := range chosen {
		increments[i] = &candidate{Cluster: c.Cluster, current: c.current, tieBreak: c.tieBreak, tier: c.tier, ready: true, replicas: c.replicas}
		increments[i].capacity = c.capacity - c.replicas
		increments[i].weight = uint64(increments[i].capacity)
	}
	seedMinGroups(increments, n, bounds)
	left := n - total(increments)
	inUse := make(map[*candidate]bool, len(chosen))
	for i, s := range increments {
		inUse[s] = hasReplicas(s)
		chosen[i].replicas = min(chosen[i].replicas, s.replicas)
		s.replicas -= chosen[i].replicas
	}

	for _, tier := range byTier(increments) {
		if p.placement.ReplicaScheduling.ReplicaDivisionPreference == policyv1alpha1.Aggregated {
			slices.SortFunc(tier, func(a, b *candidate) int {
				return cmp.Or(trueFirst(inUse[a], inUse[b]), cmp.Compare(b.capacity, a.capacity), trueFirst(isCurrent(a), isCurrent(b)), cmp.Compare(a.tieBreak, b.tieBreak))
			})
			needed := 0
			for capacity := int64(0); capacity < left && needed < len(tier); needed++ {
				capacity += tier[needed].capacity - tier[needed].replicas
			}
			tier = tier[:needed]
		}
		left = give(tier, left, func(c *candidate) int64 { return c.capacity })
	}
	for i, s := range increments {
		chosen[i].replicas += s.replicas
	}
}

// placeComponents puts a workload of several components on one cluster that has the capacity for all of them.
func (p *placer) placeComponents() outcome {
	candidates := where(p.allowed, p.eligible)
	if len(candidates) == 0 {
		return noClusterFit
	}
	p.weigh(candidates)
	chosen, err := spread(candidates, p.bounds)
	if err != nil {
		return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
	}
	if stays := chosen[0].current != nil && (!p.Reschedule || !chosen[0].ready); !stays {
		if !p.weighByCapacity(candidates) {
			return outcome{}
		}
		if chosen, err = spread(where(candidates, func(c *candidate) bool { return c.capacity > 0 }), p.bounds); err != nil {
			return p.insufficientCapacity(candidates, "all components")
		}
	}
	for _, c := range candidates {
		c.reject(RuleCapacity, "eligible, but the components are placed elsewhere")
	}
	chosen[0].choose(RuleCapacity, "gets all components")
	return success("all components placed on 1 cluster")
}

// insufficientCapacity fails the decision. The message has no figures, or each change in capacity would rewrite the status.
func (p *placer) insufficientCapacity(candidates []*candidate, what string) outcome {
	p.lacksCapacity = true
	for _, c := range candidates {
		c.reject(RuleCapacity, "eligible, but gets no copy until there is room for the whole workload")
	}
	if len(p.bounds) > 0 {
		return p.fail(workv1alpha2.ReasonSchedulerError, "no enough resource for "+what+" on any clusters that meet the spread constraints")
	}
	return p.fail(workv1alpha2.ReasonUnschedulable, "the eligible clusters do not have enough free capacity for "+what)
}

// shareOf returns the replicas of the cluster's stored share.
func shareOf(c *candidate) int64 {
	if c.current == nil {
		return 0
	}
	return int64(max(c.current.Replicas, 0))
}

func totalCapacity(candidates []*candidate) int64 {
	return sum(candidates, func(c *candidate) int64 { return c.capacity })
}
