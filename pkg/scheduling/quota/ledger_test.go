package quota

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	"github.com/flotilla-federation/flotilla/pkg/scheduling/binding"
)

var budget = object.Key{Kind: "ResourceQuota", Namespace: "shop", Name: "budget"}

func workload(name string) object.Key { return object.Key{Kind: "Pod", Namespace: "shop", Name: name} }

func bindingOf(name string, generation int64) *binding.Binding {
	b := &binding.Binding{}
	b.Namespace, b.UID, b.Generation = "shop", "uid", generation
	b.Spec.Resource.Kind, b.Spec.Resource.Name = "Pod", name
	return b
}

// limited returns an open Ledger, and a function that returns the names that it has woken since the last call.
func limited(limits string) (*Ledger, func() []string) {
	l, woken := NewLedger(), sets.New[string]()
	l.MarkSynced(func(keys ...object.Key) {
		for _, key := range keys {
			woken.Insert(key.Name)
		}
	})
	l.SetLimits(budget, amounts(limits))
	return l, func() []string {
		defer clear(woken)
		return sets.List(woken)
	}
}

func expectFit(t *testing.T, err error, fits bool) {
	t.Helper()
	if (err == nil) != fits {
		t.Fatalf("got %v, want fits=%t", err, fits)
	}
}

func TestOnlyGrowthPastALimitIsRejected(t *testing.T) {
	for usage, fits := range map[string]bool{
		"cpu=3": true, "cpu=2": true, "": true, "cpu=3001m": false,
		"cpu=3 memory=1Gi": true, "cpu=1 memory=1025Mi": false, "cpu=3 example.com/gpu=8": true,
	} {
		l, _ := limited("requests.cpu=2 memory=1Gi")
		l.Commit(workload("web"), nil, amounts("cpu=3"))
		if err := l.Reserve(workload("web"), amounts(usage)); (err == nil) != fits {
			t.Errorf("from cpu=3 to %q: %v", usage, err)
		}
	}
}

func TestARejectionSaysWhatIsShort(t *testing.T) {
	l, _ := limited("cpu=2 memory=4Gi")
	l.Commit(workload("db"), nil, amounts("cpu=1500m memory=1Gi"))
	const want = `admission webhook "resourcebinding.karmada.io" denied the request: FederatedResourceQuota shop/budget would be exceeded: ` +
		"cpu is short by 500m (the workload needs 1, others use 1500m, the limit is 2)"
	if err := l.Reserve(workload("web"), amounts("cpu=1 memory=1Gi")); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestQuotaIsFreedOnlyByWhatIsStored(t *testing.T) {
	l, woken := limited("cpu=2")
	expectWoken := func(want ...string) {
		t.Helper()
		if diff := cmp.Diff(append([]string{}, want...), woken()); diff != "" {
			t.Fatal(diff)
		}
	}
	first, second := workload("first"), workload("second")
	expectFit(t, l.Reserve(first, amounts("cpu=2")), true)
	expectFit(t, l.Reserve(second, amounts("cpu=2")), false)
	l.Commit(second, nil, nil)
	expectWoken()

	// The first write fails.
	l.Commit(first, nil, nil)
	expectWoken("second")
	expectFit(t, l.Reserve(second, amounts("cpu=2")), true)
	l.Commit(second, nil, amounts("cpu=2"))
	expectWoken("budget")

	expectFit(t, l.Reserve(second, amounts("cpu=1")), true)
	expectFit(t, l.Reserve(first, amounts("cpu=1")), false)
	l.Commit(second, nil, amounts("cpu=1"))
	expectWoken("budget", "first")

	expectFit(t, l.Reserve(first, amounts("cpu=5")), false)
	l.SetLimits(budget, nil)
	expectWoken("first")
	if l.Commit(second, nil, nil); len(l.accounts) != 0 || !l.Unlimited("shop") {
		t.Errorf("left over: %v", l.accounts)
	}
}

func TestWorkersCannotOverdraw(t *testing.T) {
	l, _ := limited("cpu=10")
	var workers sync.WaitGroup
	var admitted atomic.Int32
	for i := range 64 {
		workers.Go(func() {
			if key := workload(strconv.Itoa(i)); l.Reserve(key, amounts("cpu=1")) == nil {
				admitted.Add(1)
				l.Commit(key, nil, amounts("cpu=1"))
			}
		})
	}
	workers.Wait()
	if used := show(l.Used("shop")); admitted.Load() != 10 || used != "cpu=10" {
		t.Errorf("admitted %d, which use %s", admitted.Load(), used)
	}
}

func TestAnOutsideWriteReservesQuotaUntilItIsSeenOrExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, _ := limited("cpu=2")
		admitOther := func() error { return l.Admit(bindingOf("other", 1), nil, amounts("cpu=2"), true) }
		expectFit(t, admitOther(), true)
		expectFit(t, l.Admit(bindingOf("web", 2), nil, amounts("cpu=1"), false), true)
		l.Commit(workload("web"), bindingOf("web", 1), nil)
		expectFit(t, admitOther(), false)
		l.Commit(workload("web"), bindingOf("web", 2), nil)
		expectFit(t, admitOther(), true)

		expectFit(t, l.Admit(bindingOf("web", 3), nil, amounts("cpu=1"), false), true)
		expectFit(t, admitOther(), false)
		time.Sleep(pendingWriteTTL + time.Second)
		expectFit(t, admitOther(), true)
	})
}

func TestOnlyGrowthWaitsForTheStart(t *testing.T) {
	l := NewLedger()
	if err := l.Admit(bindingOf("web", 1), nil, amounts("cpu=1"), false); !errors.Is(err, ErrNotSynced) || l.Unlimited("shop") {
		t.Errorf("got %v", err)
	}
	expectFit(t, l.Admit(bindingOf("web", 1), amounts("cpu=2"), amounts("cpu=1"), false), true)
}
