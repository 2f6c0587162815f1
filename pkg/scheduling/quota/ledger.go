package quota

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	resources "k8s.io/apiserver/pkg/quota/v1"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

// denial starts every rejection. Karmada's clients match it, although no webhook is involved here.
const denial = `admission webhook "resourcebinding.karmada.io" denied the request`

// Admission is never told that a write failed, so what it reserved is freed after this time.
const pendingWriteTTL = 10 * time.Second

// ErrNotSynced means that the Ledger does not know the quotas and their usage yet.
var ErrNotSynced = errors.New("the hub is still counting what its quotas have left")

// Ledger holds each namespace's limits and usage. It is safe for concurrent use.
type Ledger struct {
	mu       sync.Mutex
	accounts map[string]*account
	// enqueue is nil until MarkSynced.
	enqueue func(...object.Key)
}

// account is one namespace.
type account struct {
	// limits are by the Key of their quota.
	limits  map[object.Key]corev1.ResourceList
	charges map[object.Key]charge
	// stored and claimed are the sums over the charges.
	stored, claimed corev1.ResourceList
	rejected        sets.Set[object.Key]
}

// charge is one workload's part of an account.
type charge struct {
	// stored is the usage of the stored binding, and reserved that of the one that the hub is writing.
	stored, reserved corev1.ResourceList
	pendingWrite     *pendingWrite
}

// pendingWrite is the usage of another client's write, from its admission until the hub observes it.
type pendingWrite struct {
	uid        types.UID
	generation int64
	usage      corev1.ResourceList
}

// claimed is the most that the workload may use, whichever of the writes succeed.
func (c charge) claimed() corev1.ResourceList {
	claimed := resources.Max(c.stored, c.reserved)
	if c.pendingWrite != nil {
		return resources.Max(claimed, c.pendingWrite.usage)
	}
	return claimed
}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger {
	return &Ledger{accounts: map[string]*account{}}
}

// MarkSynced says that every quota and binding has been recorded. From then on, enqueue is called with the quotas whose
// usage has changed and the rejected workloads that may now fit. It must not call the Ledger.
func (l *Ledger) MarkSynced(enqueue func(...object.Key)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enqueue = enqueue
	for _, a := range l.accounts {
		l.retry(a)
		enqueue(slices.Collect(maps.Keys(a.limits))...)
	}
}

// SetLimits records the limits of the quota with this Key. Empty limits remove it.
func (l *Ledger) SetLimits(quota object.Key, limits corev1.ResourceList) {
	l.edit(quota.Namespace, func(a *account) {
		if resources.Equals(a.limits[quota], limits) {
			return
		}
		if a.limits[quota] = limits; len(limits) == 0 {
			delete(a.limits, quota)
		}
		l.retry(a)
	})
}

// Unlimited reports whether a namespace is known to have no limits.
func (l *Ledger) Unlimited(namespace string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[namespace]
	return l.enqueue != nil && (a == nil || len(a.limits) == 0)
}

// Used returns what the stored bindings of a namespace use. It must not be changed.
func (l *Ledger) Used(namespace string) (used corev1.ResourceList) {
	l.edit(namespace, func(a *account) { used = a.stored })
	return used
}

// Commit records a workload's stored binding, or nil, with its usage, and frees what Reserve had reserved.
func (l *Ledger) Commit(key object.Key, b *binding.Binding, usage corev1.ResourceList) {
	if len(usage) == 0 && !l.charged(key) {
		return
	}
	l.edit(key.Namespace, func(a *account) {
		pending := a.charges[key].pendingWrite
		if pending != nil && b != nil && b.UID == pending.uid && b.Generation >= pending.generation {
			pending = nil
		}
		l.setCharge(a, key, charge{stored: usage, pendingWrite: pending})
	})
}

// Reserve reserves usage for a write by the hub, until Commit. A rejected workload is enqueued when it may fit.
func (l *Ledger) Reserve(key object.Key, usage corev1.ResourceList) (err error) {
	l.edit(key.Namespace, func(a *account) {
		next := a.charges[key]
		if err = a.check(key, next.stored, usage); err != nil {
			a.rejected.Insert(key)
			return
		}
		next.reserved = usage
		l.setCharge(a, key, next)
	})
	return err
}

// Check checks a change of usage from before to after, and reserves nothing. A rejected workload is enqueued when it may fit.
func (l *Ledger) Check(key object.Key, before, after corev1.ResourceList) (err error) {
	l.edit(key.Namespace, func(a *account) {
		if err = a.check(key, before, after); err != nil {
			a.rejected.Insert(key)
		}
	})
	return err
}

// Admit checks and reserves another client's write of b, which changes its usage from before to after.
func (l *Ledger) Admit(b *binding.Binding, before, after corev1.ResourceList, dryRun bool) (err error) {
	if !raises(before, after) {
		return nil
	}
	key, pending := binding.Key(b), &pendingWrite{uid: b.UID, generation: b.Generation, usage: after}
	l.edit(key.Namespace, func(a *account) {
		if l.enqueue == nil {
			err = ErrNotSynced
		} else if err = a.check(key, before, after); err == nil && !dryRun {
			next := a.charges[key]
			if next.pendingWrite != nil {
				// Either write may be the one that lands.
				pending.usage = resources.Max(after, next.pendingWrite.usage)
			}
			next.pendingWrite = pending
			l.setCharge(a, key, next)
			time.AfterFunc(pendingWriteTTL, func() { l.expire(key, pending) })
		}
	})
	return err
}

func (l *Ledger) expire(key object.Key, pending *pendingWrite) {
	l.edit(key.Namespace, func(a *account) {
		if next := a.charges[key]; next.pendingWrite == pending {
			next.pendingWrite = nil
			l.setCharge(a, key, next)
		}
	})
}

func (l *Ledger) charged(key object.Key) (found bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.accounts[key.Namespace]; a != nil {
		_, found = a.charges[key]
	}
	return found
}

// edit runs change under the lock. An account exists only while it holds something.
func (l *Ledger) edit(namespace string, change func(*account)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := l.accounts[namespace]
	if a == nil {
		a = &account{limits: map[object.Key]corev1.ResourceList{}, charges: map[object.Key]charge{}, rejected: sets.New[object.Key]()}
		l.accounts[namespace] = a
	}
	if change(a); len(a.limits)+len(a.charges)+len(a.rejected) == 0 {
		delete(l.accounts, namespace)
	}
}

// setCharge replaces a workload's charge, and enqueues whatever that affects.
func (l *Ledger) setCharge(a *account, key object.Key, next charge) {
	last, claimed := a.charges[key], next.claimed()
	if a.charges[key] = next; len(claimed) == 0 {
		delete(a.charges, key)
	}
	if was := last.claimed(); !resources.Equals(was, claimed) {
		a.claimed = resources.RemoveZeros(resources.Add(resources.Subtract(a.claimed, was), claimed))
		l.retry(a)
	}
	if !resources.Equals(last.stored, next.stored) {
		a.stored = resources.RemoveZeros(resources.Add(resources.Subtract(a.stored, last.stored), next.stored))
		if l.enqueue != nil && len(a.limits) > 0 {
			l.enqueue(slices.Collect(maps.Keys(a.limits))...)
		}
	}
}

func (l *Ledger) retry(a *account) {
	if l.enqueue != nil && len(a.rejected) > 0 {
		l.enqueue(a.rejected.UnsortedList()...)
		clear(a.rejected)
	}
}

// check rejects a workload's growth past any limit.
func (a *account) check(key object.Key, before, after corev1.ResourceList) error {
	others := resources.Subtract(a.claimed, a.charges[key].claimed())
	var exceeded []string
	for quota, limits := range a.limits {
		if short := shortages(limits, others, before, after); len(short) > 0 {
			exceeded = append(exceeded, fmt.Sprintf("FederatedResourceQuota %s/%s would be exceeded: %s", quota.Namespace, quota.Name, strings.Join(short, ", ")))
		}
	}
	if len(exceeded) == 0 {
		return nil
	}
	// The message has to fit in a condition, however many quotas there are.
	const named = 3
	slices.Sort(exceeded)
	return fmt.Errorf("%s: %s", denial, strings.Join(exceeded[:min(len(exceeded), named)], "; "))
}

// Fork returns a Ledger that decides on one namespace as this one does now, and enqueues nothing.
func (l *Ledger) Fork(namespace string) *Ledger {
	fork := NewLedger()
	fork.enqueue = func(...object.Key) {}
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.accounts[namespace]; a != nil {
		fork.edit(namespace, func(own *account) {
			own.limits, own.charges, own.stored, own.claimed = maps.Clone(a.limits), maps.Clone(a.charges), a.stored, a.claimed
		})
	}
	return fork
}
