package placement

import (
	"cmp"
	"math"
	"slices"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// UsesCapacity reports whether a binding's clusters depend on their free capacity.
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
	if scheduling == nil || scheduling.ReplicaSchedulingType == policyv1alpha1.Duplicated {
		return false
	}
	return scheduling.ReplicaDivisionPreference == policyv1alpha1.Aggregated ||
		scheduling.WeightPreference != nil && scheduling.WeightPreference.DynamicWeight != ""
}

func onOneCluster(bounds []bound) bool {
	return slices.Contains(bounds, bound{field: policyv1alpha1.SpreadByCluster, min: 1, max: 1})
}

// divideByRoom is dynamic weight and Aggregated. It looks at capacity only when there are replicas to place, so a
// workload that is placed stays as it is whatever becomes of that.
func (p *plan) divideByRoom(candidates []*candidate) outcome {
	chosen, err := spread(candidates, p.bounds)
	if err != nil {
		return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
	}
	if p.Replicas == 0 {
		first := byTier(chosen)[0][0].tier
		return park(where(chosen, func(c *candidate) bool {
			return c.current != nil || c.tier == first || c.refuse(RuleCapacity, elsewhere)
		}))
	}

	replicas := int64(p.Replicas)
	holders := where(chosen, func(c *candidate) bool { return shareOf(c) > 0 })
	for _, c := range holders {
		c.room = shareOf(c)
	}
	spreadOut := newTally(p.bounds, holders).enough() || replicas <= int64(len(holders))
	if !p.Replan && roomOf(holders) >= replicas && spreadOut {
		// Scaling down divides afresh, with what each cluster has as its room.
		p.pour(holders, replicas, p.bounds)
	} else {
		if !p.weighByRoom(candidates) {
			return outcome{}
		}
		if chosen = p.roomy(candidates, replicas); chosen == nil {
			return p.noRoom(candidates, count(replicas, "replica"))
		}
		for _, c := range chosen {
			if !p.Replan || !c.ready {
				c.replicas = shareOf(c)
			}
		}
		p.pour(chosen, replicas, p.bounds)
	}

	for _, c := range candidates {
		switch {
		case c.replicas == 0:
			c.refuse(RuleCapacity, elsewhere)
		case !c.ready:
			c.choose(RuleReadiness, "not ready, so it keeps its share and takes no more")
		case c.tier > 0:
			c.choose(RuleCapacity, "takes overflow as part of "+p.term.OverflowAffinities[c.tier-1].AffinityName)
		default:
			c.choose(RuleCapacity, "gets a share by its free capacity")
		}
	}
	return p.dividedOver(where(candidates, holds))
}

const elsewhere = "eligible, but the replicas are placed elsewhere"

// weighByRoom measures the candidates, and makes that their weight. It defers the decision if one is not known.
func (p *plan) weighByRoom(candidates []*candidate) bool {
	for _, c := range candidates {
		if c.room = shareOf(c); c.ready {
			room, known := p.AvailableReplicas(c.Name)
			if p.deferred = p.deferred || !known; p.Replan || room > c.room {
				c.room = min(room, math.MaxInt32)
			}
		}
		c.weight = uint64(max(c.room, 1))
	}
	return !p.deferred
}

// roomy returns clusters that meet the spread constraints and can hold the replicas between them, or nil.
func (p *plan) roomy(candidates []*candidate, replicas int64) []*candidate {
	candidates = where(candidates, func(c *candidate) bool { return c.room > 0 })
	rank := byStanding
	if p.Replan {
		rank = func(a, b *candidate) int {
			return cmp.Or(trueFirst(!a.ready, !b.ready), cmp.Compare(a.tier, b.tier), byStanding(a, b))
		}
	}
	chosen, err := spreadBy(rank, candidates, p.bounds)
	if err != nil {
		return nil
	}
	// An unreachable cluster cannot be told to give up its share.
	byRoom := func(a, b *candidate) int { return cmp.Or(trueFirst(!a.ready, !b.ready), cmp.Compare(b.room, a.room)) }
	roomiest, groups := slices.SortedStableFunc(slices.Values(candidates), byRoom), newTally(p.bounds, chosen)
	for i := len(chosen) - 1; i >= 0 && roomOf(chosen) < replicas; i-- {
		groups.add(chosen[i], -1)
		for _, c := range roomiest {
			if chosen[i].ready && c.room > chosen[i].room && !slices.Contains(chosen, c) && groups.completedBy(c) {
				chosen[i] = c
				break
			}
		}
		groups.add(chosen[i], 1)
	}
	if roomOf(chosen) >= replicas {
		return chosen
	}

	// No one exchange leads out of a region that is too small. Try each cluster as the first choice.
	for _, first := range roomiest {
		if chosen = fill(newTally(p.bounds, nil), leading(first, roomiest)); roomOf(chosen) >= replicas && newTally(p.bounds, chosen).enough() {
			return chosen
		}
		if len(chosen) == len(roomiest) || roomOf(roomiest) < replicas {
			break
		}
	}
	return nil
}

// leading moves a cluster to the front of the ready ones.
func leading(first *candidate, ranked []*candidate) []*candidate {
	return slices.SortedStableFunc(slices.Values(ranked), func(a, b *candidate) int {
		return cmp.Or(trueFirst(!a.ready, !b.ready), trueFirst(a == first, b == first))
	})
}

// pour brings the clusters' total to n, which their room must allow. Each tier is full before the next gets any.
func (p *plan) pour(chosen []*candidate, n int64, bounds []bound) {
	// The replicas to place are divided by themselves, so each cluster has a stand-in that starts from none.
	standIns := make([]*candidate, len(chosen))
	for i, c := range chosen {
		standIns[i] = &candidate{Cluster: c.Cluster, current: c.current, lot: c.lot, tier: c.tier, ready: true, replicas: c.replicas}
		standIns[i].room = c.room - c.replicas
		standIns[i].weight = uint64(standIns[i].room)
	}
	anchor(standIns, n, bounds)
	left := n - total(standIns)
	inUse := make(map[*candidate]bool, len(chosen))
	for i, s := range standIns {
		inUse[s] = holds(s)
		chosen[i].replicas = min(chosen[i].replicas, s.replicas)
		s.replicas -= chosen[i].replicas
	}

	for _, tier := range byTier(standIns) {
		if p.placement.ReplicaScheduling.ReplicaDivisionPreference == policyv1alpha1.Aggregated {
			slices.SortFunc(tier, func(a, b *candidate) int {
				return cmp.Or(trueFirst(inUse[a], inUse[b]), cmp.Compare(b.room, a.room), trueFirst(isCurrent(a), isCurrent(b)), cmp.Compare(a.lot, b.lot))
			})
			needed := 0
			for room := int64(0); room < left && needed < len(tier); needed++ {
				room += tier[needed].room - tier[needed].replicas
			}
			tier = tier[:needed]
		}
		left = give(tier, left, func(c *candidate) int64 { return c.room })
	}
	for i, s := range standIns {
		chosen[i].replicas += s.replicas
	}
}

// placeWhole puts a workload of several components on one cluster that has room for all of them.
func (p *plan) placeWhole() outcome {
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
		if !p.weighByRoom(candidates) {
			return outcome{}
		}
		if chosen, err = spread(where(candidates, func(c *candidate) bool { return c.room > 0 }), p.bounds); err != nil {
			return p.noRoom(candidates, "all components")
		}
	}
	for _, c := range candidates {
		c.refuse(RuleCapacity, "eligible, but the components are placed elsewhere")
	}
	chosen[0].choose(RuleCapacity, "gets all components")
	return success("all components placed on 1 cluster")
}

// noRoom fails for want of capacity. It quotes none, since every change to that would then rewrite the status.
func (p *plan) noRoom(candidates []*candidate, what string) outcome {
	p.lacksRoom = true
	for _, c := range candidates {
		c.refuse(RuleCapacity, "eligible, but gets no copy until there is room for the whole workload")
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

func roomOf(candidates []*candidate) int64 {
	var sum int64
	for _, c := range candidates {
		sum += c.room
	}
	return sum
}
