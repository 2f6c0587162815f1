package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// shape is the waiting Workloads of a ClusterQueue that ask for the same. If one does not fit, then neither do those
// behind it, which may preempt no more than it may. So the cost of a round follows the number of shapes.
type shape struct {
	key string
	ask
	members heap[*entry]
	// never says why it would not fit even in an idle cohort.
	never string

	// stuck is the member that the last round set aside, with all behind it, and short is what it lacked.
	stuck *rank
	short []shortfall
}

// ask is a Workload's demand in the terms of one ClusterQueue.
type ask struct {
	sets []setAsk
	// refusal is an obstacle that no amount of quota removes.
	refusal string
	// foreign is set if the obstacle is the namespace. Such a Workload blocks nobody.
	foreign bool
	// harried is part of the shape as it narrows whom the Workload may evict.
	harried bool
}

type setAsk struct {
	name            string
	count, minCount int32
	parts           []part
}

// part is what a pod asks of one resource group.
type part struct {
	resources []corev1.ResourceName
	perPod    []amount
	// options are the flavors that the pod can run on.
	options []option
}

type option struct {
	flavor string
	// accounts are in the order of the part's resources.
	accounts []*account
}

// askOf returns what w asks of q, which is active.
func (s *State) askOf(w *kueue.Workload, q *clusterQueue) ask {
	ns := s.namespace(w.Namespace)
	// Until a namespace's labels are known, a selector by their absence must not take it in.
	if !q.selector.Empty() && (!ns.exists || !q.selector.Matches(labels.Set(ns.labels))) {
		return ask{foreign: true, refusal: fmt.Sprintf("namespace %s does not match the namespaceSelector of ClusterQueue %s", w.Namespace, q.name)}
	}
	a := ask{harried: harried(w)}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		requests, err := podDemand(&set.Template.Spec, ns.ranges)
		if err != nil {
			return ask{refusal: fmt.Sprintf("in pod set %q, %v", set.Name, err)}
		}
		count := podsLeft(w, set)
		parts, refusals := q.partsOf(&set.Template.Spec, requests, count)
		if len(refusals) > 0 {
			return ask{refusal: fmt.Sprintf("pod set %q %s", set.Name, clauses(refusals))}
		}
		a.sets = append(a.sets, setAsk{set.Name, count, min(max(ptr.Deref(set.MinCount, count), 1), count), parts})
	}
	return a
}

// partsOf divides a pod's requests among the resource groups, or says why it cannot.
func (q *clusterQueue) partsOf(pod *corev1.PodSpec, requests corev1.ResourceList, count int32) (parts []part, refusals []string) {
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		switch total := amountOf(requests[name]).times(count); {
		case !countless.exceeds(total):
			refusals = append(refusals, fmt.Sprintf("needs more %s than any quota can hold", name))
		case !total.isZero() && !slices.ContainsFunc(q.groups, func(g group) bool { return slices.Contains(g.resources, name) }):
			refusals = append(refusals, fmt.Sprintf("needs %s %s, for which ClusterQueue %s has no quota", total.text(name), name, q.name))
		}
	}
	for _, g := range q.groups {
		var p part
		for _, name := range g.resources {
			if name == corev1.ResourcePods {
				p.resources, p.perPod = append(p.resources, name), append(p.perPod, onePod)
			} else if request, set := requests[name]; set {
				p.resources, p.perPod = append(p.resources, name), append(p.perPod, amountOf(request))
			}
		}
		if len(p.resources) == 0 {
			continue
		}
		var mismatches []string
		for _, flavor := range g.flavors {
			if why := mismatch(pod, flavor, g.labelKeys); why != "" {
				mismatches = append(mismatches, why)
				continue
			}
			o := option{flavor: flavor.Name}
			for _, name := range p.resources {
				o.accounts = append(o.accounts, q.account(slot{flavor.Name, name}))
			}
			p.options = append(p.options, o)
		}
		if len(p.options) == 0 {
			refusals = append(refusals, mismatches...)
		}
		parts = append(parts, p)
	}
	return parts, refusals
}

// fingerprint is equal for asks of one ClusterQueue that are.
func (a *ask) fingerprint() string {
	var b strings.Builder
	fmt.Fprint(&b, a.harried, a.refusal)
	for _, set := range a.sets {
		fmt.Fprintf(&b, "\n%q %d %d", set.name, set.count, set.minCount)
		for _, p := range set.parts {
			for i, name := range p.resources {
				fmt.Fprintf(&b, " %s=%d:%d", name, p.perPod[i].hi, p.perPod[i].lo)
			}
			for _, o := range p.options {
				b.WriteString(" @" + o.flavor)
			}
		}
	}
	return b.String()
}

// slack returns how many pods a Workload can do without. Only one of its pod sets has a minCount.
func (a *ask) slack() (pods int32) {
	for _, set := range a.sets {
		pods = max(pods, set.count-set.minCount)
	}
	return pods
}

// shapeOf finds or makes the shape of an ask.
func (q *clusterQueue) shapeOf(a ask) *shape {
	key := a.fingerprint()
	sh := q.shapes[key]
	if sh == nil {
		sh = &shape{key: key, ask: a, never: q.neverFits(&a)}
		sh.members = heap[*entry]{
			before: func(a, b *entry) bool { return a.rank.compare(&b.rank) < 0 },
			moved:  func(e *entry, index int) { e.index = index },
		}
		q.shapes[key] = sh
	}
	return sh
}

// neverFits says why an ask would not fit even in an idle cohort, or nothing.
func (q *clusterQueue) neverFits(a *ask) string {
	if trial := (search{queue: q, ask: a, reach: whenIdle}); trial.assign(a.slack()) == nil {
		return describe(trial.short, q)
	}
	return a.refusal
}
