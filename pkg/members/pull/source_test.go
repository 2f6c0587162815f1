package pull

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-federation/flotilla/pkg/apis/object"
	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/members/agent"
)

// served returns a Work as the reflector gets it. It is terminating, and so needs no rules from a hub.
func served(manifest string, generation int64, withdrawn string) *workv1alpha1.Work {
	work := &workv1alpha1.Work{ObjectMeta: metav1.ObjectMeta{Name: "w", UID: "1", Generation: generation, DeletionTimestamp: &metav1.Time{}}}
	work.Spec.Workload.Manifests = []workv1alpha1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(manifest)}}}
	work.Status.Withdrawn = withdrawn
	return work
}

func named(name string) string {
	return `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "` + name + `"}}`
}

func TestTheAgentIsNotifiedOfAllButItsOwnReports(t *testing.T) {
	in, key, told := reflectorStore{newSource(nil), t.Context(), func() {}}, object.Key{Kind: "Secret", Name: "a"}, 0
	in.Subscribe(func(object.Key) { told++ })
	step := func(name string, work *workv1alpha1.Work, notified bool) {
		t.Helper()
		if told = 0; in.Update(work) != nil || told > 0 != notified {
			t.Errorf("%s: told %d times", name, told)
		}
	}
	step("a new Work", served(named("a"), 1, ""), true)
	first := agent.ManifestOf(in.Get(key))
	in.entries[key].reported = &workv1alpha1.WorkStatus{Withdrawn: "mine"}
	step("the echo of a report", served(named("a"), 1, "mine"), false)
	step("another's status", served(named("a"), 1, "theirs"), true)
	if agent.ManifestOf(in.Get(key)) != first {
		t.Error("a new status gave the manifest a new address")
	}
	step("new content", served(named("a"), 2, "mine"), true)
}

func TestAListIsTakenWholeOrNotAtAll(t *testing.T) {
	lists := 0
	in, key := reflectorStore{newSource(nil), t.Context(), func() { lists++ }}, object.Key{Kind: "Secret", Name: "a"}
	in.Subscribe(func(object.Key) {
		if keys := in.Keys(); len(keys) != 2 {
			t.Errorf("the agent was woken with only %v", keys)
		}
	})
	list := []any{served(named("a"), 1, ""), served(named("b"), 1, "")}
	if err := in.Replace(list, ""); err != nil {
		t.Fatal(err)
	}
	before := in.Get(key)
	err := in.Replace([]any{list[0], served(`{"data": "hunter2"}`, 1, "")}, "")
	if err == nil || strings.Contains(err.Error(), "hunter2") || in.Get(key) != before || lists != 1 {
		t.Errorf("a bad list gave %v, and %d lists were taken", err, lists)
	}

	// After a restart of the hub, the same generation may have other content. The source has no hub to send to.
	if err := in.Replace(list, ""); err != nil {
		t.Fatal(err)
	}
	if err := in.Report(t.Context(), key, before, workv1alpha1.WorkStatus{Withdrawn: "stale"}); err != nil || in.entries[key].reported != nil {
		t.Errorf("a report on a Work of an earlier list was taken: %v", err)
	}
}
