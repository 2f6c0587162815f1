package placement

import (
	"cmp"
	"slices"
)

// single reports whether the object goes to one cluster, however many the policy selects.
func (p *placer) single() bool {
	return p.Colocated || p.AssignedCluster != "" || p.SingleCluster && !p.divided()
}

// outsideQuota reports whether a cluster has a copy of a SingleCluster Job but no share of its completions. Such a copy
// dates from before the Job was queued, or from a manual edit.
func (p *placer) outsideQuota(c *candidate) bool {
	return p.SingleCluster && p.Job != nil && p.Job.Completions != nil && !p.Job.Finished && c.current != nil && c.current.Completions == nil
}

// placeSingle keeps the object where it is, or finds it one cluster.
func (p *placer) placeSingle() outcome {
	candidates := where(where(where(p.allowed, p.eligible), p.readyOrCurrent), p.drained)
	p.weigh(candidates)
	if candidates = where(candidates, func(c *candidate) bool { return c.current != nil || hasWeight(c) }); len(candidates) == 0 {
		return noClusterFit
	}
	chosen := where(candidates, isCurrent)
	if len(chosen) == 0 {
		if chosen = p.bestCluster(candidates); len(chosen) == 0 {
			return p.insufficientCapacity(candidates, "all of its pods on one cluster")
		}
	}
	if p.Workload {
		chosen[0].replicas = int64(p.Replicas)
	}
	return p.chooseSingle(chosen[0], candidates)
}

func (p *placer) readyOrCurrent(c *candidate) bool {
	return c.ready || c.current != nil || c.reject(RuleReadiness, notReady)
}

// bestCluster returns the first choice among new clusters, if any. Only a Colocated workload requires the capacity; any
// other starts with the pods that fit.
func (p *placer) bestCluster(candidates []*candidate) []*candidate {
	needsCapacity := p.Colocated && p.AssignedCluster == ""
	if needsCapacity || len(candidates) > 1 {
		for _, c := range candidates {
			capacity, known := p.AvailableReplicas(c.Name)
			c.capacity, p.deferred = capacity, p.deferred || !known
		}
	}
	if candidates = where(candidates, func(c *candidate) bool { return c.capacity > 0 || !needsCapacity }); len(candidates) == 0 {
		return nil
	}
	return []*candidate{slices.MinFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(b.weight, a.weight), cmp.Compare(b.capacity, a.capacity), cmp.Compare(a.tieBreak, b.tieBreak))
	})}
}

// chooseSingle sets the verdicts for an object that goes to one cluster.
func (p *placer) chooseSingle(chosen *candidate, candidates []*candidate) outcome {
	why := "the queue's quota covers one run"
	switch {
	case p.AssignedCluster != "":
		why = "its Workload has one member"
	case p.Colocated:
		why = "its pods must run together"
	}
	for _, c := range candidates {
		c.reject(RuleSingle, "eligible, but the only copy is elsewhere, since "+why)
	}
	chosen.choose(RuleSingle, "gets the only copy, since "+why)
	return success("placed whole on 1 cluster, since " + why)
}

// placeFinished keeps the copies of an object that has run to completion, and adds none.
func (p *placer) placeFinished() outcome {
	existing := where(p.allowed, isCurrent)
	for _, c := range existing {
		c.replicas = shareOf(c)
	}
	return p.keepCurrent(existing, "the "+p.Kind+" has finished")
}
