package scheduler

import (
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// reach is how far a search goes for room.
type reach int

const (
	// whenIdle pretends that nothing is reserved.
	whenIdle reach = iota
	// asIs takes what is free.
	asIs
	// byWaiting also takes what evicted Workloads are about to free.
	byWaiting
	// byPreempting also evicts.
	byPreempting
)

// search looks for a Workload's flavors. It changes nothing.
type search struct {
	queue *clusterQueue
	ask   *ask
	rank  *rank
	reach reach
	// short is what the last assign that failed was short of.
	short []shortfall
}

// plan is a way to fit a Workload.
type plan struct {
	// fewer is the number of pods that it does without.
	fewer int32
	// flavors has one for each part of each pod set.
	flavors []string
	bill    bill
	outlook
}

// outlook is what it takes to pay a bill.
type outlook struct {
	waits, borrows bool
	victims        []*entry
}

// run returns the plan with the most pods, or nil.
func (s *search) run() *plan {
	best, slack := s.assign(0), s.ask.slack()
	if best != nil || slack == 0 {
		return best
	}
	if best = s.assign(slack); best == nil {
		return nil
	}
	sort.Search(int(slack), func(fewer int) bool {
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
	var total bill
	for i := range s.ask.sets {
		set := &s.ask.sets[i]
		count := max(set.count-fewer, set.minCount)
		for j := range set.parts {
			p := &set.parts[j]
			s.short = s.short[:0]
			chosen := s.choose(set, count, p, total)
			if chosen == nil {
				return nil
			}
			flavors, total = append(flavors, chosen.flavor), p.addTo(total, chosen, count)
		}
	}
	result := &plan{fewer: fewer, flavors: flavors, bill: total}
	if s.reach != whenIdle {
		// The last choice that had to wait was checked against all before it, but not against those after it.
		var possible bool
		if result.outlook, possible = s.afford(total); !possible {
			s.noteAll(result)
			return nil
		}
	}
	return result
}

func (p *part) addTo(b bill, o *option, count int32) bill {
	for i, a := range o.accounts {
		b = b.with(a, p.perPod[i].times(count))
	}
	return b
}

// choose picks a part's flavor by the queue's flavorFungibility, given the bill of the parts before it.
func (s *search) choose(set *setAsk, count int32, p *part, before bill) *option {
	rules := &s.queue.fungibility
	stopsToBorrow, stopsToPreempt := rules.WhenCanBorrow != kueue.TryNextFlavor, rules.WhenCanPreempt == kueue.MayStopSearch
	// The first flavor that takes borrowing, preemption, and both.
	var borrowing, preempting, both *option
	for i := range p.options {
		o := &p.options[i]
		fits, borrows := s.weigh(set, count, p, o, before)
		if fits {
			if !borrows || stopsToBorrow {
				return o
			}
			if borrowing == nil {
				borrowing = o
			}
			continue
		}
		if s.reach < byWaiting {
			continue
		}
		switch outlook, possible := s.afford(p.addTo(slices.Clone(before), o, count)); {
		case !possible:
		case stopsToPreempt && (!outlook.borrows || stopsToBorrow):
			return o
		case outlook.borrows && s.prefersPreemption():
			if both == nil {
				both = o
			}
		case preempting == nil:
			preempting = o
		}
	}
	ranked := [...]*option{borrowing, preempting, both}
	if s.prefersPreemption() {
		ranked[0], ranked[1] = preempting, borrowing
	}
	if i := slices.IndexFunc(ranked[:], func(o *option) bool { return o != nil }); i >= 0 {
		return ranked[i]
	}
	return nil
}

func (s *search) prefersPreemption() bool {
	return ptr.Deref(s.queue.fungibility.Preference, "") == kueue.PreemptionOverBorrowing
}

// weigh compares a part with what is free in one flavor, and notes what is short.
func (s *search) weigh(set *setAsk, count int32, p *part, o *option, before bill) (fits, borrows bool) {
	fits = true
	for i, a := range o.accounts {
		need := p.perPod[i].times(count)
		if need.isZero() {
			continue
		}
		earlier := before.on(a)
		total, room := need.plus(earlier), a.available()
		if s.reach == whenIdle {
			room = a.free(idle)
		} else if a.used[now].plus(total).exceeds(a.nominal) {
			borrows = true
		}
		if total.exceeds(room) {
			fits = false
			s.short = append(s.short, shortfall{
				set: set, count: count, slot: a.slot, need: need, earlier: earlier, lack: total.minus(room),
				never: s.reach == whenIdle, promised: s.reach != whenIdle && a.free(now).exceeds(room),
			})
		}
	}
	return fits, borrows
}

// noteAll notes what the flavors of a plan are short of.
func (s *search) noteAll(of *plan) {
	var before bill
	s.short = s.short[:0]
	of.each(s.ask, func(set *setAsk, count int32, p *part, o *option) {
		s.weigh(set, count, p, o, before)
		before = p.addTo(before, o, count)
	})
}

// afford says what it takes to pay a bill, if that is within reach.
func (s *search) afford(b bill) (outlook, bool) {
	switch fitsLater := b.fits(later); {
	case fitsLater && b.fits(now):
		return outlook{borrows: b.borrows(now)}, true
	case fitsLater:
		return outlook{waits: true, borrows: b.borrows(later)}, s.reach >= byWaiting
	case s.reach == byPreempting:
		return s.preempt(b)
	}
	return outlook{}, false
}

// each visits the parts of an ask with the flavors that the plan gives them.
func (pl *plan) each(a *ask, visit func(set *setAsk, count int32, p *part, o *option)) {
	flavors := pl.flavors
	for i := range a.sets {
		set := &a.sets[i]
		for j := range set.parts {
			p := &set.parts[j]
			chosen := slices.IndexFunc(p.options, func(o option) bool { return o.flavor == flavors[0] })
			visit(set, max(set.count-pl.fewer, set.minCount), p, &p.options[chosen])
			flavors = flavors[1:]
		}
	}
}

func (pl *plan) admission(queue string, a *ask) *kueue.Admission {
	admission := &kueue.Admission{ClusterQueue: queue, PodSetAssignments: make([]kueue.PodSetAssignment, len(a.sets))}
	assignments := map[*setAsk]*kueue.PodSetAssignment{}
	for i := range a.sets {
		set := &a.sets[i]
		admission.PodSetAssignments[i] = kueue.PodSetAssignment{Name: set.name, Count: new(max(set.count-pl.fewer, set.minCount))}
		assignments[set] = &admission.PodSetAssignments[i]
	}
	pl.each(a, func(set *setAsk, count int32, p *part, o *option) {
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
