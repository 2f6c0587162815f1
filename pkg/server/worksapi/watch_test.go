package worksapi

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	workv1alpha1 "github.com/flotilla-federation/flotilla/pkg/apis/work/v1alpha1"
	"github.com/flotilla-federation/flotilla/pkg/works/workstore"
)

// describe gives an event's version as a count of changes since the epoch began.
func describe(event watch.Event, origin uint64) string {
	switch obj := event.Object.(type) {
	case *metav1.Status:
		return fmt.Sprint(event.Type, " ", obj.Code)
	case *workv1alpha1.Work:
		version, _ := parseVersion(obj.ResourceVersion)
		return fmt.Sprintf("%s %s%s@%d", event.Type, obj.Name, obj.Annotations[metav1.InitialEventsAnnotationKey], version-origin)
	}
	return "closed"
}

func TestAWatchSendsTheChangesOfItsSelection(t *testing.T) {
	const origin = 7 << 32
	later := []string{"MODIFIED a@3", "MODIFIED b@4", "DELETED b@6"}
	for name, test := range map[string]struct {
		params []string
		want   []string
	}{
		"from the state": {nil, append([]string{"ADDED a@1", "ADDED b@2"}, later...)},
		"from a version": {[]string{"resourceVersion=" + formatVersion(origin+1)}, append([]string{"ADDED b@2"}, later...)},
		"from now":       {[]string{"sendInitialEvents=false", "resourceVersionMatch=NotOlderThan"}, later},
		"as a list": {
			[]string{"sendInitialEvents=true", "resourceVersionMatch=NotOlderThan", "allowWatchBookmarks=true", "resourceVersion=5"},
			append([]string{"ADDED a@1", "ADDED b@2", "BOOKMARK true@2"}, later...),
		},
		"by label":          {[]string{"labelSelector=tier=web"}, []string{"ADDED a@1", "DELETED a@3", "ADDED b@4", "DELETED b@6"}},
		"by name":           {[]string{"fieldSelector=metadata.name=b"}, []string{"ADDED b@2", "MODIFIED b@4", "DELETED b@6"}},
		"from an old epoch": {[]string{"resourceVersion=5"}, []string{"ERROR 410", "closed"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := start(t)
			h.publish("a", "web", "m1")
			h.publish("b", "db", "m1")
			w, err := h.works(m1, append(test.params, "watch=true", "timeoutSeconds=60")...).Watch(t.Context())
			must(t, err)
			defer w.Stop()
			h.publish("a", "db", "m1")
			h.publish("b", "web", "m1")
			h.publish("c", "web", "m2")
			h.publish("b", "web")

			var got []string
			for range test.want {
				got = append(got, describe(<-w.ResultChan(), origin))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAStockInformerFollows(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1", "m2")
	informer := cache.NewSharedInformer(cache.NewListWatchFromClient(h, "works", "", fields.Everything()), &workv1alpha1.Work{}, 0)
	go informer.RunWithContext(t.Context())
	await := func(key string) {
		t.Helper()
		must(t, wait.PollUntilContextTimeout(t.Context(), 5*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			_, exists, err := informer.GetStore().GetByKey(key)
			return exists && informer.HasSynced(), err
		}))
	}
	await(m1 + "/a")

	h.publish("a", "web")
	h.publish("b", "web", "m1")
	await(m1 + "/b")
	if diff := cmp.Diff([]string{m1 + "/b"}, informer.GetStore().ListKeys()); diff != "" {
		t.Error(diff)
	}
}

func TestAnAgentsWatchLeavesOutOnlyItsOwnReports(t *testing.T) {
	h := start(t)
	h.publish("a", "web", "m1")
	w, err := h.works(m1, "watch=true", workstore.OmitReportsParameter+"=7").Watch(t.Context())
	must(t, err)
	defer w.Stop()
	key, work := h.store.Get(m1, "a")
	for _, by := range []workstore.Reporter{7, 8, workstore.Anyone, 7} {
		work, err = h.store.UpdateStatus(key, work, workv1alpha1.WorkStatus{Withdrawn: fmt.Sprint(by)}, by)
		must(t, err)
	}
	h.publish("a", "db", "m1")

	for _, want := range []string{"ADDED a@1", "MODIFIED a@3", "MODIFIED a@4", "MODIFIED a@6"} {
		if got := describe(<-w.ResultChan(), 7<<32); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
