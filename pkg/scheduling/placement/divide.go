package placement

import (
	"fmt"
	"slices"

	policyv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// Divided reports whether a placement, which may be nil, divides the replicas instead of duplicating them.
func Divided(placement *policyv1alpha1.Placement) bool {
	return placement != nil && placement.ReplicaScheduling != nil && placement.ReplicaScheduling.ReplicaSchedulingType != policyv1alpha1.Duplicated
}

// divide shares the replicas out by weight. Unless it replans, it starts from the current shares and moves only
// the difference.
func (p *placer) divide() outcome {
	candidates := where(where(where(p.allowed, p.eligible), p.reachable), p.drained)
	if len(candidates) == 0 {
		return noClusterFit
	}
	p.weigh(candidates)
	if byCapacity(&p.placement) {
		return p.divideByCapacity(candidates)
	}
	candidates = where(candidates, func(c *candidate) bool {
		// A weight that went away with a relabel or a join is no reason to move running replicas.
		return c.current != nil && !p.Replan || hasWeight(c)
	})
	chosen, err := spread(candidates, p.bounds)
	if err != nil {
		return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
	}
	if p.Replicas == 0 {
		return placeZeroReplicas(chosen)
	}

	replicas := int64(p.Replicas)
	for _, c := range where(chosen, isCurrent) {
		c.replicas = int64(max(c.current.Replicas, 0))
	}
	if p.Replan {
		// Shrink first: after Duplicated, an unready cluster's old share would be all there is.
		take(chosen, total(chosen)-replicas, none)
		for _, c := range where(chosen, isReady) {
			c.replicas = 0
		}
	}
	if waiting := resize(chosen, replicas, p.bounds); waiting > 0 {
		return p.fail(workv1alpha2.ReasonUnschedulable,
			fmt.Sprintf("no chosen cluster is reachable to take %s", count(waiting, "more replica")))
	}

	for _, c := range chosen {
		switch {
		case c.replicas == 0:
			c.reject(RuleWeight, elsewhere)
		case !c.ready:
			c.choose(RuleReadiness, "not ready, so it keeps its share and takes no more")
		case c.weight == 0:
			c.choose(RuleWeight, "has no weight any more, so it keeps its share and takes no more")
		default:
			c.choose(RuleWeight, "gets a share by its weight")
		}
	}
	return p.dividedOver(where(chosen, hasReplicas))
}

func (p *placer) dividedOver(holders []*candidate) outcome {
	message := fmt.Sprintf("%s divided over %s", count(p.Replicas, "replica"), count(len(holders), "cluster"))
	if !newTally(p.bounds, holders).enough() {
		message += ", which is too few for minGroups"
	}
	return success(message)
}

// placeZeroReplicas places a workload that has no replicas: where it already is, or else on every chosen cluster.
func placeZeroReplicas(chosen []*candidate) outcome {
	placed := slices.ContainsFunc(chosen, isCurrent)
	for _, c := range chosen {
		if placed && c.current == nil {
			c.reject(RuleWeight, "eligible, but there are no replicas to place")
		} else {
			c.choose(RuleWeight, "has the workload with no replicas")
		}
	}
	return success("there are no replicas to divide")
}

// resize brings the clusters' total to n, and returns how many replicas no cluster could take. The clusters that
// minGroups needs get their first replica before any other is placed, and lose it last.
func resize(chosen []*candidate, n int64, bounds []bound) int64 {
	seedMinGroups(chosen, n, bounds)
	return give(where(chosen, canTakeMore), n-total(chosen), unlimited)
}

// seedMinGroups gives a first replica to each cluster that minGroups needs, and then takes away any excess over n.
func seedMinGroups(chosen []*candidate, n int64, bounds []bound) {
	usable := where(chosen, func(c *candidate) bool { return hasReplicas(c) || canTakeMore(c) })
	seeds := cover(bounds, append([][]*candidate{where(usable, hasReplicas)}, byTier(usable)...)...)
	if int64(len(seeds)) > n {
		// There may be enough replicas after all, if some of them move.
		if fewer := cover(bounds, usable); int64(len(fewer)) <= n {
			seeds = fewer
		}
	}
	suffice := int64(len(seeds)) <= n
	seeded := make(map[*candidate]int64, len(seeds))
	for _, c := range seeds {
		seeded[c] = 1
		if c.replicas == 0 && (suffice || total(chosen) < n) {
			c.replicas = 1
		}
	}

	excess := take(chosen, total(chosen)-n, func(c *candidate) int64 { return seeded[c] })
	for _, c := range slices.Backward(seeds) {
		if excess > 0 && hasReplicas(c) {
			c.replicas, excess = 0, excess-1
		}
	}
}

func hasWeight(c *candidate) bool {
	return c.weight > 0 || c.reject(RuleWeight, "no entry of staticWeightList matches it")
}

func hasReplicas(c *candidate) bool { return c.replicas > 0 }
func canTakeMore(c *candidate) bool { return c.ready && c.weight > 0 }
