package pull

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

func TestHeldWorksStandOnlyForTheListThatTheHubLeftOut(t *testing.T) {
	in, key := reflectorStore{newSource(nil), t.Context(), func() {}}, object.Key{Kind: "Secret", Name: "a"}
	replace := func(version string, list ...any) {
		t.Helper()
		if err := in.Replace(list, version); err != nil {
			t.Fatal(err)
		}
	}
	marked := served(named("a"), 3, "reported")
	marked.Annotations = map[string]string{workstore.FingerprintAnnotation: "f"}
	if replace("1", marked, served(named("b"), 1, "")); in.held.sum() != "" {
		t.Error("the agent vouches for a Work with no fingerprint")
	}
	if replace("2", marked); in.held.sum() != workstore.Holding([]string{"f"}) {
		t.Errorf("the agent holds %q", in.held.sum())
	}
	before := in.Get(key)

	hub := watch.NewFake()
	w := in.held.observe(hub)
	hub.Action(watch.Bookmark, &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "9", Annotations: map[string]string{workstore.UnchangedAnnotation: "true"}}})
	w.Stop()
	replace("9")
	if got := in.Get(key); got == nil || got.ResourceVersion != "9" || got.Generation != 1 || got.Status.Withdrawn != "" || agent.ManifestOf(got).GetName() != "a" {
		t.Fatalf("the agent has %v", got)
	}
	if err := in.Report(t.Context(), key, before, workv1alpha1.WorkStatus{}); err != nil || in.entries[key].reported != nil {
		t.Errorf("a report on the earlier generation was taken: %v", err)
	}

	if replace("10"); in.Get(key) != nil {
		t.Error("a list that is really empty left a Work")
	}
}
