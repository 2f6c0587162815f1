package fairqueue

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
)

var later = priorityqueue.AddOpts{Priority: new(-1)}

func newQueue(workers int) *Queue {
	return New(workers, workqueue.DefaultTypedItemBasedRateLimiter[object.Key]())
}

// keys reads "a1 b1" as objects in the namespaces a and b.
func keys(names string) (all []object.Key) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, object.Key{Namespace: name[:1], Name: name})
	}
	return all
}

func drain(q *Queue) string {
	var order []string
	for q.Len() > 0 {
		key, _ := q.Get()
		order = append(order, key.Name)
		q.Done(key)
	}
	return strings.Join(order, " ")
}

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct{ backlog, edits, want string }{
		"namespaces take turns":             {"", "a1 a2 a3 b1 c1 b2", "a1 b1 c1 a2 b2 a3"},
		"also in the backlog":               {"a1 a2 b1", "", "a1 b1 a2"},
		"an edit overtakes any backlog":     {"a1 b1", "c1 a2", "c1 a2 b1 a1"},
		"an object waits once":              {"a1 a2", "a2 a2", "a2 a1"},
		"edits starve no other's backlog":   {"b1", "a1 a2 a3 a4 a5 a6 a7 a8 a9", "a1 a2 a3 a4 a5 a6 a7 b1 a8 a9"},
		"but always pass their own backlog": {"a0", "a1 a2 a3 a4 a5 a6 a7 a8", "a1 a2 a3 a4 a5 a6 a7 a8 a0"},
	} {
		q := newQueue(2)
		q.AddWithOpts(later, keys(c.backlog)...)
		q.AddWithOpts(priorityqueue.AddOpts{}, keys(c.edits)...)
		if got := drain(q); got != c.want || len(q.items)+len(q.lanes) > 0 {
			t.Errorf("%s: got %s, want %s; %d items and %d lanes are left", name, got, c.want, len(q.items), len(q.lanes))
		}
	}
}

func TestNamespacesThatHangLeaveOthersAWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 4
		q, served, end := newQueue(workers), make(chan object.Key, 100), make(chan struct{})
		defer close(end)
		defer q.ShutDown()
		for i := range 20 {
			q.AddWithOpts(priorityqueue.AddOpts{}, keys("a"+strconv.Itoa(i)+" b"+strconv.Itoa(i))...)
		}
		for range workers {
			go func() {
				for key, stopped := q.Get(); !stopped; key, stopped = q.Get() {
					if served <- key; key.Namespace != "v" {
						<-end
					}
					q.Done(key)
				}
			}()
		}
		if synctest.Wait(); len(served) != workers-1 {
			t.Fatalf("two namespaces took %d of %d workers", len(served), workers)
		}
		q.AddWithOpts(later, keys("v1 v2 v3")...)
		if synctest.Wait(); len(served) != workers-1+3 {
			t.Errorf("a third namespace had %d of its 3 objects served", len(served)-workers+1)
		}
	})
}

func TestDelaysAndRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, key := newQueue(3), keys("a1")[0]
		expect := func(after time.Duration, want, why string) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if got := drain(q); got != want {
				t.Errorf("%s: got %q, want %q", why, got, want)
			}
		}
		q.AddAfter(key, time.Hour)
		q.AddAfter(key, time.Minute)
		q.AddAfter(key, time.Hour)
		expect(time.Second, "", "before its time")
		expect(time.Minute, "a1", "at the earliest of its times")
		q.AddAfter(key, time.Minute)
		q.Add(key)
		expect(0, "a1", "asked for at once")
		expect(2*time.Hour, "", "after it was served")

		q.Add(key)
		q.Get()
		q.Add(key)
		expect(0, "", "while a worker has it")
		q.Done(key)
		expect(0, "a1", "a single cluster that worker is done")
	})
}

func TestStalledOnlyWhileObjectsWaitAndNoneIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(2)
		for _, step := range []struct {
			name    string
			do      func()
			stalled bool
		}{
			{"idle", func() {}, false},
			{"work has just arrived", func() { q.AddWithOpts(later, keys("a1 b1 c1")...) }, false},
			{"a long backlog moves", func() { q.Get() }, false},
			{"and takes the last worker", func() { q.Get() }, false},
			{"both hang", func() {}, true},
			{"one returns", func() { q.Done(keys("a1")[0]); q.Get() }, false},
		} {
			time.Sleep(time.Minute)
			if step.do(); q.Stalled(time.Minute) != step.stalled {
				t.Errorf("%s: want stalled to be %t", step.name, step.stalled)
			}
		}
	})
}
