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

// denial begins every refusal. Karmada's clients match it, although no webhook is involved here.
const denial = `admission webhook "resourcebinding.karmada.io" denied the request`

// Admission is never told that a write failed, so what it set aside is freed after this time.
const promiseLifetime = 10 * time.Second

// ErrNotSynced means that the Ledger does not know the quotas and their usage yet.
var ErrNotSynced = errors.New("the hub is still counting what its quotas have left")

// Ledger holds what each namespace may use, and does. It is safe for concurrent use.
type Ledger struct {
	mu       sync.Mutex
	accounts map[string]*account
	// wake is nil until Open.
	wake func(...object.Key)
}

// account is one namespace.
type account struct {
	// limits are by the Key of their quota.
	limits  map[object.Key]corev1.ResourceList
	charges map[object.Key]charge
	// stored and held are the sums over the charges.
	stored, held corev1.ResourceList
	refused      sets.Set[object.Key]
}

// charge is one workload's part of an account.
type charge struct {
	// stored is the usage of the stored binding, and taken that of the one that the hub is writing.
	stored, taken corev1.ResourceList
	promise       *promise
}

// promise is the usage of somebody else's write, from its admission until it is seen.
type promise struct {
	uid        types.UID
	generation int64
	usage      corev1.ResourceList
}

// held is the most that the workload may use, whichever of the writes land.
func (c charge) held() corev1.ResourceList {
	held := resources.Max(c.stored, c.taken)
	if c.promise != nil {
		return resources.Max(held, c.promise.usage)
	}
	return held
}

// NewLedger returns an empty Ledger.
func NewLedger() *Ledger {
	return &Ledger{accounts: map[string]*account{}}
}

// MarkSynced declares that every quota and binding has been entered. From then on, wake is given the quotas whose usage
// has changed and the workloads whose refusal is out of date. It must not call the Ledger.
func (l *Ledger) MarkSynced(wake func(...object.Key)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.wake = wake
	for _, a := range l.accounts {
		l.retry(a)
		wake(slices.Collect(maps.Keys(a.limits))...)
	}
}

// SetLimits enters the limits of the quota with this Key. None removes it.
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
	return l.wake != nil && (a == nil || len(a.limits) == 0)
}

// Used returns what the stored bindings of a namespace use. It must not be changed.
func (l *Ledger) Used(namespace string) (used corev1.ResourceList) {
	l.edit(namespace, func(a *account) { used = a.stored })
	return used
}

// Commit enters a workload's stored binding, or nil, with its usage, and frees what Take set aside.
func (l *Ledger) Commit(key object.Key, b *binding.Binding, usage corev1.ResourceList) {
	if len(usage) == 0 && !l.charged(key) {
		return
	}
	l.edit(key.Namespace, func(a *account) {
		promised := a.charges[key].promise
		if promised != nil && b != nil && b.UID == promised.uid && b.Generation >= promised.generation {
			promised = nil
		}
		l.enter(a, key, charge{stored: usage, promise: promised})
	})
}

// Reserve sets usage aside for a write by the hub, until Settle. If it refuses, the workload is woken later.
func (l *Ledger) Reserve(key object.Key, usage corev1.ResourceList) (err error) {
	l.edit(key.Namespace, func(a *account) {
		next := a.charges[key]
		if err = a.check(key, next.stored, usage); err != nil {
			a.refused.Insert(key)
			return
		}
		next.taken = usage
		l.enter(a, key, next)
	})
	return err
}

// Check decides on a change of usage from before to after, and sets nothing aside. If it refuses, the workload is
// woken later.
func (l *Ledger) Check(key object.Key, before, after corev1.ResourceList) (err error) {
	l.edit(key.Namespace, func(a *account) {
		if err = a.check(key, before, after); err != nil {
			a.refused.Insert(key)
		}
	})
	return err
}

// Admit decides on somebody else's write of b, which changes its usage from before to after.
func (l *Ledger) Admit(b *binding.Binding, before, after corev1.ResourceList, dryRun bool) (err error) {
	if !raises(before, after) {
		return nil
	}
	key, promised := binding.Key(b), &promise{uid: b.UID, generation: b.Generation, usage: after}
	l.edit(key.Namespace, func(a *account) {
		if l.wake == nil {
			err = ErrNotSynced
		} else if err = a.check(key, before, after); err == nil && !dryRun {
			next := a.charges[key]
			if next.promise != nil {
				// Either write may be the one that lands.
				promised.usage = resources.Max(after, next.promise.usage)
			}
			next.promise = promised
			l.enter(a, key, next)
			time.AfterFunc(promiseLifetime, func() { l.expire(key, promised) })
		}
	})
	return err
}

func (l *Ledger) expire(key object.Key, promised *promise) {
	l.edit(key.Namespace, func(a *account) {
		if next := a.charges[key]; next.promise == promised {
			next.promise = nil
			l.enter(a, key, next)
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
		a = &account{limits: map[object.Key]corev1.ResourceList{}, charges: map[object.Key]charge{}, refused: sets.New[object.Key]()}
		l.accounts[namespace] = a
	}
	if change(a); len(a.limits)+len(a.charges)+len(a.refused) == 0 {
		delete(l.accounts, namespace)
	}
}

// enter replaces a workload's charge, and wakes whatever that matters to.
func (l *Ledger) enter(a *account, key object.Key, next charge) {
	last, held := a.charges[key], next.held()
	if a.charges[key] = next; len(held) == 0 {
		delete(a.charges, key)
	}
	if was := last.held(); !resources.Equals(was, held) {
		a.held = resources.RemoveZeros(resources.Add(resources.Subtract(a.held, was), held))
		l.retry(a)
	}
	if !resources.Equals(last.stored, next.stored) {
		a.stored = resources.RemoveZeros(resources.Add(resources.Subtract(a.stored, last.stored), next.stored))
		if l.wake != nil && len(a.limits) > 0 {
			l.wake(slices.Collect(maps.Keys(a.limits))...)
		}
	}
}

func (l *Ledger) retry(a *account) {
	if l.wake != nil && len(a.refused) > 0 {
		l.wake(a.refused.UnsortedList()...)
		clear(a.refused)
	}
}

// check refuses a workload's growth past any limit.
func (a *account) check(key object.Key, before, after corev1.ResourceList) error {
	others := resources.Subtract(a.held, a.charges[key].held())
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
