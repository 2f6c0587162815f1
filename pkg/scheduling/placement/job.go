package placement

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	workv1alpha2 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha2"
)

// placeJob places a Job. Members cannot change a Job's completions, so one that has started stays Divided or Duplicated.
func (p *placer) placeJob() outcome {
	job, existing := p.Job, where(p.allowed, isCurrent)
	for _, c := range existing {
		c.replicas, c.completions = int64(max(c.current.Replicas, 0)), c.current.Completions
	}
	shared := slices.ContainsFunc(existing, func(c *candidate) bool { return c.completions != nil })
	switch {
	case job.Finished:
		return p.keepCurrent(existing, "the Job has finished")
	case !shared && !p.divided() && !p.single():
		return p.duplicate()
	case job.Completions == nil && p.windingDown(existing):
		return p.keepCurrent(existing, "a pod has succeeded, so this Job without completions starts no more")
	case job.Completions == nil && p.single():
		return p.placeSingle()
	case job.Completions == nil:
		return p.divide()
	case !shared && len(existing) > 0:
		for _, c := range existing {
			c.replicas = int64(p.Replicas)
		}
		return p.keepCurrent(existing, "the Job started as Duplicated and stays so, since members cannot change completions")
	}
	result := p.shareCompletions(existing)
	if !p.divided() && !p.single() {
		result.message += "; the Job started as Divided and stays so, since members cannot change completions"
	}
	return result
}

// keepCurrent keeps the existing copies and adds no cluster.
func (p *placer) keepCurrent(existing []*candidate, why string) outcome {
	for _, c := range p.allowed {
		c.reject(RuleJob, why)
	}
	for _, c := range existing {
		c.choose(RuleJob, why)
	}
	return success(why)
}

func (p *placer) windingDown(existing []*candidate) bool {
	return len(existing) > 0 && p.Job.Retired.Succeeded > 0 ||
		slices.ContainsFunc(existing, func(c *candidate) bool { return p.Job.Progress[c.Name].Succeeded > 0 })
}

// shareCompletions keeps the shares that exist, and finds clusters for the completions that none of them covers.
func (p *placer) shareCompletions(existing []*candidate) outcome {
	var kept []workv1alpha2.TargetCluster
	for _, c := range existing {
		if p.Job.Indexed {
			// Only an Indexed Job allows its completions to be edited.
			c.completions = ptr.To(*p.Job.Completions)
		}
		kept = append(kept, *c.current)
	}
	done := int64(p.retire(kept).Succeeded)
	remainder := int64(*p.Job.Completions) - done
	if p.Job.Indexed && remainder > 0 {
		remainder = int64(*p.Job.Completions)
	}
	remainder -= sum(existing, completionsOf)
	started := len(existing) > 0 || done > 0

	candidates := where(p.allowed, func(c *candidate) bool { return c.current != nil || p.eligible(c) && p.reachable(c) })
	p.weigh(candidates)
	candidates = where(candidates, func(c *candidate) bool { return c.current != nil || hasWeight(c) })

	var fresh []*candidate
	var waiting string
	if remainder > 0 || !started {
		if len(candidates) == 0 {
			return noClusterFit
		}
		open := where(candidates, p.drained)
		if byCapacity(&p.placement) && p.Replicas > 0 && !p.weighByCapacity(where(open, isNew)) {
			return outcome{}
		}
		takers, err := p.chooseNew(open, started)
		if err != nil && !started {
			return p.fail(workv1alpha2.ReasonUnschedulable, err.Error())
		}
		switch fresh = p.newShares(takers, existing, remainder); {
		case p.lacksCapacity && !started:
			return p.insufficientCapacity(candidates, count(p.Replicas, "pod"))
		case p.lacksCapacity:
			waiting = "no eligible cluster has enough free capacity"
		case len(fresh) == 0:
			existing, waiting = p.freeCluster(candidates, existing)
		}
	}

	shares := append(existing, fresh...)
	if byCapacity(&p.placement) {
		// Capacity decided the shares of completions, and from then on parallelism follows those shares.
		for _, c := range shares {
			c.weight = uint64(max(completionsOf(c), 1))
		}
	}
	p.balance(shares, len(fresh) > 0)
	if waiting == "" {
		for _, c := range candidates {
			if c.verdict.Rule != RuleJob {
				c.reject(RuleJob, "eligible, but the Job's completions are placed elsewhere")
			}
		}
	}
	for _, c := range shares {
		c.choose(RuleJob, "has a share of the Job's completions")
	}
	if waiting != "" {
		return outcome{workv1alpha2.ReasonUnschedulable, fmt.Sprintf("%s waiting: %s", count(remainder, "completion"), waiting)}
	}
	if len(shares) == 1 && p.single() {
		return p.chooseSingle(shares[0], candidates)
	}
	if len(shares) == 0 {
		return success("every completion was made on clusters that the Job has left")
	}
	return success("completions divided over " + count(len(shares), "cluster"))
}

// chooseNew returns the clusters that may get a new share.
func (p *placer) chooseNew(candidates []*candidate, started bool) ([]*candidate, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	if p.single() {
		return p.bestCluster(where(candidates, isNew)), nil
	}
	chosen, err := spread(candidates, p.bounds)
	existing := where(candidates, isCurrent)
	if started && (err != nil || len(where(chosen, isCurrent)) < len(existing)) {
		// Shares cannot move to meet a minGroups, and the Job must still complete, so only maxGroups applies.
		bounds := slices.Clone(p.bounds)
		for i := range bounds {
			bounds[i].min = 0
		}
		chosen, err = spread(candidates, bounds)
		chosen = fill(newTally(bounds, existing), where(chosen, isNew))
	}
	return where(chosen, isNew), err
}

// newShares divides completions among the takers in proportion to the parallelism that each will have, and
// returns those that got some.
func (p *placer) newShares(takers, existing []*candidate, completions int64) []*candidate {
	if len(takers) == 0 {
		return nil
	}
	parallelism := int64(p.Replicas) - total(where(existing, p.running))
	if p.Replicas == 0 {
		parallelism = completions
	}
	if parallelism = max(min(parallelism, completions), 1); p.Job.Indexed {
		parallelism = 1
	}
	// Groups that already have a share need no other.
	open := newTally(p.bounds, existing)
	bounds := slices.Clone(p.bounds)
	for i := range bounds {
		bounds[i].min = open.missing(i)
	}
	if !byCapacity(&p.placement) || p.Replicas == 0 {
		resize(takers, parallelism, bounds)
	} else {
		if p.Job.Indexed {
			takers = where(takers, func(c *candidate) bool { return c.capacity >= int64(p.Replicas) })
		}
		if p.lacksCapacity = totalCapacity(takers) < parallelism; p.lacksCapacity {
			return nil
		}
		p.distribute(takers, parallelism, bounds)
	}

	fresh := where(takers, hasReplicas)
	proportions := make([]*candidate, len(fresh))
	for i, c := range fresh {
		proportions[i] = &candidate{Cluster: c.Cluster, tieBreak: c.tieBreak, weight: uint64(c.replicas)}
	}
	give(proportions, completions, unlimited)
	for i, c := range fresh {
		c.completions = ptr.To(int32(proportions[i].replicas))
	}
	return fresh
}

// freeCluster handles completions that no cluster can take now. It gives up a finished share if that frees a cluster.
// It returns the shares that stay, and what the completions are waiting for.
func (p *placer) freeCluster(candidates, existing []*candidate) ([]*candidate, string) {
	const draining = "a cluster must first remove its earlier copy of the Job"
	soon, _ := p.chooseNew(candidates, true)
	// chooseNew has overwritten the verdicts, so they are set again.
	where(candidates, p.drained)
	if len(soon) > 0 {
		return existing, draining
	}
	succeeded := where(existing, func(c *candidate) bool {
		return !p.running(c) && int64(p.Job.Progress[c.Name].Succeeded) >= completionsOf(c)
	})
	useful := where(succeeded, func(c *candidate) bool {
		rule, _ := p.blocksNewCopy(c)
		return rule == "" && canTakeMore(c) && p.eligible(c)
	})
	if len(useful) == 0 && len(candidates) > len(existing) {
		// A maxGroups keeps the other candidates out, and giving up any share frees a place under it.
		useful = succeeded
	}
	if len(useful) == 0 {
		return existing, "every eligible cluster already has a share, which cannot grow; one must finish, or another cluster become eligible"
	}
	useful[0].reject(RuleJob, "still removing an earlier copy of the Job")
	return where(existing, func(c *candidate) bool { return c != useful[0] }), draining
}

// balance moves parallelism among the shares. A share that finishes causes no move, unless another has no parallelism.
func (p *placer) balance(shares []*candidate, changed bool) {
	parallelism := min(int64(p.Replicas), sum(shares, completionsOf))
	running := where(shares, p.running)
	finished := where(shares, func(c *candidate) bool { return !p.running(c) })
	starved := total(finished) > 0 && len(where(running, hasReplicas)) < len(running)
	if !changed && !p.Replan && !starved && total(shares) == parallelism {
		return
	}

	for _, c := range shares {
		if c.replicas = min(c.replicas, completionsOf(c)); !p.running(c) || p.Replan && c.ready && c.current != nil {
			c.replicas = 0
		}
	}
	take(running, take(running, total(running)-parallelism, one), none)
	left := parallelism - total(running)
	left = give(where(running, isReady), left, func(c *candidate) int64 { return min(completionsOf(c), 1) })
	left = give(where(running, isReady), left, completionsOf)
	left = give(where(running, isUnready), left, completionsOf)
	// Parallelism that no running share can use stays on finished ones, so that the total still reveals a later change.
	left = give(finished, left, func(c *candidate) int64 { return min(int64(c.current.Replicas), completionsOf(c)) })
	give(finished, left, completionsOf)
}

// running reports whether the cluster's share is still to finish. A report about an earlier copy does not count.
func (p *placer) running(c *candidate) bool {
	return c.current == nil || !p.Job.Progress[c.Name].Finished
}

func completionsOf(c *candidate) int64 {
	return int64(ptr.Deref(c.completions, 0))
}
