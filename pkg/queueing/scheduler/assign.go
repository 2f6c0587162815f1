package scheduler

import (
	"cmp"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// fitMode says which quota a search may use.
type fitMode int

const (
	// fitWhenIdle assumes that nothing is reserved.
	fitWhenIdle fitMode = iota
	// fitNow takes what is free.
	fitNow
	// fitAfterEvictions also takes what evicted Workloads are about to free.
	fitAfterEvictions
	// fitByPreempting also evicts.
	fitByPreempting
)

// search looks for a Workload's flavors. It changes nothing.
type search struct {
	queue        *clusterQueue
	quotaRequest *quotaRequest
	rank         *rank
	fitMode      fitMode
	// short is what the last failed assign lacked.
	short []shortfall
}

// plan is a way to fit a Workload.
type plan struct {
	// fewer is the number of pods that it does without.
	fewer int32
	// flavors has one item for each groupRequest of each pod set.
	flavors    []string
	quotaUsage quotaUsage
	fitResult
}

// fitResult says whether a Workload must wait, borrow or preempt to fit.
type fitResult struct {
	waits, borrows bool
	victims        []*entry
}

// run returns the plan with the most pods, or nil.
func (s *search) run() *plan {
	best, optionalPods := s.assign(0), s.quotaRequest.optionalPods()
	if best != nil || optionalPods == 0 {
		return best
	}
	if best = s.assign(optionalPods); best == nil {
		return nil
	}
	sort.Search(int(optionalPods), func(fewer int) bool {
		p := s.assign(int32(fewer))
		if p != nil {
			best = p
		}
		return p != nil
	})
	return best
}

// assign gives each pod set a flavor of each resource group that it needs, or returns nil.
func (s *search) assign(fewer int32) *plan {
	var flavors []string
	var total quotaUsage
	for i := range s.quotaRequest.sets {
		set := &s.quotaRequest.sets[i]
		count := max(set.count-fewer, set.minCount)
		for j := range set.groupRequests {
			p := &set.groupRequests[j]
			s.short = s.short[:0]
			chosen := s.choose(set, count, p, total)
			if chosen == nil {
				return nil
			}
			flavors, total = append(flavors, chosen.flavor), p.addTo(total, chosen, count)
		}
	}
	result := &plan{fewer: fewer, flavors: flavors, quotaUsage: total}
	if s.fitMode != fitWhenIdle {
		// The last choice that had to wait was checked against all before it, but not against those after it.
		var possible bool
		if result.fitResult, possible = s.tryFit(total); !possible {
			s.recordShortfalls(result)
			return nil
		}
	}
	return result
}

func (p *groupRequest) addTo(b quotaUsage, o *flavorOption, count int32) quotaUsage {
	for i, a := range o.accounts {
		b = b.with(a, p.perPod[i].times(count))
	}
	return b
}

// choose picks the flavor of one resource group by the queue's flavorFungibility, given the usage of those before it.
func (s *search) choose(set *podSetRequest, count int32, p *groupRequest, before quotaUsage) *flavorOption {
	rules := &s.queue.fungibility
	stopsToBorrow, stopsToPreempt := rules.WhenCanBorrow != kueue.TryNextFlavor, rules.WhenCanPreempt == kueue.MayStopSearch
	// The first flavor that takes borrowing, preemption, and both.
	var borrowing, preempting, both *flavorOption
	for i := range p.options {
		o := &p.options[i]
		fits, borrows := s.compareWithFree(set, count, p, o, before)
		if fits {
			if !borrows || stopsToBorrow {
				return o
			}
			borrowing = cmp.Or(borrowing, o)
			continue
		}
		if s.fitMode < fitAfterEvictions {
			continue
		}
		switch fitResult, possible := s.tryFit(p.addTo(slices.Clone(before), o, count)); {
		case !possible:
		case stopsToPreempt && (!fitResult.borrows || stopsToBorrow):
			return o
		case fitResult.borrows && s.prefersPreemption():
			both = cmp.Or(both, o)
		default:
			preempting = cmp.Or(preempting, o)
		}
	}
	if s.prefersPreemption() {
		return cmp.Or(preempting, borrowing, both)
	}
	return cmp.Or(borrowing, preempting, both)
}

func (s *search) prefersPreemption() bool {
	return ptr.Deref(s.queue.fungibility.Preference, "") == kueue.PreemptionOverBorrowing
}

// compareWithFree compares a request with what is free in one flavor, and records what is short.
func (s *search) compareWithFree(set *podSetRequest, count int32, p *groupRequest, o *flavorOption, before quotaUsage) (fits, borrows bool) {
	fits = true
	for i, a := range o.accounts {
		need := p.perPod[i].times(count)
		if need.isZero() {
			continue
		}
		earlier := before.on(a)
		total, capacity := need.plus(earlier), a.available()
		if s.fitMode == fitWhenIdle {
			capacity = a.free(idle)
		} else if a.used[now].plus(total).exceeds(a.nominal) {
			borrows = true
		}
		if total.exceeds(capacity) {
			fits = false
			s.short = append(s.short, shortfall{
				set: set, count: count, flavorResource: a.flavorResource, need: need, earlier: earlier, lack: total.minus(capacity),
				neverFit: s.fitMode == fitWhenIdle, earmarked: s.fitMode != fitWhenIdle && a.free(now).exceeds(capacity),
			})
		}
	}
	return fits, borrows
}

// recordShortfalls records what the flavors of a plan are short of.
func (s *search) recordShortfalls(of *plan) {
	var before quotaUsage
	s.short = s.short[:0]
	of.each(s.quotaRequest, func(set *podSetRequest, count int32, p *groupRequest, o *flavorOption) {
		s.compareWithFree(set, count, p, o, before)
		before = p.addTo(before, o, count)
	})
}

// tryFit reports whether the usage fits in the search's mode, and how.
func (s *search) tryFit(b quotaUsage) (fitResult, bool) {
	switch fitsLater := b.fits(later); {
	case fitsLater && b.fits(now):
		return fitResult{borrows: b.borrows(now)}, true
	case fitsLater:
		return fitResult{waits: true, borrows: b.borrows(later)}, s.fitMode >= fitAfterEvictions
	case s.fitMode == fitByPreempting:
		return s.preempt(b)
	}
	return fitResult{}, false
}

// each visits the groupRequests of a request with the flavors that the plan gives them.
func (pl *plan) each(a *quotaRequest, visit func(set *podSetRequest, count int32, p *groupRequest, o *flavorOption)) {
	flavors := pl.flavors
	for i := range a.sets {
		set := &a.sets[i]
		for j := range set.groupRequests {
			p := &set.groupRequests[j]
			chosen := slices.IndexFunc(p.options, func(o flavorOption) bool { return o.flavor == flavors[0] })
			visit(set, max(set.count-pl.fewer, set.minCount), p, &p.options[chosen])
			flavors = flavors[1:]
		}
	}
}

func (pl *plan) admission(queue string, a *quotaRequest) *kueue.Admission {
	admission := &kueue.Admission{ClusterQueue: queue, PodSetAssignments: make([]kueue.PodSetAssignment, len(a.sets))}
	assignments := map[*podSetRequest]*kueue.PodSetAssignment{}
	for i := range a.sets {
		set := &a.sets[i]
		admission.PodSetAssignments[i] = kueue.PodSetAssignment{Name: set.name, Count: new(max(set.count-pl.fewer, set.minCount))}
		assignments[set] = &admission.PodSetAssignments[i]
	}
	pl.each(a, func(set *podSetRequest, count int32, p *groupRequest, o *flavorOption) {
		assignment := assignments[set]
		if assignment.Flavors == nil {
			assignment.Flavors, assignment.ResourceUsage = map[corev1.ResourceName]string{}, corev1.ResourceList{}
		}
		for i, name := range p.resources {
			assignment.Flavors[name], assignment.ResourceUsage[name] = o.flavor, p.perPod[i].times(count).quantity(name)
		}
	})
	return admission
}
