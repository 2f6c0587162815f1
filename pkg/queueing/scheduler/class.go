package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
)

// class holds the waiting Workloads of a ClusterQueue that request the same. If one does not fit, then neither do those
// behind it, which may preempt no more than it may. So the cost of a round follows the number of classes.
type class struct {
	key string
	quotaRequest
	members heap[*entry]
	// neverFit says why it would not fit even in an idle cohort.
	neverFit string

	// firstUnfit is the first member that did not fit in the last round, and short is what it lacked.
	firstUnfit *rank
	short      []shortfall
}

// quotaRequest is a Workload's demand in the terms of one ClusterQueue.
type quotaRequest struct {
	sets []podSetRequest
	// rejection is a reason not to admit it that no amount of quota removes.
	rejection string
	// wrongNamespace is set if that reason is the namespaceSelector. Such a Workload blocks no other.
	wrongNamespace bool
	// oftenPreempted is part of the class, since it narrows which Workloads may be evicted.
	oftenPreempted bool
}

type podSetRequest struct {
	name            string
	count, minCount int32
	groupRequests   []groupRequest
}

// groupRequest is what a pod asks of one resource group.
type groupRequest struct {
	resources []corev1.ResourceName
	perPod    []amount
	// options are the flavors that the pod can run on.
	options []flavorOption
}

type flavorOption struct {
	flavor string
	// accounts are in the order of the part's resources.
	accounts []*account
}

// requestOf returns what w asks of q, which is active.
func (s *State) requestOf(w *kueue.Workload, q *clusterQueue) quotaRequest {
	ns := s.namespace(w.Namespace)
	// Until a namespace's labels are known, a selector that tests for their absence must not match it.
	if !q.selector.Empty() && (!ns.exists || !q.selector.Matches(labels.Set(ns.labels))) {
		return quotaRequest{wrongNamespace: true, rejection: fmt.Sprintf("namespace %s does not match the namespaceSelector of ClusterQueue %s", w.Namespace, q.name)}
	}
	a := quotaRequest{oftenPreempted: oftenPreempted(w)}
	for i := range w.Spec.PodSets {
		set := &w.Spec.PodSets[i]
		requests, err := podDemand(&set.Template.Spec, ns.ranges)
		if err != nil {
			return quotaRequest{rejection: fmt.Sprintf("in pod set %q, %v", set.Name, err)}
		}
		count := podsLeft(w, set)
		groupRequests, rejections := q.groupRequestsOf(&set.Template.Spec, requests, count)
		if len(rejections) > 0 {
			return quotaRequest{rejection: fmt.Sprintf("pod set %q %s", set.Name, clauses(rejections))}
		}
		a.sets = append(a.sets, podSetRequest{set.Name, count, min(max(ptr.Deref(set.MinCount, count), 1), count), groupRequests})
	}
	return a
}

// groupRequestsOf divides a pod's requests among the resource groups, or says why it cannot.
func (q *clusterQueue) groupRequestsOf(pod *corev1.PodSpec, requests corev1.ResourceList, count int32) (groupRequests []groupRequest, rejections []string) {
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		switch total := amountOf(requests[name]).times(count); {
		case !maxAmount.exceeds(total):
			rejections = append(rejections, fmt.Sprintf("needs more %s than any quota can hold", name))
		case !total.isZero() && !slices.ContainsFunc(q.groups, func(g group) bool { return slices.Contains(g.resources, name) }):
			rejections = append(rejections, fmt.Sprintf("needs %s %s, for which ClusterQueue %s has no quota", total.text(name), name, q.name))
		}
	}
	for _, g := range q.groups {
		var p groupRequest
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
			o := flavorOption{flavor: flavor.Name}
			for _, name := range p.resources {
				o.accounts = append(o.accounts, q.account(flavorResource{flavor.Name, name}))
			}
			p.options = append(p.options, o)
		}
		if len(p.options) == 0 {
			rejections = append(rejections, mismatches...)
		}
		groupRequests = append(groupRequests, p)
	}
	return groupRequests, rejections
}

// fingerprint is equal for equal requests to one ClusterQueue.
func (a *quotaRequest) fingerprint() string {
	var b strings.Builder
	fmt.Fprint(&b, a.oftenPreempted, a.rejection)
	for _, set := range a.sets {
		fmt.Fprintf(&b, "\n%q %d %d", set.name, set.count, set.minCount)
		for _, p := range set.groupRequests {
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

// optionalPods returns how many pods a Workload can do without. Only one of its pod sets has a minCount.
func (a *quotaRequest) optionalPods() (pods int32) {
	for _, set := range a.sets {
		pods = max(pods, set.count-set.minCount)
	}
	return pods
}

// classOf finds or creates the class of a request.
func (q *clusterQueue) classOf(a quotaRequest) *class {
	key := a.fingerprint()
	cl := q.classes[key]
	if cl == nil {
		cl = &class{key: key, quotaRequest: a, neverFit: q.neverFits(&a)}
		cl.members = heap[*entry]{
			before: func(a, b *entry) bool { return a.rank.compare(&b.rank) < 0 },
			moved:  func(e *entry, index int) { e.index = index },
		}
		q.classes[key] = cl
	}
	return cl
}

// neverFits says why a request would not fit even in an idle cohort, or returns nothing.
func (q *clusterQueue) neverFits(a *quotaRequest) string {
	if trial := (search{queue: q, quotaRequest: a, fitMode: fitWhenIdle}); trial.assign(a.optionalPods()) == nil {
		return describe(trial.short, q)
	}
	return a.rejection
}

// mismatch says why a pod cannot run on a flavor's nodes, or nothing. Of what the pod selects, only the label keys of
// the flavor's resource group count.
func mismatch(pod *corev1.PodSpec, flavor *kueue.ResourceFlavor, keys sets.Set[string]) string {
	repels := func(t *corev1.Taint) bool {
		return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
	}
	tolerations := slices.Concat(pod.Tolerations, flavor.Spec.Tolerations)
	if taint, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, flavor.Spec.NodeTaints, tolerations, repels, true); found {
		return fmt.Sprintf("does not tolerate the taint %s of flavor %s", taint.ToString(), flavor.Name)
	}
	for _, key := range slices.Sorted(maps.Keys(pod.NodeSelector)) {
		if value, set := flavor.Spec.NodeLabels[key]; keys.Has(key) && (!set || value != pod.NodeSelector[key]) {
			return fmt.Sprintf("selects nodes with %s=%s, which flavor %s does not have", key, pod.NodeSelector[key], flavor.Name)
		}
	}
	if terms := requiredTerms(pod, keys); len(terms) > 0 {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: flavor.Spec.NodeLabels}}
		switch matches, err := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms}).Match(node); {
		case err != nil:
			return fmt.Sprintf("has a node affinity that is not valid (%.200s)", err)
		case !matches:
			return fmt.Sprintf("has a node affinity that flavor %s does not match", flavor.Name)
		}
	}
	return ""
}

// requiredTerms returns a pod's required node affinity cut down to some keys, or nil if that allows any node.
func requiredTerms(pod *corev1.PodSpec, keys sets.Set[string]) []corev1.NodeSelectorTerm {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var terms []corev1.NodeSelectorTerm
	for _, term := range pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		guaranteed := slices.DeleteFunc(slices.Clone(term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool { return !keys.Has(r.Key) })
		if len(guaranteed) == 0 {
			return nil
		}
		terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: guaranteed})
	}
	return terms
}
