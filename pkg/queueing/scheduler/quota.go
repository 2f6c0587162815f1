package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// horizon is a point in time at which quota is counted.
type horizon int

const (
	// now counts every reservation.
	now horizon = iota
	// later is when the evicted Workloads have released their quota and their preemptors have it. A reservation must
	// fit both now and later, which keeps a preemptor's quota for it. Each round recomputes it.
	later
	// idle is when nothing is reserved.
	idle
	horizons
)

// flavorResource is the unit in which quota is given.
type flavorResource struct {
	flavor   string
	resource corev1.ResourceName
}

// pool is what the ClusterQueues of a cohort lend of one flavor and resource.
type pool struct {
	size  amount
	taken [horizons]amount
}

// account is one ClusterQueue's quota and usage of one flavor and resource.
type account struct {
	flavorResource
	pool *pool
	// guaranteed is the part of nominal that is not lent, and limit is nominal plus all that may be borrowed.
	nominal, guaranteed, limit amount

	used [horizons]amount
	// earmarked is the part of used[later] that is not reserved yet.
	earmarked amount
	admitted  amount
}

func (a *account) free(h horizon) amount {
	return a.guaranteed.above(a.used[h]).plus(a.pool.size.above(a.pool.taken[h])).atMost(a.limit.above(a.used[h]))
}

// available is what can be reserved.
func (a *account) available() amount { return a.free(now).atMost(a.free(later)) }

func (a *account) setUsed(h horizon, used amount) {
	a.pool.taken[h] = a.pool.taken[h].minus(a.used[h].above(a.guaranteed)).plus(used.above(a.guaranteed))
	a.used[h] = used
}

// usageItem is an amount of one account.
type usageItem struct {
	account *account
	amount  amount
}

// quotaUsage is what a Workload uses, with at most one item for each account.
type quotaUsage []usageItem

func (b quotaUsage) on(a *account) amount {
	for _, c := range b {
		if c.account == a {
			return c.amount
		}
	}
	return amount{}
}

// with adds to b in place.
func (b quotaUsage) with(a *account, n amount) quotaUsage {
	if n.isZero() {
		return b
	}
	if i := slices.IndexFunc(b, func(c usageItem) bool { return c.account == a }); i >= 0 {
		b[i].amount = b[i].amount.plus(n)
		return b
	}
	return append(b, usageItem{a, n})
}

func (b quotaUsage) addAt(h horizon) {
	for _, c := range b {
		c.account.setUsed(h, c.account.used[h].plus(c.amount))
	}
}

func (b quotaUsage) subtractAt(h horizon) {
	for _, c := range b {
		c.account.setUsed(h, c.account.used[h].minus(c.amount))
	}
}

func (b quotaUsage) fits(h horizon) bool {
	return !slices.ContainsFunc(b, func(c usageItem) bool { return c.amount.exceeds(c.account.free(h)) })
}

// borrows reports whether b would take its queue above a nominal quota.
func (b quotaUsage) borrows(h horizon) bool {
	return slices.ContainsFunc(b, func(c usageItem) bool { return c.account.used[h].plus(c.amount).exceeds(c.account.nominal) })
}
