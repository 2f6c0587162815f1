package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	kueue "github.com/flotilla-federation/flotilla/pkg/apis/external/kueue/v1beta2"
	"github.com/flotilla-federation/flotilla/pkg/queueing/workload"
)

// cohort is the ClusterQueues that share quota. A queue in no cohort has a nameless one to itself.
type cohort struct {
	name    string
	members []*clusterQueue
	pools   map[flavorResource]*pool
}

func compareCohorts(a, b *cohort) int { return compareQueues(a.members[0], b.members[0]) }

func compareQueues(a, b *clusterQueue) int { return cmp.Compare(a.name, b.name) }

func (c *cohort) preempting() bool {
	return slices.ContainsFunc(c.members, func(q *clusterQueue) bool { return len(q.preemptors) > 0 })
}

// join adds what an account lends, and what it takes, to the cohort's pool.
func (c *cohort) join(a *account) {
	if c.pools[a.flavorResource] == nil {
		c.pools[a.flavorResource] = &pool{}
	}
	a.pool = c.pools[a.flavorResource]
	a.pool.size = a.pool.size.plus(a.nominal.minus(a.guaranteed))
	for h, used := range a.used {
		a.pool.taken[h] = a.pool.taken[h].plus(used.above(a.guaranteed))
	}
}

// clusterQueue exists as long as anything refers to it, with or without its object.
type clusterQueue struct {
	name   string
	object *kueue.ClusterQueue
	rules
	cohort   *cohort
	locals   sets.Set[*localQueue]
	accounts map[flavorResource]*account

	// holders are in the order of compareVictims.
	holders  []*entry
	admitted int32
	evicted  sets.Set[*entry]
	// deferredVictims are the victims that the last round chose but could not evict yet.
	deferredVictims []*entry

	pending int32
	classes map[string]*class
	// blocker is the head of a StrictFIFO queue that the last round stopped at.
	blocker *rank
	// preemptors had quota earmarked by the last round, and earmarked have it from the current one.
	preemptors sets.Set[*entry]
	earmarked  []*entry
	// unexplained wait for a round to give them a reason.
	unexplained sets.Set[*entry]
}

// rules is a ClusterQueue's spec, resolved against the flavors and checks that exist.
type rules struct {
	active      metav1.Condition
	selector    labels.Selector
	groups      []group
	strict      bool
	fungibility kueue.FlavorFungibility
	preemption  kueue.Preemption
}

type group struct {
	resources []corev1.ResourceName
	flavors   []*kueue.ResourceFlavor
	labelKeys sets.Set[string]
}

func (q *clusterQueue) isActive() bool { return q.active.Status == metav1.ConditionTrue }

func (q *clusterQueue) account(in flavorResource) *account {
	a := q.accounts[in]
	if a == nil {
		a = &account{flavorResource: in}
		q.accounts[in] = a
		q.cohort.join(a)
	}
	return a
}

// setQuotas copies the quotas from the spec. The cohort's pools must then be rebuilt.
func (q *clusterQueue) setQuotas() {
	for _, a := range q.accounts {
		a.nominal, a.guaranteed, a.limit = amount{}, amount{}, amount{}
	}
	if q.object == nil {
		return
	}
	for _, g := range q.object.Spec.ResourceGroups {
		for _, flavor := range g.Flavors {
			for _, quota := range flavor.Resources {
				a := q.account(flavorResource{flavor.Name, quota.Name})
				a.nominal, a.limit = amountOf(quota.NominalQuota), unlimited
				if quota.BorrowingLimit != nil {
					a.limit = a.nominal.plus(amountOf(*quota.BorrowingLimit))
				}
				if quota.LendingLimit != nil {
					a.guaranteed = a.nominal.above(amountOf(*quota.LendingLimit))
				}
			}
		}
	}
}

func (s *State) rulesOf(q *kueue.ClusterQueue) rules {
	if q == nil {
		return rules{}
	}
	r := rules{
		strict:      q.Spec.QueueingStrategy == kueue.StrictFIFO,
		fungibility: ptr.Deref(q.Spec.FlavorFungibility, kueue.FlavorFungibility{}),
		preemption:  ptr.Deref(q.Spec.Preemption, kueue.Preemption{}),
	}
	var err error
	if r.selector, err = metav1.LabelSelectorAsSelector(q.Spec.NamespaceSelector); err != nil {
		r.selector = labels.Nothing()
	}
	var missingFlavors, badChecks []string
	for _, spec := range q.Spec.ResourceGroups {
		g := group{resources: spec.CoveredResources, labelKeys: sets.New[string]()}
		for _, quotas := range spec.Flavors {
			if flavor := s.flavors[quotas.Name]; flavor != nil {
				g.flavors = append(g.flavors, flavor)
				g.labelKeys.Insert(slices.Collect(maps.Keys(flavor.Spec.NodeLabels))...)
			} else {
				missingFlavors = append(missingFlavors, fmt.Sprintf("ResourceFlavor %s does not exist", quotas.Name))
			}
		}
		r.groups = append(r.groups, g)
	}
	for _, rule := range workload.CheckRules(q) {
		if active, exists := s.checks[rule.Name]; !exists {
			badChecks = append(badChecks, fmt.Sprintf("AdmissionCheck %s does not exist", rule.Name))
		} else if !active {
			badChecks = append(badChecks, fmt.Sprintf("AdmissionCheck %s is not active", rule.Name))
		}
	}
	switch {
	case q.DeletionTimestamp != nil:
		r.active = inactive("Terminating", "it is being deleted")
	case workload.Stopped(q.Spec.StopPolicy):
		r.active = inactive("Stopped", "its stopPolicy is "+string(*q.Spec.StopPolicy))
	case len(missingFlavors) > 0:
		r.active = inactive("FlavorNotFound", clauses(missingFlavors))
	case len(badChecks) > 0:
		r.active = inactive("CheckNotFoundOrInactive", clauses(badChecks))
	default:
		r.active = ready
	}
	return r
}

const cannotAdmit = "Cannot admit Workloads: "

var ready = metav1.Condition{Type: kueue.Active, Status: metav1.ConditionTrue, Reason: "Ready", Message: "Can admit Workloads"}

func inactive(reason, why string) metav1.Condition {
	return metav1.Condition{Type: kueue.Active, Status: metav1.ConditionFalse, Reason: reason, Message: cannotAdmit + why}
}

// localQueue exists as long as anything refers to it, with or without its object.
type localQueue struct {
	key    types.NamespacedName
	object *kueue.LocalQueue
	// queue is set if object is.
	queue *clusterQueue

	waiting             sets.Set[*entry]
	reserving, admitted int32
	use                 map[flavorResource]localUse
}

type localUse struct{ reserved, admitted amount }

func (l *localQueue) stopped() bool { return workload.Stopped(l.object.Spec.StopPolicy) }

// active returns the Active condition of a queue that exists.
func (l *localQueue) active() metav1.Condition {
	switch q := l.queue; {
	case l.stopped():
		return inactive("Stopped", fmt.Sprintf("LocalQueue %s has the stopPolicy %s", l.key.Name, *l.object.Spec.StopPolicy))
	case q.object == nil:
		return inactive("ClusterQueueDoesNotExist", fmt.Sprintf("ClusterQueue %s does not exist", q.name))
	case !q.isActive():
		return inactive("ClusterQueueIsInactive", fmt.Sprintf("ClusterQueue %s is inactive: %s", q.name, strings.TrimPrefix(q.active.Message, cannotAdmit)))
	}
	return ready
}
