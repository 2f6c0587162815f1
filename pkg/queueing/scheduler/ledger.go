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
	// later is when the evicted have left and those who wait for that have moved in. A reservation must fit at both
	// times, which keeps a preemptor's room for it. Each round works it out anew.
	later
	// idle is when nothing is reserved.
	idle
	horizons
)

// slot is what quota is given in.
type slot struct {
	flavor   string
	resource corev1.ResourceName
}

// pool is what the members of a cohort lend of one slot.
type pool struct {
	size  amount
	drawn [horizons]amount
}

// account is one ClusterQueue's quota and use of one slot.
type account struct {
	slot
	pool *pool
	// kept is the part of nominal that is not lent, and limit is nominal plus all that may be borrowed.
	nominal, kept, limit amount

	used [horizons]amount
	// promised is the part of used[later] that is not reserved yet.
	promised amount
	admitted amount
}

func (a *account) free(h horizon) amount {
	return a.kept.above(a.used[h]).plus(a.pool.size.above(a.pool.drawn[h])).atMost(a.limit.above(a.used[h]))
}

// available is what can be reserved.
func (a *account) available() amount { return a.free(now).atMost(a.free(later)) }

func (a *account) setUsed(h horizon, used amount) {
	a.pool.drawn[h] = a.pool.drawn[h].minus(a.used[h].above(a.kept)).plus(used.above(a.kept))
	a.used[h] = used
}

// charge is an amount on an account.
type charge struct {
	account *account
	amount  amount
}

// bill has at most one charge for each account.
type bill []charge

func (b bill) on(a *account) amount {
	for _, c := range b {
		if c.account == a {
			return c.amount
		}
	}
	return amount{}
}

// with adds to b in place.
func (b bill) with(a *account, n amount) bill {
	if n.isZero() {
		return b
	}
	if i := slices.IndexFunc(b, func(c charge) bool { return c.account == a }); i >= 0 {
		b[i].amount = b[i].amount.plus(n)
		return b
	}
	return append(b, charge{a, n})
}

func (b bill) debit(h horizon) {
	for _, c := range b {
		c.account.setUsed(h, c.account.used[h].plus(c.amount))
	}
}

func (b bill) credit(h horizon) {
	for _, c := range b {
		c.account.setUsed(h, c.account.used[h].minus(c.amount))
	}
}

func (b bill) fits(h horizon) bool {
	return !slices.ContainsFunc(b, func(c charge) bool { return c.amount.exceeds(c.account.free(h)) })
}

// borrows reports whether b would take its queue above a nominal quota.
func (b bill) borrows(h horizon) bool {
	return slices.ContainsFunc(b, func(c charge) bool { return c.account.used[h].plus(c.amount).exceeds(c.account.nominal) })
}
