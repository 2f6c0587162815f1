package placement

import (
	"cmp"
	"slices"
)

// single reports whether the object goes to one cluster, however many the policy selects.
func (p *plan) single() bool {
	return p.Colocated || p.AssignedCluster != "" || p.SingleCluster && !p.divided()
}

// uncovered reports whether a cluster has a copy of a Job that runs Once, but no share of its completions. It is from
// before the Job was queued, or from a hand edit.
func (p *plan) uncovered(c *candidate) bool {
	return p.SingleCluster && p.Job != nil && p.Job.Completions != nil && !p.Job.Finished && c.current != nil && c.current.Completions == nil
}

// placeSingle keeps the object where it is, or finds it one cluster.
func (p *plan) placeSingle() outcome {
	candidates := where(where(where(p.allowed, p.eligible), p.reachableAnew), p.drained)
	p.weigh(candidates)
	if candidates = where(candidates, func(c *candidate) bool { return c.current != nil || hasWeight(c) }); len(candidates) == 0 {
		return noClusterFit
	}
	chosen := where(candidates, isCurrent)
	if len(chosen) == 0 {
		if chosen = p.best(candidates); len(chosen) == 0 {
			return p.noRoom(candidates, "all of its pods on one cluster")
		}
	}
	if p.Workload {
		chosen[0].replicas = int64(p.Replicas)
	}
	return p.alone(chosen[0], candidates)
}

func (p *plan) reachableAnew(c *candidate) bool {
	return c.ready || c.current != nil || c.refuse(RuleReadiness, notReady)
}

// best returns the first choice among new clusters, or nothing. Only a Whole workload insists on room: any other
// starts with the pods that fit.
func (p *plan) best(candidates []*candidate) []*candidate {
	needsRoom := p.Colocated && p.AssignedCluster == ""
	if needsRoom || len(candidates) > 1 {
		for _, c := range candidates {
			room, known := p.AvailableReplicas(c.Name)
			c.room, p.deferred = room, p.deferred || !known
		}
	}
	if candidates = where(candidates, func(c *candidate) bool { return c.room > 0 || !needsRoom }); len(candidates) == 0 {
		return nil
	}
	return []*candidate{slices.MinFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(b.weight, a.weight), cmp.Compare(b.room, a.room), cmp.Compare(a.lot, b.lot))
	})}
}

// alone gives the verdicts on an object that has one cluster.
func (p *plan) alone(chosen *candidate, candidates []*candidate) outcome {
	why := "the queue's quota covers one run"
	switch {
	case p.AssignedCluster != "":
		why = "its Workload has one member"
	case p.Colocated:
		why = "its pods must run together"
	}
	for _, c := range candidates {
		c.refuse(RuleSingle, "eligible, but the only copy is elsewhere, since "+why)
	}
	chosen.choose(RuleSingle, "gets the only copy, since "+why)
	return success("placed whole on 1 cluster, since " + why)
}

// placeFinished leaves the copies of an object that has run to its end, and makes no other.
func (p *plan) placeFinished() outcome {
	held := where(p.allowed, isCurrent)
	for _, c := range held {
		c.replicas = shareOf(c)
	}
	return p.stay(held, "the "+p.Kind+" has finished")
}
