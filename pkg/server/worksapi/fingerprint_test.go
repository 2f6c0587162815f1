package worksapi

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// list begins a watch as an agent does, and returns the Works before the bookmark, and whether that says "unchanged".
func (h *hub) list(holding string) (w watch.Interface, sent []*workv1alpha1.Work, unchanged bool) {
	h.t.Helper()
	w, err := h.works(m1, "watch=true", "sendInitialEvents=true", "resourceVersionMatch=NotOlderThan", "allowWatchBookmarks=true",
		workstore.HoldingParameter+"="+holding).Watch(h.t.Context())
	must(h.t, err)
	h.t.Cleanup(w.Stop)
	for event := range w.ResultChan() {
		work := event.Object.(*workv1alpha1.Work)
		if work.Annotations[metav1.InitialEventsAnnotationKey] == "true" {
			return w, sent, work.Annotations[workstore.UnchangedAnnotation] == "true"
		}
		sent = append(sent, work)
	}
	h.t.Fatal("the watch ended before its bookmark")
	return nil, nil, false
}

// earlierHolding is what an agent has from a hub on which the Work a has changed and been reported.
func earlierHolding(t *testing.T) string {
	t.Helper()
	h := start(t)
	h.publish("b", "db", "m1")
	h.publish("a", "old", "m1")
	h.publish("a", "web", "m1")
	h.report("a")
	_, sent, _ := h.list("")
	return workstore.Holding([]string{sent[0].Annotations[workstore.FingerprintAnnotation], sent[1].Annotations[workstore.FingerprintAnnotation]})
}

func (h *hub) report(name string) {
	h.t.Helper()
	key, work := h.store.Get(m1, name)
	_, err := h.store.UpdateStatus(key, work, workv1alpha1.WorkStatus{Withdrawn: "x"}, workstore.Anyone)
	must(h.t, err)
}

func TestAListIsLeftOutOnlyIfTheAgentCanTellAllOfIt(t *testing.T) {
	holding := earlierHolding(t)
	// afresh replaces the Work a by one at generation 1.
	afresh := func(change func(*workv1alpha1.Work)) func(*hub) {
		return func(h *hub) {
			key, stored := h.store.Get(m1, "a")
			work := stored.DeepCopy()
			change(work)
			h.store.Publish(key, nil)
			h.store.Publish(key, []*workv1alpha1.Work{work})
		}
	}
	for name, test := range map[string]struct {
		change func(*hub)
		sent   int
	}{
		"nothing differs":       {afresh(func(*workv1alpha1.Work) {}), 0},
		"another cluster's new": {func(h *hub) { h.publish("c", "web", "m2") }, 0},
		"one is new":            {func(h *hub) { h.publish("c", "web", "m1") }, 3},
		"one is gone":           {func(h *hub) { h.publish("b", "db") }, 1},
		"one has a status":      {func(h *hub) { h.report("b") }, 2},
		"a generation":          {func(h *hub) { h.publish("b", "x", "m1"); h.publish("b", "db", "m1") }, 2},
		"a label":               {afresh(func(w *workv1alpha1.Work) { w.Labels["tier"] = "x" }), 2},
		"an annotation":         {afresh(func(w *workv1alpha1.Work) { w.Annotations = map[string]string{"a": "b"} }), 2},
		"a UID":                 {afresh(func(w *workv1alpha1.Work) { w.UID = "x" }), 2},
		"a deletion":            {afresh(func(w *workv1alpha1.Work) { w.DeletionTimestamp = new(metav1.Now()) }), 2},
		"a suspension":          {afresh(func(w *workv1alpha1.Work) { w.Spec.SuspendDispatching = new(true) }), 2},
		"a manifest": {afresh(func(w *workv1alpha1.Work) {
			w.Spec.Workload.Manifests[0].Object.(*unstructured.Unstructured).SetName("x")
		}), 2},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			h.publish("a", "web", "m1")
			h.publish("b", "db", "m1")
			test.change(h)
			w, sent, unchanged := h.list(holding)
			if len(sent) != test.sent || unchanged != (test.sent == 0) {
				t.Errorf("%d Works were sent, and unchanged = %t", len(sent), unchanged)
			}
			h.publish("later", "web", "m1")
			if later := (<-w.ResultChan()).Object.(*workv1alpha1.Work); later.Name != "later" || later.Annotations[workstore.FingerprintAnnotation] == "" {
				t.Errorf("the next event has %v", later.ObjectMeta)
			}
		})
	}
}

func TestAgentsThatNeverReportDoNotKeepOthersFromResuming(t *testing.T) {
	holding, h := earlierHolding(t), start(t)
	h.publish("a", "web", "m1")
	h.publish("b", "db", "m1")
	for i := range resumesAtOnce + 1 {
		if _, _, unchanged := h.list(holding); !unchanged {
			t.Fatalf("agent %d got a list", i)
		}
	}
}

func TestOnlyAWatchThatAsksGetsFingerprints(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1")
	h.list("")
	w, err := h.works(m1, "watch=true").Watch(t.Context())
	must(t, err)
	defer w.Stop()
	if annotations := (<-w.ResultChan()).Object.(*workv1alpha1.Work).Annotations; len(annotations) > 0 {
		t.Errorf("got %v", annotations)
	}
}

func TestAnAgentLearnsOfANewEpochWhileTheHubStarts(t *testing.T) {
	w, err := startClosed(t).works(m1, "watch=true", "resourceVersion=5", workstore.OmitReportsParameter+"=7").Watch(t.Context())
	must(t, err)
	defer w.Stop()
	got := []string{describe(<-w.ResultChan(), 0), describe(<-w.ResultChan(), 0)}
	if want := []string{"ERROR 410", "closed"}; !slices.Equal(want, got) {
		t.Error(cmp.Diff(want, got))
	}
}
