package workstore

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-base/metrics/testutil"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
)

var web = object.Key{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}

func render(key object.Key, uid types.UID, content string, clusters ...string) []*workv1alpha1.Work {
	manifest := &unstructured.Unstructured{Object: map[string]any{"data": content}}
	var works []*workv1alpha1.Work
	for _, cluster := range clusters {
		work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Namespace: "karmada-es-" + cluster, Name: key.WorkName(), UID: uid}}
		work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Object: manifest}}}
		works = append(works, work)
	}
	return works
}

func report(t *testing.T, s *Store, cluster string, key object.Key, uid types.UID, text string) {
	t.Helper()
	if err := s.Cluster(cluster).Report(t.Context(), key, &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{UID: uid}}, workv1alpha1.WorkStatus{Withdrawn: text}); err != nil {
		t.Error(err)
	}
}

func watchFromNow(t *testing.T, s *Store, namespace string) *Watcher {
	t.Helper()
	w, err := s.Watch(namespace, s.Version())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(w.Stop)
	return w
}

func describe(change Change) string {
	if change.After == nil {
		return "removed " + ClusterOf(change.Before)
	}
	verb := "changed"
	if change.Before == nil {
		verb = "added"
	}
	return fmt.Sprintf("%s %s generation=%d status=%s", verb, ClusterOf(change.After), change.After.Generation, change.After.Status.Withdrawn)
}

func TestPublishReplacesTheWorksOfAnObject(t *testing.T) {
	edited := func(edit func(*workv1alpha1.Work)) []*workv1alpha1.Work {
		works := render(web, "u1", "v1", "m1")
		edit(works[0])
		return works
	}
	changed := []string{"changed m1 generation=2 status=reported"}
	for name, test := range map[string]struct {
		works []*workv1alpha1.Work
		want  []string
	}{
		"the same again":  {render(web, "u1", "v1", "m1"), nil},
		"new content":     {render(web, "u1", "v2", "m1"), changed},
		"new label":       {edited(func(w *workv1alpha1.Work) { w.Labels = map[string]string{"a": "b"} }), changed},
		"new annotation":  {edited(func(w *workv1alpha1.Work) { w.Annotations = map[string]string{"a": "b"} }), changed},
		"new finalizer":   {edited(func(w *workv1alpha1.Work) { w.Finalizers = []string{"a"} }), changed},
		"terminating":     {edited(func(w *workv1alpha1.Work) { w.DeletionTimestamp = new(metav1.Unix(1, 0)) }), changed},
		"new UID":         {render(web, "u2", "v1", "m1"), []string{"removed m1", "added m1 generation=1 status="}},
		"another cluster": {render(web, "u1", "v1", "m2"), []string{"removed m1", "added m2 generation=1 status="}},
		"one more":        {render(web, "u1", "v1", "m2", "m1"), []string{"added m2 generation=1 status="}},
		"none":            {nil, []string{"removed m1"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := NewStore()
			s.Publish(web, render(web, "u1", "v1", "m1"))
			report(t, s, "m1", web, "u1", "reported")
			w := watchFromNow(t, s, "")
			stored := s.Of(web)[0]
			pristine := stored.DeepCopy()

			s.Publish(web, test.works)

			changes, _, _ := w.Take()
			var got []string
			for _, change := range changes {
				got = append(got, describe(change))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(pristine, stored); diff != "" {
				t.Errorf("a stored Work was changed in place: %s", diff)
			}
		})
	}
}

func TestAVersionHoldsUntilMoreThanTheStatusChanges(t *testing.T) {
	for name, test := range map[string]struct {
		then  func(*Store)
		holds bool
	}{
		"nothing":        {func(*Store) {}, true},
		"a report":       {func(s *Store) { report(t, s, "m1", web, "u1", "reported") }, true},
		"another's Work": {func(s *Store) { s.Publish(web, render(web, "u1", "v1", "m1", "m2")) }, true},
		"new content":    {func(s *Store) { s.Publish(web, render(web, "u1", "v2", "m1")) }, false},
		"a new UID":      {func(s *Store) { s.Publish(web, render(web, "u2", "v1", "m1")) }, false},
		"new rules":      {func(s *Store) { s.RulesChanged(web.GroupKind()) }, false},
		"a removal":      {func(s *Store) { s.Publish(web, nil) }, false},
	} {
		s := NewStore()
		s.Publish(web, render(web, "u1", "v1", "m1"))
		seen := s.Of(web)[0]
		for _, version := range []string{"", "x", "0", strconv.FormatUint(s.Version()+1, 10)} {
			if _, work := s.GetAt(seen.Namespace, seen.Name, version); work != nil {
				t.Fatalf("the version %q holds", version)
			}
		}
		test.then(s)
		if _, work := s.GetAt(seen.Namespace, seen.Name, seen.ResourceVersion); (work != nil) != test.holds {
			t.Errorf("after %s: got %v", name, work)
		}
	}
}

func TestObjectsThatShareAName(t *testing.T) {
	first, second := object.Key{Kind: "ClusterRole", Name: "team:reader"}, object.Key{Kind: "ClusterRole", Name: "team.reader"}
	s := NewStore()
	s.Publish(first, render(first, "u1", "a", "m1"))
	s.Publish(second, render(second, "u2", "b", "m1", "m2"))
	if key, _ := s.Get("karmada-es-m1", first.WorkName()); key != first {
		t.Errorf("the name went to %v", key)
	}

	s.Publish(first, nil)
	s.Publish(second, render(second, "u2", "c", "m1", "m2"))
	works := s.Of(second)
	if diff := cmp.Diff([]string{second.UniqueName(), second.WorkName()}, []string{works[0].Name, works[1].Name}); diff != "" {
		t.Error(diff)
	}
}

func TestReportsAndSubscribers(t *testing.T) {
	s := NewStore()
	var log []string
	s.OnReport(func(key object.Key, before, after *workv1alpha1.Work) {
		log = append(log, fmt.Sprintf("%q to %q of %d", before.Status.Withdrawn, after.Status.Withdrawn, len(s.Of(key))))
	})
	view := s.Cluster("m1")
	cancel := view.Subscribe(func(key object.Key) { log = append(log, fmt.Sprint("present: ", view.Get(key) != nil)) })

	s.Publish(web, render(web, "u1", "v1", "m1"))
	s.Publish(web, render(web, "u1", "v1", "m1", "m2"))
	stale := view.Get(web)
	report(t, s, "m1", web, "u1", "a")
	report(t, s, "m1", web, "u1", "a")
	report(t, s, "m1", web, "other", "b")
	if _, err := s.UpdateStatus(web, stale, workv1alpha1.WorkStatus{Withdrawn: "c"}, Anyone); !errors.Is(err, ErrChanged) {
		t.Errorf("updating a stale Work: %v", err)
	}
	s.Publish(web, nil)
	report(t, s, "m1", web, "u1", "d")
	cancel()
	s.Publish(web, render(web, "u1", "v1", "m1"))

	if diff := cmp.Diff([]string{"present: true", `"" to "a" of 2`, "present: false"}, log); diff != "" {
		t.Error(diff)
	}
}

func TestALargeFleet(t *testing.T) {
	var clusters []string
	for i := range 1000 {
		clusters = append(clusters, "m"+strconv.Itoa(i))
	}
	var keys []object.Key
	for i := range 100 {
		keys = append(keys, object.Key{Kind: "ConfigMap", Namespace: "n" + strconv.Itoa(i%4), Name: strconv.Itoa(i)})
	}
	s := NewStore()
	start, _ := testutil.GetGaugeMetricValue(worksGauge)
	counts := func() []int {
		all, _ := s.List("")
		gauge, _ := testutil.GetGaugeMetricValue(worksGauge)
		view := s.Cluster("m7")
		return []int{len(all), int(gauge - start), len(s.Of(keys[0])), len(view.Keys()), len(s.namespaces), len(s.placed)}
	}

	for _, key := range keys {
		s.Publish(key, render(key, "u", "v", clusters...))
	}
	if diff := cmp.Diff([]int{100_000, 100_000, 1000, 100, 1000, 100}, counts()); diff != "" {
		t.Error(diff)
	}
	for _, key := range keys {
		s.Publish(key, nil)
	}
	if diff := cmp.Diff(make([]int, 6), counts()); diff != "" {
		t.Error(diff)
	}
}

func TestAnEpochFollowsTheStoredOneAndTheClock(t *testing.T) {
	for stored, want := range map[string]uint64{"": 1000, "5": 1000, "1000": 1001, "7000": 7001, "soon": 0, "4294967296": 0} {
		got, err := EpochAfter(stored, time.Unix(1000, 0))
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("after %q: got %d, %v; want %d", stored, got, err, want)
		}
	}
}
